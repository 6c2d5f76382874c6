// Finishes the inner products of rows that `score` took in several spans. One thread does one row.

@group(0) @binding(2) var<storage> members: array<u32>;
@group(0) @binding(3) var<storage, read_write> products: array<f32>;

fn run(thread: Thread) {
    let entry = thread.index;
    if entry < params.rows {
        let whole = merge_spans(entry, params.spans);
        products[members[params.first_row + entry]] = whole.weighted / whole.total;
    }
}
