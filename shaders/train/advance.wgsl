// Ends a batch of inference, by moving the cursor on. One thread does it.

struct Params {
    batch: u32,
}

@group(0) @binding(1) var<storage, read_write> cursor: Cursor;

fn run(thread: Thread) {
    if thread.index == 0u {
        cursor.position += params.batch;
    }
}
