// The bindings of the radix kernels that move pairs.

@group(0) @binding(1) var<storage> blocks: array<Block>;
@group(0) @binding(2) var<storage> keys: array<u32>;
@group(0) @binding(3) var<storage> values: array<u32>;

fn value_at(position: u32) -> u32 {
    if params.positions != 0u {
        return position;
    }
    return values[position];
}

