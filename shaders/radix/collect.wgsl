// The end of the select: writes the pairs ahead of the cut, and the earliest of those on it, in their
// original order. One crew does one block, and leaves it unread if it has nothing to give.

@group(0) @binding(4) var<storage> progress: array<Progress>;
@group(0) @binding(5) var<storage, read_write> keys_out: array<u32>;
@group(0) @binding(6) var<storage, read_write> values_out: array<u32>;

// Consecutive keys that a thread takes between two prefix sums.
const RUN = min(CREW, 8u);

fn run(thread: Thread) {
    if thread.crew >= params.count {
        return;
    }
    let block = blocks[thread.crew];
    let state = progress[thread.crew];
    let gives = state.winners > 0u || (state.ties > 0u && state.ties_before < state.open_places);
    let end = block.start + select(0u, block.len, gives);

    var before = vec2u(state.winners_before, state.ties_before);
    for (var start = block.start; start < end; start += CREW * RUN) {
        let first = start + thread.member * RUN;
        var run_keys: array<u32, RUN>;
        // One for a winner and 2¹⁶ for a tie, so that one prefix sum counts both.
        var marks: array<u32, RUN>;
        var marked = 0u;
        for (var i = 0u; i < RUN; i++) {
            run_keys[i] = keys[min(first + i, end - 1u)];
            let key = ordered(run_keys[i]);
            marks[i] = select(0u, u32(key < state.cut) | (u32(key == state.cut) << 16u), first + i < end);
            marked += marks[i];
        }
        let prefix = crew_prefix(thread, marked);

        var seen = before + unpack(prefix.before);
        for (var i = 0u; i < RUN; i++) {
            if marks[i] == 1u || (marks[i] > 1u && seen.y < state.open_places) {
                let destination = block.output + seen.x + min(seen.y, state.open_places);
                keys_out[destination] = run_keys[i];
                values_out[destination] = value_at(first + i);
            }
            seen += unpack(marks[i]);
        }
        before += unpack(prefix.total);
    }
}

fn unpack(marks: u32) -> vec2u {
    return vec2u(marks & 0xffffu, marks >> 16u);
}
