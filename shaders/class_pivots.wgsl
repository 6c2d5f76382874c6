// Turns class sums into pivots μ, and takes logsumexp(μ) of each.
//
// `pivots` is [class][quad], zero past the end of a row. One workgroup does one class.

struct Params {
    first_class: u32,
    classes: u32,
    width: u32,
    // Turns a sum's unit into the scaled value.
    unit: f32,
    // No pivot is below this.
    lowest: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> sums: array<vec2u>;
@group(0) @binding(2) var<storage> class_counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> pivots: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> log_partitions: array<f32>;

var<workgroup> partials: array<Softmax, WORKGROUP>;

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

@compute @workgroup_size(WORKGROUP)
fn main(invocation: Invocation) {
    let thread = enter(invocation);
    let index = thread.index / WORKGROUP;
    let quads = select(0u, div_ceil(params.width, CHUNK_VALUES) * CHUNK_QUADS, index < params.classes);
    let label = params.first_class + min(index, params.classes - 1u);
    let count = f32(max(class_counts[label], 1u));

    var whole = Softmax(params.lowest, 0.0, 0.0);
    for (var first = thread.local; first < quads; first += WORKGROUP * MERGE_GROUP) {
        var group = Softmax(params.lowest, 0.0, 0.0);
        for (var quad = first; quad < min(first + WORKGROUP * MERGE_GROUP, quads); quad += WORKGROUP) {
            let at = 4u * (index * quads + quad);
            let total = vec4f(column_sum(at), column_sum(at + 1u), column_sum(at + 2u), column_sum(at + 3u));
            let inside = within_row(4u * quad, params.width);
            let pivot = select(vec4f(params.lowest), total / count * params.unit, inside);
            pivots[index * quads + quad] = select(vec4f(), pivot, inside);
            let peak = max4(pivot);
            group = merge(group, Softmax(peak, sum4(select(vec4f(), exp(pivot - peak), inside)), 0.0));
        }
        whole = merge(whole, group);
    }

    partials[thread.local] = whole;
    workgroupBarrier();
    if thread.local == 0u && index < params.classes {
        for (var other = 1u; other < WORKGROUP; other++) {
            whole = merge(whole, partials[other]);
        }
        log_partitions[label] = whole.peak + log(whole.total);
    }
}
