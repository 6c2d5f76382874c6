// Adds rows to the histograms of their features.
//
// A thread takes four features of `span` rows, and neighbouring threads read neighbouring words.

@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>>;

fn count(entry: u32) {
    if CREW == 1u {
        // Here one thread has all the rows of a dispatch, and an atomic would cost three times as much.
        atomicStore(&counts[entry], atomicLoad(&counts[entry]) + 1u);
    } else {
        atomicAdd(&counts[entry], 1u);
    }
}

fn run(thread: Thread) {
    let row_words = div_ceil(params.features, 4u);
    let first = params.first_row + thread.index / row_words * params.span;
    for (var row = first; row < min(first + params.span, params.end_row); row++) {
        let entries = entries_at(row, thread.index % row_words);
        count(entries.x);
        count(entries.y);
        count(entries.z);
        count(entries.w);
    }
}
