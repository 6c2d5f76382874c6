// Merges the spans that `score` left for long rows, in a fixed order. One thread does one row.

struct Params {
    first_row: u32,
    rows: u32,
    spans: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> partials: array<Softmax>;
@group(0) @binding(2) var<storage> members: array<u32>;
@group(0) @binding(3) var<storage, read_write> products: array<f32>;

fn merge_group(first: u32, end: u32) -> Softmax {
    var group = partials[first];
    for (var span = first + 1u; span < min(first + MERGE_GROUP, end); span++) {
        group = merge(group, partials[span]);
    }
    return group;
}

@compute @workgroup_size(WORKGROUP)
fn main(invocation: Invocation) {
    let entry = enter(invocation).index;
    if entry >= params.rows {
        return;
    }
    let start = entry * params.spans;
    let end = start + params.spans;
    var whole = merge_group(start, end);
    for (var first = start + MERGE_GROUP; first < end; first += MERGE_GROUP) {
        whole = merge(whole, merge_group(first, end));
    }
    products[members[params.first_row + entry]] = whole.weighted / whole.total;
}
