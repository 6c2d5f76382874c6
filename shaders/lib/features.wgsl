// What the kernels on features share. They read rows of grey levels, and a table with 256 words for each
// feature of one block. A feature's table is for its counts first, and then for their surprisals.

struct Params {
    // The rows to read, and the index that the buffer's first row has in the data set.
    first_row: u32,
    end_row: u32,
    first_sample: u32,
    // Both in words.
    stride: u32,
    first_word: u32,
    // In the block.
    features: u32,
    // The rows or the words that one thread takes.
    span: u32,
}

@group(0) @binding(1) var<storage> levels: array<u32>;

// Where the table has the four levels of a word of the block.
fn entries_at(row: u32, word: u32) -> vec4u {
    let features = 4u * word + vec4u(0u, 1u, 2u, 3u);
    return 256u * features + unpack_bytes(levels[row * params.stride + params.first_word + word]);
}

// The padding of a row is counted too, in spare features of the table that no result includes.
fn is_feature(word: u32) -> vec4<bool> {
    return 4u * word + vec4u(0u, 1u, 2u, 3u) < vec4u(params.features);
}

