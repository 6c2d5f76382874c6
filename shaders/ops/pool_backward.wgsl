// The gradient of pooling. One thread does one quad of some pixels, and gathers from the windows over each.

@group(0) @binding(6) var<storage> winners: array<u32>;

fn run(thread: Thread) {
    let share = share_of_output(thread, params.run);
    let outlet = open_outlet(share.quad);
    let window = vec2u(params.window_width, params.window_height);
    let pooled = vec2u(params.pooled_width, params.pooled_height);
    for (var row = share.first; row < share.end; row += share.step) {
        let pixel = pixel_of(row, vec2u(params.width, params.height));
        let first = strides_in(max(pixel.xy + params.stride, window) - window);
        let end = min(strides_in(pixel.xy) + 1u, pooled);
        var sum = vec4f();
        for (var y = first.y; y < end.y; y++) {
            for (var x = first.x; x < end.x; x++) {
                let pooled_row = row_of(vec3u(x, y, pixel.z), pooled);
                var gradient = floats(sources[place(params.source, pooled_row, share.quad)]);
                if params.pooling == MAX_POOL {
                    let at = pixel.xy - vec2u(x, y) * params.stride;
                    let won = winners[pooled_row * params.source.quads + share.quad];
                    gradient = winnings(gradient, won, at.y * window.x + at.x);
                }
                sum += gradient;
            }
        }
        emit(outlet, row, select(sum / f32(window_pixels()), sum, params.pooling == MAX_POOL));
    }
}

fn strides_in(pixels: vec2u) -> vec2u {
    return vec2u(divide(pixels.x, params.stride).quotient, divide(pixels.y, params.stride).quotient);
}
