// How far the kernels' entropy μ lies below the images' Λ, as a share of Λ, from the first two words of `totals`.

fn shortfall_of(sum: vec2u, slices: f32, image_entropy: f32) -> f32 {
    let bits = ldexp(ldexp(f32(sum.y), 32) + f32(sum.x), -22) / slices;
    return select(0.0, 1.0 - bits / image_entropy, bits < image_entropy);
}

