// Adds rows to the histograms of their features.
//
// A thread takes four features of `span` rows, and neighbouring threads read neighbouring words. On a
// GPU it counts a streak of one level by itself, since an image's background would queue up at one counter.

@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>>;

fn add_to_count(entry: u32, streak: u32) {
    if streak == 0u {
        return;
    }
    if CREW == 1u {
        // Here one thread has all the rows of a dispatch, and an atomic would cost three times as much.
        atomicStore(&counts[entry], atomicLoad(&counts[entry]) + streak);
    } else {
        atomicAdd(&counts[entry], streak);
    }
}

fn run(thread: Thread) {
    let row_words = div_ceil(params.features, 4u);
    let first = params.first_row + thread.index / row_words * params.span;
    let end = min(first + params.span, params.end_row);
    var entries = vec4u();
    var streaks = vec4u();
    // The step past the last row only ends the streaks.
    for (var row = first; row <= end && first < end; row++) {
        let next = entries_at(min(row, end - 1u), thread.index % row_words);
        let ended = select(streaks, vec4u(), (next == entries) & vec4(row < end && CREW > 1u));
        add_to_count(entries.x, ended.x);
        add_to_count(entries.y, ended.y);
        add_to_count(entries.z, ended.z);
        add_to_count(entries.w, ended.w);
        streaks += 1u - ended;
        entries = next;
    }
}
