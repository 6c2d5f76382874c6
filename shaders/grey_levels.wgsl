// Turns 16-bit pixels or floats into grey levels, a byte each, in the same order.
//
// One thread takes one chunk.

struct Params {
    chunks: u32,
    gain: f32,
    offset: f32,
    step: f32,
}

@group(0) @binding(1) var<storage> data: array<Chunk>;
@group(0) @binding(2) var<storage, read_write> levels: array<u32>;

fn run(thread: Thread) {
    if thread.index >= params.chunks {
        return;
    }
    let chunk = words(data[thread.index]);
    for (var quad = 0u; quad < CHUNK_QUADS; quad++) {
        levels[thread.index * CHUNK_QUADS + quad] = pack_bytes(grey_levels(decode_quad(chunk, quad)));
    }
}
