// One step of SGD or Adam on all parameters, by PyTorch's formulas. One thread does some quads.

struct Params {
    quads: u32,
    run: u32,
    rates: u32,
    // SGD's momentum, or Adam's β₁.
    momentum: f32,
    // 1 − β₁ and 1 − β₂, which an f32 could not derive exactly.
    first_share: f32,
    second_share: f32,
    epsilon: f32,
    // Weight decay that joins the gradient, and AdamW's, which does not.
    decay: f32,
    decoupled_decay: f32,
    is_nesterov: u32,
}

struct Rate {
    rate: f32,
    // Adam's corrections for averages that started at zero.
    first_gain: f32,
    second_gain: f32,
}

@group(0) @binding(1) var<storage> clock: Clock;
@group(0) @binding(2) var<storage> rates: array<Rate>;
@group(0) @binding(3) var<storage> gradients: array<Chunk>;
@group(0) @binding(4) var<storage, read_write> parameters: array<Chunk>;
@group(0) @binding(5) var<storage, read_write> firsts: array<Chunk>;
@group(0) @binding(6) var<storage, read_write> seconds: array<Chunk>;
@group(0) @binding(7) var<storage, read_write> is_broken: atomic<u32>;

const EXPONENT = vec4u(0x7f800000u);

// Averages that decay for long would become subnormal, which slows a CPU a hundredfold.
fn flushed(values: vec4f) -> vec4f {
    return select(values, vec4f(), abs(values) < vec4f(1e-30));
}

fn run(thread: Thread) {
    let share = share_of(thread, params.quads, 1u, params.run);
    let rate = rates[clock.step % params.rates];
    var is_finite = true;
    for (var quad = share.first; quad < share.end; quad += share.step) {
        var weight = floats(parameters[quad]);
        let gradient = floats(gradients[quad]) + params.decay * weight;
        let first = flushed(params.momentum * floats(firsts[quad]) + select(1.0, params.first_share, ADAM) * gradient);
        firsts[quad] = from_floats(first);
        var direction = select(first, gradient + params.momentum * first, params.is_nesterov != 0u);
        if ADAM {
            let before = floats(seconds[quad]);
            let second = flushed(before + params.second_share * (gradient * gradient - before));
            seconds[quad] = from_floats(second);
            direction = rate.first_gain * first / (sqrt(second * rate.second_gain) + params.epsilon);
            is_finite &= all((bitcast<vec4u>(second) & EXPONENT) != EXPONENT);
        }
        weight -= rate.rate * (direction + params.decoupled_decay * weight);
        parameters[quad] = from_floats(weight);
        is_finite &= all((bitcast<vec4u>(weight) & EXPONENT) != EXPONENT);
    }
    if !is_finite {
        atomicOr(&is_broken, 1u);
    }
}
