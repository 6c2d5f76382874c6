// Finishing the sums of `channel_sums`, for batch norm. One crew does one quad.

struct Params {
    sums: View,
    // The input forward, and the forward terms backward.
    source: View,
    // Places in the parameters and in the running statistics.
    weight: u32,
    bias: u32,
    mean: u32,
    variance: u32,
    rows: f32,
    momentum: f32,
    epsilon: f32,
    is_training: u32,
}

@group(0) @binding(1) var<storage> sums: array<vec4f>;
@group(0) @binding(2) var<storage> sources: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> terms: array<vec4f>;

fn finish_sums(thread: Thread, quad: u32) -> mat2x4f {
    var totals: mat2x4f;
    for (var piece = thread.member; piece < params.sums.rows; piece += CREW) {
        totals[0] += sums[place(params.sums, piece, quad)];
        totals[1] += sums[place(params.sums, piece, params.source.quads + quad)];
    }
    let first = crew_sum(thread, totals[0]);
    return mat2x4f(first, crew_sum(thread, totals[1]));
}

fn set_term(term: u32, quad: u32, value: vec4f) {
    terms[term * params.source.quads + quad] = value;
}

