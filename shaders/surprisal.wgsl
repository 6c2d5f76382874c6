// Adds the surprisals of each row's features to its 64 bits of `totals`.
//
// A thread takes `span` words of a row. Its neighbours take the same words of the next rows, so that
// they all look into the same few lines of the table.

@group(0) @binding(2) var<storage> table: array<u32>;
@group(0) @binding(3) var<storage, read_write> totals: array<atomic<u32>>;

fn run(thread: Thread) {
    let rows = params.end_row - params.first_row;
    let row = params.first_row + thread.index % rows;
    let first = thread.index / rows * params.span;
    if 4u * first >= params.features {
        return;
    }
    var sum = vec2u();
    for (var word = first; word < min(first + params.span, div_ceil(params.features, 4u)); word++) {
        let entries = entries_at(row, word);
        let steps = vec4u(table[entries.x], table[entries.y], table[entries.z], table[entries.w]);
        sum = add_word(sum, dot(steps, vec4u(is_feature(word))));
    }
    add_to_totals(2u * (params.first_sample + row), sum);
}
