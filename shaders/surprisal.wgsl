// Adds the surprisals of each row's features to its 64 bits of `totals`.
//
// A thread takes `span` words of a row, and neighbouring threads read neighbouring words.

@group(0) @binding(2) var<storage> table: array<u32>;
@group(0) @binding(3) var<storage, read_write> totals: array<atomic<u32>>;

fn run(thread: Thread) {
    let row_words = div_ceil(params.features, 4u);
    let spans = div_ceil(row_words, params.span);
    let row = params.first_row + thread.index / spans;
    if row >= params.end_row {
        return;
    }
    var sum = vec2u();
    for (var word = thread.index % spans; word < row_words; word += spans) {
        let entries = entries_at(row, word);
        let steps = vec4u(table[entries.x], table[entries.y], table[entries.z], table[entries.w]);
        sum = add_word(sum, dot(steps, vec4u(is_feature(word))));
    }
    add_to_totals(2u * (params.first_sample + row), sum);
}
