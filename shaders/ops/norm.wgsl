// Applies batch norm's terms to its input or, BACKWARD, to its input and its gradient.

struct Params {
    sink: Sink,
    source: View,
    gradient: View,
    terms: View,
    run: u32,
}

@group(0) @binding(5) var<storage> sources: array<Chunk>;
@group(0) @binding(6) var<storage> gradients: array<Chunk>;
@group(0) @binding(7) var<storage> terms: array<Chunk>;

fn term(name: u32, quad: u32) -> vec4f {
    return floats(terms[place(params.terms, name, quad)]);
}

fn run(thread: Thread) {
    let share = share_of_output(thread, params.run);
    let outlet = open_outlet(share.quad);
    let mean = term(MEAN, share.quad);
    let gain = term(GAIN, share.quad);
    let slope = term(select(GAIN, SLOPE, BACKWARD), share.quad);
    let offset = term(select(SHIFT, OFFSET, BACKWARD), share.quad);
    for (var row = share.first; row < share.end; row += share.step) {
        var result = fma(floats(sources[place(params.source, row, share.quad)]) - mean, slope, offset);
        if BACKWARD {
            result = fma(floats(gradients[place(params.gradient, row, share.quad)]), gain, result);
        }
        emit(outlet, row, result);
    }
}
