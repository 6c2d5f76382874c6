// Adds up partial results, which lie one below the other, in a fixed order.
// One thread does one quad or, BY_CREW, a whole crew does: that is for many parts of a small result.

struct Params {
    sink: Sink,
    parts: View,
}

@group(0) @binding(5) var<storage> parts: array<Chunk>;

fn run(thread: Thread) {
    let output = params.sink.output;
    let index = select(thread.index, thread.crew, BY_CREW);
    let row = index / output.quads;
    let quad = index - row * output.quads;
    let member = select(0u, thread.member, BY_CREW);
    let step = select(1u, CREW, BY_CREW) * output.rows;

    var sum = vec4f();
    for (var part = row + member * output.rows; part < params.parts.rows; part += step) {
        sum += floats(parts[place(params.parts, part, quad)]);
    }
    if BY_CREW {
        sum = crew_sum(thread, sum);
    }
    if row < output.rows && member == 0u {
        emit(open_outlet(quad), row, sum);
    }
}
