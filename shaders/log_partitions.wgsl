// logsumexp(μ) of each pivot, from the spans that `class_pivots` left. One thread does one class.

@group(0) @binding(2) var<storage, read_write> log_partitions: array<f32>;

fn run(thread: Thread) {
    let row = thread.index;
    if row < params.rows {
        let whole = merge_spans(row, params.spans);
        log_partitions[params.first_row + row] = whole.peak + log(whole.total);
    }
}
