// Sums each digit's counts down the blocks of each long segment.
//
// `offsets`, [block][digit], gets the count in the segment's earlier blocks, and `totals`,
// [segment][digit], the count in all of them. A column is cut into `slices`, a thread for each, so
// that a segment of many blocks still keeps many threads busy.

@group(0) @binding(1) var<storage> first_blocks: array<u32>;
@group(0) @binding(2) var<storage> counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> offsets: array<u32>;
@group(0) @binding(4) var<storage, read_write> totals: array<u32>;

fn run(thread: Thread) {
    let columns = CREW / params.slices;
    let column = thread.crew * columns + thread.member % columns;
    let slice = thread.member / columns;
    let segment = thread.crew * columns / DIGITS;
    let digit = column % DIGITS;
    if segment >= params.count {
        return;
    }
    let segment_end = first_blocks[segment + 1u];
    let slice_blocks = div_ceil(segment_end - first_blocks[segment], params.slices);
    let start = first_blocks[segment] + slice * slice_blocks;
    let end = min(start + slice_blocks, segment_end);

    var before = 0u;
    if CREW > 1u && params.slices > 1u {
        var own = 0u;
        for (var block = start; block < end; block++) {
            own += counts[block * DIGITS + digit];
        }
        tally_set(thread.member, own);
        crew_barrier();
        for (var other = thread.member % columns; other < thread.member; other += columns) {
            before += tally_get(other);
        }
    }
    for (var block = start; block < end; block++) {
        offsets[block * DIGITS + digit] = before;
        before += counts[block * DIGITS + digit];
    }
    if slice == params.slices - 1u {
        totals[column] = before;
    }
}
