// Adds a window of rows to the sums of their classes, as integers, so that order does not matter.
//
// `labels` and `members` list the window's rows grouped by class. A thread takes a run of that list
// and a few chunks of each row, sums in registers, and touches the table once for each class it meets.
// Neighbouring threads read neighbouring chunks.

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
    run: u32,
    // Turns a float into coarse steps, of which there are at most 2²² either way.
    to_fixed: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> data: array<vec4u>;
@group(0) @binding(2) var<storage> labels: array<u32>;
@group(0) @binding(3) var<storage> members: array<u32>;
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

fn add_to_table(slot: u32, value: u32) {
    let low = atomicAdd(&sums[2u * slot], value);
    let sign = select(0u, 0xffffffffu, bitcast<i32>(value) < 0);
    let carry = u32(low + value < low) + sign;
    if carry != 0u {
        atomicAdd(&sums[2u * slot + 1u], carry);
    }
}

// The end of the entries from `start` on that have the label of the first.
fn end_of_class(start: u32, end: u32, label: u32) -> u32 {
    var low = start + 1u;
    var high = end;
    if labels[end - 1u] == label {
        return end;
    }
    while low < high {
        let middle = (low + high) / 2u;
        if labels[middle] == label {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return low;
}

fn sum_class(label: u32, start: u32, end: u32, first_chunk: u32) {
    var totals: array<Halves, SUM_CHUNKS>;
    for (var entry = start; entry < end; entry += SUM_ROWS) {
        for (var r = 0u; r < SUM_ROWS; r++) {
            // Loading past the end and dropping the result lets all the loads start at once.
            let row = (members[min(entry + r, end - 1u)] - params.first_row) * params.stride;
            for (var c = 0u; c < SUM_CHUNKS; c++) {
                let chunk = data[row + min(first_chunk + c, params.chunks - 1u)];
                let halves = spread(select(vec4u(), chunk, r == 0u || entry + r < end));
                totals[c].first += halves.first;
                totals[c].second += halves.second;
            }
        }
    }
    for (var c = 0u; c < SUM_CHUNKS; c++) {
        if first_chunk + c < params.chunks {
            let first_slot = ((label - params.first_class) * params.chunks + first_chunk + c) * CHUNK_SLOTS;
            for (var slot = 0u; slot < CHUNK_SLOTS; slot++) {
                add_to_table(first_slot + slot, slot_value(totals[c], slot));
            }
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(invocation: Invocation) {
    let thread = enter(invocation);
    let threads_per_run = div_ceil(params.chunks, SUM_CHUNKS);
    let first_chunk = thread.index % threads_per_run * SUM_CHUNKS;
    var start = params.first_row + thread.index / threads_per_run * params.run;
    let end = min(start + params.run, params.first_row + params.rows);
    while start < end {
        let label = labels[start];
        let class_end = end_of_class(start, end, label);
        if label >= params.first_class && label < params.end_class {
            sum_class(label, start, class_end, first_chunk);
        }
        start = class_end;
    }
}
