// What the two centring kernels share. A piece is the part of an image that one thread takes.

struct Params {
    images: u32,
    height: u32,
    width: u32,
    channels: u32,
    // Both in chunks.
    stride: u32,
    piece: u32,
}

@group(0) @binding(1) var<storage> data: array<vec4u>;

