// Passes a tensor through the sink. Unfused, that is the whole of a bias, a sum, a ReLU and its gradient.

struct Params {
    sink: Sink,
    source: View,
    run: u32,
}

@group(0) @binding(5) var<storage> sources: array<Chunk>;

fn run(thread: Thread) {
    let share = share_of_output(thread, params.run);
    let outlet = open_outlet(share.quad);
    for (var row = share.first; row < share.end; row += share.step) {
        emit(outlet, row, floats(sources[place(params.source, row, share.quad)]));
    }
}
