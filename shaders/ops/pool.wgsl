// Max or average pooling. One thread does one quad of some windows.

@group(0) @binding(6) var<storage, read_write> winners: array<u32>;

fn run(thread: Thread) {
    let share = share_of_output(thread, params.run);
    let outlet = open_outlet(share.quad);
    for (var row = share.first; row < share.end; row += share.step) {
        let pixel = pixel_of(row, vec2u(params.pooled_width, params.pooled_height));
        let corner = row_of(vec3u(pixel.xy * params.stride, pixel.z), vec2u(params.width, params.height));
        var sum = floats(sources[place(params.source, corner, share.quad)]);
        var best = Best(sum, vec4u());
        for (var index = 1u; index < window_pixels(); index++) {
            let at = divide(index, params.window_width);
            let source_row = corner + at.quotient * params.width + at.remainder;
            let value = floats(sources[place(params.source, source_row, share.quad)]);
            sum += value;
            best = challenge(best, value, index);
        }
        if params.pooling == MAX_POOL {
            winners[row * params.source.quads + share.quad] = pack_bytes(best.place);
        }
        emit(outlet, row, select(sum / f32(window_pixels()), best.value, params.pooling == MAX_POOL));
    }
}
