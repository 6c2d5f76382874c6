// Merges the partial softmaxes of a long row's spans, in a fixed order.

struct Params {
    first_row: u32,
    rows: u32,
    spans: u32,
}

@group(0) @binding(1) var<storage> partials: array<Softmax>;

// Long sums go in groups of this many terms, so that rounding errors do not pile up.
const MERGE_GROUP = 64u;

fn merge_group(first: u32, end: u32) -> Softmax {
    var group = partials[first];
    for (var span = first + 1u; span < min(first + MERGE_GROUP, end); span++) {
        group = merge(group, partials[span]);
    }
    return group;
}

fn merge_spans(row: u32, spans: u32) -> Softmax {
    let start = row * spans;
    var whole = merge_group(start, start + spans);
    for (var first = start + MERGE_GROUP; first < start + spans; first += MERGE_GROUP) {
        whole = merge(whole, merge_group(first, start + spans));
    }
    return whole;
}

