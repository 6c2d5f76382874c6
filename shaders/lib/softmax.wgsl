// Partial sums of a softmax, which merge without overflow.

struct Softmax {
    // What was subtracted from each x.
    peak: f32,
    // Σ exp(x − peak)
    total: f32,
    // Σ exp(x − peak) · pivot
    weighted: f32,
}

fn merge(a: Softmax, b: Softmax) -> Softmax {
    let high = max(a.peak, b.peak);
    let shrink = exp(min(a.peak, b.peak) - high);
    let a_scale = select(shrink, 1.0, a.peak == high);
    let b_scale = select(shrink, 1.0, b.peak == high);
    return Softmax(high, a.total * a_scale + b.total * b_scale, a.weighted * a_scale + b.weighted * b_scale);
}

fn sum4(v: vec4f) -> f32 {
    return (v.x + v.y) + (v.z + v.w);
}

fn max4(v: vec4f) -> f32 {
    return max(max(v.x, v.y), max(v.z, v.w));
}

