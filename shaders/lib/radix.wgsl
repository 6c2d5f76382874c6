// What the passes of the radix sort and the radix select share.

struct Params {
    // Blocks or segments, whichever the kernel goes through.
    count: u32,
    // `ordered` flips these bits of every key, and those of a key whose top bit is set.
    flip: u32,
    flip_negative: u32,
    // Where this pass's digit lies.
    shift: u32,
    // The bits that earlier passes of a select have settled.
    settled: u32,
    // Whether a key's value is its position.
    positions: u32,
    // Threads that share a column of the scan.
    slices: u32,
}

// A run of keys within one segment.
struct Block {
    start: u32,
    len: u32,
    // For a block of a long segment, which of those it is. For a short segment, its first thread.
    owner: u32,
    // Where the segment's results start, and how many it has.
    output: u32,
    keep: u32,
}

// How far the select has come, as one block sees it.
struct Progress {
    // The settled bits of the last key to keep, and how many of the keys that share them are kept.
    cut: u32,
    open_places: u32,
    // Keys ahead of the cut and keys on it: in the segment's earlier blocks, and in this one.
    winners_before: u32,
    winners: u32,
    ties_before: u32,
    ties: u32,
}

// Maps a key to an integer that ascends in the wanted order.
fn ordered(key: u32) -> u32 {
    return key ^ params.flip ^ (bitcast<u32>(bitcast<i32>(key) >> 31u) & params.flip_negative);
}

fn digit_of(key: u32) -> u32 {
    return (ordered(key) >> params.shift) % DIGITS;
}

