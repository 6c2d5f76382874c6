// Philox-2×32 with ten rounds (Salmon et al., 2011): random bits from a counter and a key.

fn philox(counter: vec2u, key: u32) -> vec2u {
    var state = counter;
    for (var step = 0u; step < 10u; step++) {
        let product = multiply_wide(state.x, 0xd256d193u);
        state = vec2u(product.y ^ (key + step * 0x9e3779b9u) ^ state.y, product.x);
    }
    return state;
}

