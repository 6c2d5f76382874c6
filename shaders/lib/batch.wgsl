// What the kernels that make up a batch share.

@group(0) @binding(1) var<storage> cursor: Cursor;
// The row of each position.
@group(0) @binding(2) var<storage> order: array<u32>;
@group(0) @binding(3) var<storage, read_write> batch: array<Chunk>;

fn row_of_sample(sample: u32) -> u32 {
    return order[(cursor.position + sample) % cursor.len];
}

