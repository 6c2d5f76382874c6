// What pooling and its gradient share. Windows lie wholly inside the image.

struct Params {
    sink: Sink,
    source: View,
    run: u32,
    pooling: u32,
    window_width: u32,
    window_height: u32,
    stride: u32,
    width: u32,
    height: u32,
    pooled_width: u32,
    pooled_height: u32,
}

@group(0) @binding(5) var<storage> sources: array<Chunk>;

fn window_pixels() -> u32 {
    return params.window_width * params.window_height;
}

