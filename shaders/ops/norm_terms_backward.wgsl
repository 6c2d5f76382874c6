// The gradients of batch norm's weight and bias, and the terms of its input's gradient.

@group(0) @binding(4) var<storage, read_write> gradients: array<vec4f>;

fn run(thread: Thread) {
    let quad = min(thread.crew, params.source.quads - 1u);
    let totals = finish_sums(thread, quad);
    if thread.crew != quad || thread.member != 0u {
        return;
    }
    let gain = sources[place(params.source, GAIN, quad)];
    let sharpness = sources[place(params.source, PRECISION, quad)];
    gradients[params.bias + quad] = totals[0];
    gradients[params.weight + quad] = totals[1] * sharpness;
    set_term(MEAN, quad, sources[place(params.source, MEAN, quad)]);
    set_term(GAIN, quad, gain);
    set_term(SLOPE, quad, -gain * (totals[1] * sharpness) * sharpness / params.rows);
    set_term(OFFSET, quad, -gain * totals[0] / params.rows);
}
