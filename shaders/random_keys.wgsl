// A random key for each sample, from the seed and its index alone. One thread does one sample.

struct Params {
    count: u32,
    seed_low: u32,
    seed_high: u32,
}

@group(0) @binding(1) var<storage> indices: array<u32>;
@group(0) @binding(2) var<storage, read_write> keys: array<u32>;

fn run(thread: Thread) {
    let index = thread.index;
    if index < params.count {
        keys[index] = philox(vec2u(indices[index], params.seed_high), params.seed_low).x;
    }
}
