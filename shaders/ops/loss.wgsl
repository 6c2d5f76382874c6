// A loss of some KIND against soft targets or, BACKWARD, the gradient of the logits. One crew does one sample.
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

const CROSS_ENTROPY = 0u;
const FOCAL = 1u;
const HINGE = 2u;

// The highest logit, its class and its target, and the highest target.
fn higher(one: vec4f, other: vec4f) -> vec4f {
    let other_wins = other.x > one.x || (other.x == one.x && other.y < one.y);
    return vec4f(select(one.xyz, other.xyz, other_wins), max(one.w, other.w));
}

fn crew_highest(thread: Thread, own: vec4f) -> vec4f {
    var highest = own;
    if CREW > 1u {
        crew_barrier();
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

fn total(values: vec4f) -> f32 {
    return dot(values, vec4f(1.0));
}

// Where a sample's logits and its targets start.
var<private> firsts: vec2u;

// What `higher` makes of all logits, each multiplied by 1 − `discount` · target.
fn highest_logit(thread: Thread, discount: f32) -> vec4f {
    let first = targets[firsts.y].x;
    var top = vec4f((1.0 - discount * first) * logits[firsts.x].x, 0.0, first, first);
    for (var quad = thread.member; quad < params.logits.quads; quad += CREW) {
        let wanted = targets[firsts.y + quad];
        let logit = (1.0 - discount * wanted) * logits[firsts.x + quad];
        /* unroll */ for (var i = 0u; i < FOUR; i++) {
            if 4u * quad + i < params.classes {
                top = higher(top, vec4f(logit[i], f32(4u * quad + i), wanted[i], wanted[i]));
            }
        }
    }
    return crew_highest(thread, top);
}

// For four classes of probability p, the focal loss −(1 − p)² ln p times the target, and p times its slope in p.
fn focal_terms(quad: u32, top: f32, denominator: f32) -> mat2x4f {
    let above_top = logits[firsts.x + quad] - top;
    let p = odds(above_top, quad) / denominator;
    let surprisal = log(denominator) - above_top;
    let missing = targets[firsts.y + quad] * (1.0 - p);
    return mat2x4f(missing * (1.0 - p) * surprisal, missing * (p - 1.0 - 2.0 * p * surprisal));
}

fn run(thread: Thread) {
    let row = min(thread.crew, params.logits.rows - 1u);
    firsts = vec2u(place(params.logits, row, 0u), place(params.targets, row, 0u));
    let quads = params.logits.quads;
    let top = highest_logit(thread, 0.0);

    // The softmax's denominator, the sum of the targets, and their product with the logits.
    var sums = vec4f();
    for (var quad = thread.member; quad < quads; quad += CREW) {
        let above_top = logits[firsts.x + quad] - top.x;
        let wanted = targets[firsts.y + quad];
        sums += vec4f(total(odds(above_top, quad)), total(wanted), dot(wanted, above_top), 0.0);
    }
    sums = crew_sum(thread, sums);

    var loss = sums.y * log(sums.x) - sums.z;
    var focal_sums = vec4f();
    var rival = vec4f();
    if KIND == FOCAL {
        for (var quad = thread.member; quad < quads; quad += CREW) {
            let terms = focal_terms(quad, top.x, sums.x);
            focal_sums += vec4f(total(terms[0]), total(terms[1]), 0.0, 0.0);
        }
        focal_sums = crew_sum(thread, focal_sums);
        loss = focal_sums.x;
    } else if KIND == HINGE {
        rival = highest_logit(thread, 1.0);
        let shortfall = 1.0 + (rival.x - sums.y * top.x) - sums.z;
        // Not `max`, which would hide a NaN.
        loss = select(shortfall, 0.0, shortfall < 0.0);
    }
    if thread.crew != row {
        return;
    }

    if BACKWARD {
        let weight = gradients[place(params.gradient, row, 0u)].x;
        for (var quad = thread.member; quad < quads; quad += CREW) {
            let wanted = targets[firsts.y + quad];
            let own_odds = odds(logits[firsts.x + quad] - top.x, quad);
            var slope = own_odds * (sums.y / sums.x) - wanted;
            if KIND == FOCAL {
                slope = focal_terms(quad, top.x, sums.x)[1] - own_odds * (focal_sums.y / sums.x);
            } else if KIND == HINGE {
                let is_rival = 4u * quad + ZERO_TO_THREE == vec4u(u32(rival.y));
                slope = f32(loss > 0.0) * (vec4f(is_rival) * (1.0 - wanted) - wanted);
            }
            emit(open_outlet(quad), row, weight * slope);
        }
    } else if thread.member == 0u {
        let is_right = top.z == top.w && top.w > 0.0;
        emit(open_outlet(0u), row, vec4f(loss, top.y, 1.0 / sums.x, f32(is_right)));
    }
}
