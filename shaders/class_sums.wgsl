// Adds a window of rows to the sums of their classes, as integers, so that order does not matter.
//
// A thread takes a few chunks of each row of a piece, sums them in registers, and then adds them to
// the table. Neighbouring threads read neighbouring chunks.

struct Params {
    first_row: u32,
    rows: u32,
    // Both in chunks.
    stride: u32,
    chunks: u32,
    // The classes that `sums` covers.
    first_class: u32,
    end_class: u32,
    // At most 256, which keeps 8-bit sums within 16 bits and fixed-point sums within 31.
    piece_rows: u32,
    // Turns a float into coarse steps, of which there are at most 2²² either way.
    to_fixed: f32,
}

@group(0) @binding(4) var<storage, read_write> sums: array<atomic<u32>>;

// A chunk, spread over twice its bits to leave room for sums.
struct Halves {
    first: vec4u,
    second: vec4u,
}

fn spread(chunk: vec4u) -> Halves {
    if ELEMENT == F32 {
        let steps = bitcast<vec4f>(chunk) * params.to_fixed;
        let coarse = round(steps);
        let fine = round((steps - coarse) * FINE_STEPS);
        return Halves(bitcast<vec4u>(vec4i(coarse)), bitcast<vec4u>(vec4i(fine)));
    }
    let every_other = vec4u(select(0x0000ffffu, 0x00ff00ffu, ELEMENT == U8));
    return Halves(chunk & every_other, (chunk >> vec4u(select(16u, 8u, ELEMENT == U8))) & every_other);
}

fn slot_value(halves: Halves, slot: u32) -> u32 {
    let word = select(halves.first, halves.second, slot % 2u == 1u)[slot / (CHUNK_SLOTS / 4u)];
    return select(word, (word >> (slot / 2u % 2u * 16u)) & 0xffffu, ELEMENT == U8);
}

fn add_to_table(first_slot: u32, halves: Halves) {
    // A bit for each slot whose high word goes up, and 16 bits on for each whose high word goes down.
    var carries = 0u;
    for (var slot = 0u; slot < CHUNK_SLOTS; slot++) {
        let value = slot_value(halves, slot);
        let low = atomicAdd(&sums[2u * (first_slot + slot)], value);
        let negative = bitcast<i32>(value) < 0;
        carries |= select(0u, select(1u, 0x10000u, negative) << slot, (low + value < low) != negative);
    }
    for (; carries != 0u; carries &= carries - 1u) {
        let bit = firstTrailingBit(carries);
        atomicAdd(&sums[2u * (first_slot + bit % 16u) + 1u], select(1u, 0xffffffffu, bit >= 16u));
    }
}

fn run(thread: Thread) {
    let threads_per_piece = div_ceil(params.chunks, SUM_CHUNKS);
    let first_chunk = thread.index % threads_per_piece * SUM_CHUNKS;
    let piece = piece_at(thread.index / threads_per_piece, params.piece_rows);

    var totals: array<Halves, SUM_CHUNKS>;
    for (var entry = piece.start; entry < piece.end; entry += SUM_ROWS) {
        /* unroll */ for (var r = 0u; r < SUM_ROWS; r++) {
            // Loading past the end and dropping the result lets all the loads start at once.
            let row = row_of(min(entry + r, piece.end - 1u));
            /* unroll */ for (var c = 0u; c < SUM_CHUNKS; c++) {
                let chunk = words(data[row + min(first_chunk + c, params.chunks - 1u)]);
                let halves = spread(select(vec4u(), chunk, r == 0u || entry + r < piece.end));
                totals[c].first += halves.first;
                totals[c].second += halves.second;
            }
        }
    }
    /* unroll */ for (var c = 0u; c < SUM_CHUNKS; c++) {
        if piece.start < piece.end && first_chunk + c < params.chunks {
            add_to_table((piece.class_index * params.chunks + first_chunk + c) * CHUNK_SLOTS, totals[c]);
        }
    }
}
