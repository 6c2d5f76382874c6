// The targets of a batch. A class past the last gives zeros. One thread does one quad of one sample.

struct Params {
    targets: View,
    batch: u32,
    rows: u32,
    classes: u32,
    smoothing: f32,
}

@group(0) @binding(5) var<storage> classes: array<u32>;

fn one_hot(sample: u32, four_classes: vec4u) -> vec4f {
    return vec4f(four_classes == vec4u(classes[source_of(sample).row]));
}

fn run(thread: Thread) {
    let share = share_of(thread, params.batch, params.targets.quads, 1u);
    if share.first < share.end {
        let four_classes = 4u * share.quad + ZERO_TO_THREE;
        var targets = one_hot(share.first, four_classes);
        if MIXES {
            targets += partners_share(share.first) * (one_hot(partner_of(share.first), four_classes) - targets);
        }
        let even = vec4f(four_classes < vec4u(params.classes)) / f32(params.classes);
        targets += params.smoothing * (even - targets);
        batch[place(params.targets, share.first, share.quad)] = from_floats(targets);
    }
}
