// Counts the digits in each block of keys, into `counts`, [block][digit]. One crew does one block.
//
// A select counts only the keys that match its cut so far, and skips a block that has none.
// `quads` is `keys` again, for 16-byte loads.

@group(0) @binding(1) var<storage> blocks: array<Block>;
@group(0) @binding(2) var<storage> keys: array<u32>;
@group(0) @binding(3) var<storage> quads: array<vec4u>;
@group(0) @binding(4) var<storage> progress: array<Progress>;
@group(0) @binding(5) var<storage, read_write> counts: array<u32>;

fn count(key: u32, cut: u32) {
    if (ordered(key) & params.settled) == cut {
        tally_increment(digit_of(key));
    }
}

fn run(thread: Thread) {
    if thread.crew >= params.count {
        return;
    }
    let start = blocks[thread.crew].start;
    var end = start + blocks[thread.crew].len;
    var cut = 0u;
    if params.settled != 0u {
        cut = progress[thread.crew].cut;
        end = select(end, start, progress[thread.crew].ties == 0u);
    }

    for (var digit = thread.member; digit < DIGITS; digit += CREW) {
        tally_set(digit, 0u);
    }
    crew_barrier();

    let aligned_start = min(div_ceil(start, 4u) * 4u, end);
    let aligned_end = max(end / 4u * 4u, aligned_start);
    for (var quad = aligned_start / 4u + thread.member; quad < aligned_end / 4u; quad += CREW) {
        let four = quads[quad];
        for (var i = 0u; i < 4u; i++) {
            count(four[i], cut);
        }
    }
    let head = aligned_start - start;
    for (var edge = thread.member; edge < head + end - aligned_end; edge += CREW) {
        count(keys[select(aligned_end + edge - head, start + edge, edge < head)], cut);
    }
    crew_barrier();

    for (var digit = thread.member; digit < DIGITS; digit += CREW) {
        counts[thread.crew * DIGITS + digit] = tally_get(digit);
    }
}
