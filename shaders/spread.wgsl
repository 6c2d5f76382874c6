// Takes evenly spaced entries from each segment: of n entries with quota q, those at ⌊(i + ½) n / q⌋.
//
// `starts` and `output_starts` have an entry for each segment and one for the end. One thread takes
// one entry.

struct Params {
    segments: u32,
}

@group(0) @binding(1) var<storage> entries: array<u32>;
@group(0) @binding(2) var<storage> starts: array<u32>;
@group(0) @binding(3) var<storage> output_starts: array<u32>;
@group(0) @binding(4) var<storage, read_write> taken: array<u32>;

fn run(thread: Thread) {
    let index = thread.index;
    if index >= output_starts[params.segments] {
        return;
    }
    var segment = 0u;
    for (var step = 1u << firstLeadingBit(params.segments); step > 0u; step /= 2u) {
        let further = min(segment + step, params.segments);
        segment = select(segment, further, output_starts[further] <= index);
    }
    let len = starts[segment + 1u] - starts[segment];
    let quota = output_starts[segment + 1u] - output_starts[segment];
    let place = divide_wide(multiply_wide(2u * (index - output_starts[segment]) + 1u, len), 2u * quota);
    taken[index] = entries[starts[segment] + place];
}
