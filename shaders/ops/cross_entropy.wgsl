// Softmax cross-entropy against soft targets or, BACKWARD, the gradient of the logits. One crew does one sample.
//
// A sample's result is its loss, its most probable class, that class's probability, and 1 if no other class
// has a higher target. Only the loss has a gradient.

struct Params {
    sink: Sink,
    logits: View,
    targets: View,
    gradient: View,
    classes: u32,
}

@group(0) @binding(5) var<storage> logits: array<vec4f>;
@group(0) @binding(6) var<storage> targets: array<vec4f>;
@group(0) @binding(7) var<storage> gradients: array<vec4f>;

// The highest logit, its class and its target, and the highest target.
fn higher(one: vec4f, other: vec4f) -> vec4f {
    let other_wins = other.x > one.x || (other.x == one.x && other.y < one.y);
    return vec4f(select(one.xyz, other.xyz, other_wins), max(one.w, other.w));
}

fn crew_highest(thread: Thread, own: vec4f) -> vec4f {
    var highest = own;
    if CREW > 1u {
        crew_values[thread.member] = own;
        crew_barrier();
        for (var member = 0u; member < CREW; member++) {
            highest = higher(highest, crew_values[member]);
        }
    }
    return highest;
}

// Zero for the channels that only fill up the last quad.
fn odds(above_top: vec4f, quad: u32) -> vec4f {
    return select(vec4f(), exp(min(above_top, vec4f())), 4u * quad + ZERO_TO_THREE < vec4u(params.classes));
}

fn run(thread: Thread) {
    let row = min(thread.crew, params.logits.rows - 1u);
    let first_logit = place(params.logits, row, 0u);
    let first_target = place(params.targets, row, 0u);
    let quads = params.logits.quads;

    var top = vec4f(logits[first_logit].x, 0.0, targets[first_target].xx);
    for (var quad = thread.member; quad < quads; quad += CREW) {
        let logit = logits[first_logit + quad];
        let wanted = targets[first_target + quad];
        /* unroll */ for (var i = 0u; i < FOUR; i++) {
            if 4u * quad + i < params.classes {
                top = higher(top, vec4f(logit[i], f32(4u * quad + i), wanted[i], wanted[i]));
            }
        }
    }
    top = crew_highest(thread, top);

    // The softmax's denominator, the sum of the targets, and their product with the logits.
    var sums = vec4f();
    for (var quad = thread.member; quad < quads; quad += CREW) {
        let above_top = logits[first_logit + quad] - top.x;
        let wanted = targets[first_target + quad];
        sums += vec4f(dot(odds(above_top, quad), vec4f(1.0)), dot(wanted, vec4f(1.0)), dot(wanted, above_top), 0.0);
    }
    sums = crew_sum(thread, sums);
    if thread.crew != row {
        return;
    }

    if BACKWARD {
        let weight = gradients[place(params.gradient, row, 0u)].x;
        for (var quad = thread.member; quad < quads; quad += CREW) {
            let expected = odds(logits[first_logit + quad] - top.x, quad) * (sums.y / sums.x);
            emit(open_outlet(quad), row, weight * (expected - targets[first_target + quad]));
        }
    } else if thread.member == 0u {
        let is_right = top.z == top.w && top.w > 0.0;
        emit(open_outlet(0u), row, vec4f(sums.y * log(sums.x) - sums.z, top.y, 1.0 / sums.x, f32(is_right)));
    }
}
