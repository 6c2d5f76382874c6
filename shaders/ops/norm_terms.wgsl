// Batch norm's terms: from the batch in training, which also moves the running statistics, and else from those.

@group(0) @binding(4) var<storage> parameters: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> statistics: array<vec4f>;

fn run(thread: Thread) {
    let quad = min(thread.crew, params.source.quads - 1u);
    let totals = finish_sums(thread, quad);
    if thread.crew != quad || thread.member != 0u {
        return;
    }
    var mean = statistics[params.mean + quad];
    var variance = statistics[params.variance + quad];
    if params.is_training != 0u {
        let drift = totals[0] / params.rows;
        let batch_mean = sources[place(params.source, 0u, quad)] + drift;
        let batch_variance = max(totals[1] / params.rows - drift * drift, vec4f());
        let unbiased = batch_variance * (params.rows / max(params.rows - 1.0, 1.0));
        statistics[params.mean + quad] = mix(mean, batch_mean, params.momentum);
        statistics[params.variance + quad] = mix(variance, unbiased, params.momentum);
        mean = batch_mean;
        variance = batch_variance;
    }
    let sharpness = inverseSqrt(variance + params.epsilon);
    set_term(MEAN, quad, mean);
    set_term(GAIN, quad, parameters[params.weight + quad] * sharpness);
    set_term(PRECISION, quad, sharpness);
    set_term(SHIFT, quad, parameters[params.bias + quad]);
}
