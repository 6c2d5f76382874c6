// The one-hot targets of a batch. A class past the last gives zeros. One thread does one quad of one sample.

struct Params {
    targets: View,
}

@group(0) @binding(4) var<storage> classes: array<u32>;

fn run(thread: Thread) {
    let share = share_of(thread, params.targets.rows, params.targets.quads, 1u);
    if share.first < share.end {
        let is_label = 4u * share.quad + ZERO_TO_THREE == vec4u(classes[row_of_sample(share.first)]);
        batch[place(params.targets, share.first, share.quad)] = from_floats(vec4f(is_label));
    }
}
