// Sixteen bytes as two 64-bit halves, because lavapipe pays for each component that it loads.

alias Chunk = vec2<u64>;

fn words(chunk: Chunk) -> vec4u {
    return vec4u(vec2u(chunk), vec2u(chunk >> vec2u(32u))).xzyw;
}

fn from_words(words: vec4u) -> Chunk {
    return Chunk(words.xz) | (Chunk(words.yw) << vec2u(32u));
}

