// Finds the box around each image's non-zero pixels.
//
// `bounds` holds four words for each image and starts as zeros. Each is the distance from one edge of
// the image to the far side of the box, so that all four merge by maximum: from the left, the top, the
// right and the bottom. One thread scans one piece of an image.

@group(0) @binding(2) var<storage, read_write> bounds: array<atomic<u32>>;

// A bit for each value of the chunk that is not zero. −0.0 is zero.
fn non_zero_bits(chunk: vec4u) -> u32 {
    let magnitude = select(0xffffffffu >> (32u - 8u * ELEMENT), 0x7fffffffu, ELEMENT == F32);
    var bits = 0u;
    for (var value = 0u; value < CHUNK_VALUES; value++) {
        let word = chunk[value / CHUNK_QUADS];
        bits |= select(0u, 1u << value, (word & (magnitude << (value % CHUNK_QUADS * 8u * ELEMENT))) != 0u);
    }
    return bits;
}

fn run(thread: Thread) {
    let index = thread.index;
    let line_values = params.width * params.channels;
    let values = params.height * line_values;
    let piece_values = params.piece * CHUNK_VALUES;
    let pieces = div_ceil(values, piece_values);
    let image = index / pieces;
    if image >= params.images {
        return;
    }

    // Each step takes the values up to the end of a line or of a chunk. Here x counts values.
    var at = index % pieces * piece_values;
    let end = min(at + piece_values, values);
    var x = at % line_values;
    var y = at / line_values;
    var low = vec2u(line_values, params.height);
    var high = vec2u();
    while at < end {
        var bits = non_zero_bits(data[image * params.stride + at / CHUNK_VALUES]);
        let chunk_end = min(at + CHUNK_VALUES, end);
        while at < chunk_end {
            let count = min(line_values - x, chunk_end - at);
            let seen = bits & ((1u << count) - 1u);
            if seen != 0u {
                low = min(low, vec2u(x + firstTrailingBit(seen), y));
                high = max(high, vec2u(x + firstLeadingBit(seen), y) + 1u);
            }
            bits >>= count;
            at += count;
            y += u32(x + count == line_values);
            x = select(x + count, 0u, x + count == line_values);
        }
    }
    if high.y > 0u {
        atomicMax(&bounds[4u * image], div_ceil(high.x, params.channels));
        atomicMax(&bounds[4u * image + 1u], high.y);
        atomicMax(&bounds[4u * image + 2u], params.width - low.x / params.channels);
        atomicMax(&bounds[4u * image + 3u], params.height - low.y);
    }
}
