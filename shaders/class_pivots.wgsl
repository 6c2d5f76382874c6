// Turns class sums into pivots μ, and starts on logsumexp(μ).
//
// `pivots` is [class][quad], zero past the end of a row, and `partials` is [class][span]. One thread
// does one span of one class.

struct Params {
    first_class: u32,
    classes: u32,
    width: u32,
    // In quads.
    span: u32,
    // Turns a sum's unit into the scaled value.
    unit: f32,
    // No pivot is below this.
    lowest: f32,
}

@group(0) @binding(1) var<storage> sums: array<vec2u>;
@group(0) @binding(2) var<storage> class_counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> pivots: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> partials: array<Softmax>;

fn slot_sum(slot: u32) -> f32 {
    // With both words signed, a small negative sum is not the difference of two huge floats.
    let sum = bitcast<vec2i>(sums[slot]);
    return f32(sum.y + i32(sum.x < 0)) * 4294967296.0 + f32(sum.x);
}

fn column_sum(column: u32) -> f32 {
    if ELEMENT == F32 {
        return slot_sum(2u * column) + slot_sum(2u * column + 1u) / FINE_STEPS;
    }
    return slot_sum(column);
}

fn run(thread: Thread) {
    let quads = div_ceil(params.width, CHUNK_VALUES) * CHUNK_QUADS;
    let spans = div_ceil(quads, params.span);
    let class_index = thread.index / spans;
    if class_index >= params.classes {
        return;
    }
    let count = f32(max(class_counts[params.first_class + class_index], 1u));

    let first = thread.index % spans * params.span;
    var partial = Softmax(params.lowest, 0.0, 0.0);
    for (var quad = first; quad < min(first + params.span, quads); quad++) {
        let at = 4u * (class_index * quads + quad);
        let total = vec4f(column_sum(at), column_sum(at + 1u), column_sum(at + 2u), column_sum(at + 3u));
        let inside = within_row(4u * quad, params.width);
        let pivot = select(vec4f(params.lowest), total / count * params.unit, inside);
        pivots[class_index * quads + quad] = select(vec4f(), pivot, inside);
        let peak = max4(pivot);
        partial = merge(partial, Softmax(peak, sum4(select(vec4f(), exp(pivot - peak), inside)), 0.0));
    }
    partials[thread.index] = partial;
}
