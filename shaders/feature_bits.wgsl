// Replaces each count c of the features' histograms by log₂(samples / c), in steps of 2⁻²⁴ bit.

struct Params {
    entries: u32,
    samples: u32,
}

@group(0) @binding(1) var<storage, read_write> table: array<u32>;

fn run(thread: Thread) {
    if thread.index < params.entries {
        let count = table[thread.index];
        let bits = max(log2(f32(params.samples) / f32(max(count, 1u))), 0.0);
        table[thread.index] = select(u32(round(ldexp(bits, 24))), 0u, count == params.samples);
    }
}
