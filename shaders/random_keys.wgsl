// A random key for each sample, from the seed and its index alone. One thread does one sample.

struct Params {
    count: u32,
    seed_low: u32,
    seed_high: u32,
}

@group(0) @binding(1) var<storage> indices: array<u32>;
@group(0) @binding(2) var<storage, read_write> keys: array<u32>;

// Philox-2×32 with ten rounds (Salmon et al., 2011).
fn philox(counter: vec2u, key: u32) -> vec2u {
    var state = counter;
    for (var step = 0u; step < 10u; step++) {
        let product = multiply_wide(state.x, 0xd256d193u);
        state = vec2u(product.y ^ (key + step * 0x9e3779b9u) ^ state.y, product.x);
    }
    return state;
}

fn run(thread: Thread) {
    let index = thread.index;
    if index < params.count {
        keys[index] = philox(vec2u(indices[index], params.seed_high), params.seed_low).x;
    }
}
