// One pass of the select: settles the next digit of the cut, the last key to keep.
//
// One crew does one block. Each finds its segment's digit for itself, and with it how many winners lie
// before the block, so that `collect` needs no scan of its own.

@group(0) @binding(1) var<storage> blocks: array<Block>;
@group(0) @binding(2) var<storage> counts: array<u32>;
@group(0) @binding(3) var<storage> offsets: array<u32>;
@group(0) @binding(4) var<storage> totals: array<u32>;
@group(0) @binding(5) var<storage, read_write> progress: array<Progress>;

fn run(thread: Thread) {
    if thread.crew >= params.count {
        return;
    }
    let block = blocks[thread.crew];
    var state = Progress(0u, block.keep, 0u, 0u, 0u, 0u);
    if params.settled != 0u {
        state = progress[thread.crew];
    }

    // A digit wins outright if places are still open after all its keys have one.
    var won = vec4u();
    var keys_so_far = 0u;
    for (var first = 0u; first < DIGITS; first += CREW) {
        let digit = first + thread.member;
        let total = totals[block.owner * DIGITS + digit];
        let smaller = crew_prefix(thread, total);
        if keys_so_far + smaller.before + total < state.open_places {
            let cell = thread.crew * DIGITS + digit;
            won += vec4u(1u, total, offsets[cell], counts[cell]);
        }
        keys_so_far += smaller.total;
    }
    let cut_digit = crew_prefix(thread, won.x).total;
    state.cut |= cut_digit << params.shift;
    state.open_places -= crew_prefix(thread, won.y).total;
    state.winners_before += crew_prefix(thread, won.z).total;
    state.winners += crew_prefix(thread, won.w).total;
    state.ties_before = offsets[thread.crew * DIGITS + cut_digit];
    state.ties = counts[thread.crew * DIGITS + cut_digit];
    if thread.member == 0u {
        progress[thread.crew] = state;
    }
}
