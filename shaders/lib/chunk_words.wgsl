// Sixteen bytes as a buffer holds them.

alias Chunk = vec4u;

fn words(chunk: Chunk) -> vec4u {
    return chunk;
}

