// Gives each sample its place within its class, from the samples sorted by class and then by score.
//
// `labels` holds the class of each entry of `sorted`. One thread does one sample.

struct Params {
    count: u32,
}

@group(0) @binding(1) var<storage> sorted: array<u32>;
@group(0) @binding(2) var<storage> labels: array<u32>;
@group(0) @binding(3) var<storage> class_starts: array<u32>;
@group(0) @binding(4) var<storage, read_write> ranks: array<u32>;

fn run(thread: Thread) {
    let entry = thread.index;
    if entry < params.count {
        ranks[sorted[entry]] = entry - class_starts[labels[entry]];
    }
}
