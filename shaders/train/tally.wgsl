// Ends a training step: logs its mean loss and its right answers, and moves on. One crew does it all.

struct Params {
    batch: u32,
    log_len: u32,
}

struct Entry {
    loss: f32,
    right: f32,
    // Whether any weight has ceased to be finite.
    is_broken: u32,
}

// What the loss gives for each sample.
@group(0) @binding(1) var<storage> results: array<vec4f>;
@group(0) @binding(2) var<storage> is_broken: u32;
@group(0) @binding(3) var<storage, read_write> entries: array<Entry>;
@group(0) @binding(4) var<storage, read_write> clock: Clock;
@group(0) @binding(5) var<storage, read_write> cursor: Cursor;

fn run(thread: Thread) {
    var sums = vec4f();
    for (var sample = thread.index; sample < params.batch; sample += CREW) {
        sums += results[sample];
    }
    sums = crew_sum(thread, sums);
    if thread.index == 0u {
        entries[clock.step % params.log_len] = Entry(sums.x / f32(params.batch), sums.w, is_broken);
        clock.step += 1u;
        cursor.position += params.batch;
    }
}
