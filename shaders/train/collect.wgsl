// Ends a batch of inference: keeps each sample's results, and moves on. One crew does it all.

struct Params {
    batch: u32,
}

@group(0) @binding(1) var<storage> results: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> collected: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> next: u32;
@group(0) @binding(4) var<storage, read_write> cursor: Cursor;

fn run(thread: Thread) {
    let first = next;
    for (var sample = thread.member; sample < select(0u, params.batch, thread.crew == 0u); sample += CREW) {
        collected[first + sample] = results[sample];
    }
    if CREW > 1u {
        storageBarrier();
    }
    if thread.index == 0u {
        next = first + params.batch;
        cursor.position += params.batch;
    }
}
