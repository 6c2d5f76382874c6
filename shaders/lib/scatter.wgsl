// What the two forms of the sort's scatter share.

@group(0) @binding(4) var<storage> offsets: array<u32>;
@group(0) @binding(5) var<storage> totals: array<u32>;
@group(0) @binding(6) var<storage, read_write> keys_out: array<u32>;
@group(0) @binding(7) var<storage, read_write> values_out: array<u32>;

// Sets each digit's tally to where the block's first key with that digit goes.
fn find_destinations(thread: Thread, block: Block) {
    var next = block.output;
    for (var first = 0u; first < DIGITS; first += CREW) {
        let digit = first + thread.member;
        let smaller = crew_prefix(thread, totals[block.owner * DIGITS + digit]);
        tally_set(digit, next + smaller.before + offsets[thread.crew * DIGITS + digit]);
        next += smaller.total;
    }
}

