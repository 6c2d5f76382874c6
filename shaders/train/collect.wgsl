// Keeps the output of a batch of inference, behind those of the round's earlier batches. One thread does a run of quads.

struct Params {
    // Of one batch.
    quads: u32,
    sample_quads: u32,
    run: u32,
}

@group(0) @binding(1) var<storage> results: array<Chunk>;
@group(0) @binding(2) var<storage> cursor: Cursor;
// Where the cursor was when the round began.
@group(0) @binding(3) var<storage> start: Cursor;
@group(0) @binding(4) var<storage, read_write> collected: array<Chunk>;

fn run(thread: Thread) {
    let first = (cursor.position - start.position) * params.sample_quads;
    let share = share_of(thread, params.quads, 1u, params.run);
    for (var quad = share.first; quad < share.end; quad += share.step) {
        collected[first + quad] = results[quad];
    }
}
