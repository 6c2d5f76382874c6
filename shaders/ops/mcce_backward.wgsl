// Adds the gradient of the shortfall's smooth twin to that of the weights.
//
// The twin does not round the levels, and counts two of them as equal by a Gaussian of their difference.
// A disk of n taps then has the entropy −Σ log₂(cₐ / n) / n, where cₐ counts the taps that equal tap a.

// Of the objective by the loss, summed over the samples.
@group(0) @binding(4) var<storage> loss_gradient: f32;
@group(0) @binding(5) var<storage, read_write> gradients: array<Chunk>;

// Of the entropy in nats of one disk, by each of its levels. Those are given in widths of the Gaussian.
fn twin_slopes(levels: array<vec4f, TAPS>, counted: array<f32, TAPS>) -> array<vec4f, TAPS> {
    var likeness: array<array<vec4f, TAPS>, TAPS>;
    var shares: array<vec4f, TAPS>;
    var taps = 0.0;
    /* unroll */ for (var a = 0u; a < TAPS; a++) {
        var count = vec4f(1.0);
        /* unroll */ for (var b = 0u; b < TAPS; b++) {
            if a != b {
                let apart = levels[a] - levels[b];
                // Far levels stop short of subnormal numbers, which would slow a CPU.
                likeness[a][b] = counted[a] * counted[b] * exp(max(-0.5 * apart * apart, vec4f(-40.0)));
                count += likeness[a][b];
            }
        }
        shares[a] = 1.0 / count;
        taps += counted[a];
    }
    var slopes: array<vec4f, TAPS>;
    /* unroll */ for (var a = 0u; a < TAPS; a++) {
        /* unroll */ for (var b = 0u; b < TAPS; b++) {
            slopes[a] += likeness[a][b] * (levels[a] - levels[b]) * (shares[a] + shares[b]);
        }
        slopes[a] /= taps;
    }
    return slopes;
}

fn run(thread: Thread) {
    let sum = vec2u(atomicLoad(&totals[0]), atomicLoad(&totals[1]));
    if thread.index >= params.tasks || shortfall_of(sum, params.slices, params.image_entropy) == 0.0 {
        return;
    }
    let slices = slices_at(thread.index);
    let scale = scale_of(slices) / vec2f(1.0, params.twin_width);
    let area = slices.side * slices.side;
    let gain = -loss_gradient * scale.y / (log(2.0) * f32(area) * params.slices * params.image_entropy);
    for (var tap = 0u; tap < area; tap++) {
        var others: array<u32, TAPS>;
        var levels: array<vec4f, TAPS>;
        var counted: array<f32, TAPS>;
        /* unroll */ for (var i = 0u; i < TAPS; i++) {
            let other = neighbour(slices, tap, TAP_PLACES[i]);
            others[i] = slices.first + other.x * slices.tap_step;
            levels[i] = (weights_at(slices, other.x) - scale.x) * scale.y;
            counted[i] = f32(other.y);
        }
        let slopes = twin_slopes(levels, counted);
        /* unroll */ for (var i = 0u; i < TAPS; i++) {
            let added = select(vec4f(), gain * slopes[i], slices.are_real);
            gradients[others[i]] = from_floats(floats(gradients[others[i]]) + added);
        }
    }
}
