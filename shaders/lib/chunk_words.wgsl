// Sixteen bytes as a buffer holds them.

alias Chunk = vec4u;

fn words(chunk: Chunk) -> vec4u {
    return chunk;
}

fn from_words(words: vec4u) -> Chunk {
    return words;
}

