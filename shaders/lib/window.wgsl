// The windows of a convolution, laid over the tensor that it reads.

struct Window {
    // The pixels that have a window.
    width: u32,
    height: u32,
    source_width: u32,
    source_height: u32,
    // Where the first window starts. Padding makes these wrap around below zero.
    origin_x: u32,
    origin_y: u32,
    stride: u32,
    // Taps in a line of the window.
    taps: u32,
}

@group(0) @binding(5) var<storage> sources: array<Chunk>;

// The source's pixel under the first tap of a pixel's window.
fn corner_of(pixel: vec3u) -> vec3u {
    let window = params.window;
    return vec3u(pixel.xy * window.stride + vec2u(window.origin_x, window.origin_y), pixel.z);
}

fn is_inside(pixel: vec3u) -> bool {
    return all(pixel.xy < vec2u(params.window.source_width, params.window.source_height));
}

fn source_row(pixel: vec3u) -> u32 {
    return row_of(pixel, vec2u(params.window.source_width, params.window.source_height));
}

fn load_source(row: u32, quad: u32, is_wanted: bool) -> vec4f {
    return select(vec4f(), floats(sources[select(0u, place(params.source, row, quad), is_wanted)]), is_wanted);
}

// A depth of the forward product, or a block of the weights' rows: a tap's x and y, and a quad.
fn tap_of(index: u32, quads: u32) -> vec3u {
    if POINTWISE {
        return vec3u(0u, 0u, index);
    }
    // These are small enough to need no correction, and both quotients can be under way at once.
    let middle = f32(i32(index)) + 0.5;
    let tap = u32(i32(middle * (1.0 / f32(i32(quads)))));
    let line = u32(i32(middle * (1.0 / f32(i32(quads * params.window.taps)))));
    return vec3u(tap - line * params.window.taps, line, index - tap * quads);
}

