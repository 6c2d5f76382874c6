// Divides each image's sum of local entropies by their number. `lib/strips.wgsl` has the layout of `totals`.

struct Params {
    count: u32,
}

@group(0) @binding(1) var<storage> totals: array<u32>;
@group(0) @binding(2) var<storage, read_write> means: array<f32>;

fn run(thread: Thread) {
    if thread.index < params.count {
        let total = 3u * thread.index;
        let steps = divide_wide(vec2u(totals[total], totals[total + 1u]), max(totals[total + 2u], 1u));
        means[thread.index] = ldexp(f32(steps), -22);
    }
}
