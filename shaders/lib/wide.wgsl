// 64-bit arithmetic on (low, high) pairs, since WGSL has no portable u64.

fn multiply_wide(a: u32, b: u32) -> vec2u {
    let low = (a & 0xffffu) * (b & 0xffffu);
    let across = (a >> 16u) * (b & 0xffffu) + (low >> 16u);
    let middle = (a & 0xffffu) * (b >> 16u) + (across & 0xffffu);
    return vec2u(a * b, (a >> 16u) * (b >> 16u) + (across >> 16u) + (middle >> 16u));
}

// For a divisor below 2³¹ and a quotient below 2³².
fn divide_wide(dividend: vec2u, divisor: u32) -> u32 {
    var remainder = dividend.y;
    // The dividend's bits leave at the top as the quotient's enter at the bottom.
    var bits = dividend.x;
    for (var step = 0u; step < 32u; step++) {
        remainder = (remainder << 1u) | (bits >> 31u);
        let fits = remainder >= divisor;
        remainder -= select(0u, divisor, fits);
        bits = (bits << 1u) | u32(fits);
    }
    return bits;
}

