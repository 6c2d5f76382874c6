// The grey level of a value: ⌊(value · gain − offset) / step⌋, within 0..255.

fn grey_levels(values: vec4f) -> vec4u {
    let scaled = values * params.gain - params.offset;
    // A GPU's quotient may be just under a whole number that it should equal. The product is exact.
    let nearest = round(scaled * (1.0 / params.step));
    let below = select(nearest, nearest - 1.0, nearest * params.step > scaled);
    return vec4u(vec4i(clamp(below, vec4f(), vec4f(255.0))));
}

