// Adds up partial results, which lie one below the other, in a fixed order.
// One thread does one quad or, BY_CREW, a crew shares out the parts of SPAN neighbouring quads.

struct Params {
    sink: Sink,
    parts: View,
}

@group(0) @binding(5) var<storage> parts: array<Chunk>;

const SPAN = 8u;

fn run(thread: Thread) {
    let output = params.sink.output;
    let index = select(thread.index, thread.crew * SPAN + thread.member % SPAN, BY_CREW);
    let row = index / output.quads;
    let quad = index - row * output.quads;
    let member = select(0u, thread.member / SPAN, BY_CREW);
    let step = select(1u, CREW / SPAN, BY_CREW) * output.rows;

    var sum = vec4f();
    for (var part = row + member * output.rows; part < params.parts.rows; part += step) {
        sum += floats(parts[place(params.parts, part, quad)]);
    }
    if BY_CREW {
        sum = strided_sum(thread, sum, SPAN);
    }
    if row < output.rows && member == 0u {
        emit(open_outlet(quad), row, sum);
    }
}
