// A 3 × 3 convolution of a grey or colour image with 2 × 2 max pooling, whose product would be mostly padding.
// One thread keeps the weights of one quad in registers, and goes along lines of the pooled output.

@group(0) @binding(6) var<storage, read_write> winners: array<u32>;

fn run(thread: Thread) {
    let share = share_of(thread, params.lines, params.factors.quads, params.run);
    let outlet = open_outlet(share.quad);
    var weights: array<vec4f, TAPS * CHANNELS>;
    /* unroll */ for (var tap = 0u; tap < TAPS; tap++) {
        /* unroll */ for (var channel = 0u; channel < CHANNELS; channel++) {
            let weight = parameters[place(params.factors, 4u * tap + channel, share.quad)];
            weights[tap * CHANNELS + channel] = floats(weight);
        }
    }

    for (var line = share.first; line < share.end; line += share.step) {
        slide(line, 0u);
        for (var x = 0u; x < params.width; x++) {
            slide(line, 2u * x + 2u);
            var sums: mat4x4f;
            /* unroll */ for (var corner = 0u; corner < FOUR; corner++) {
                /* unroll */ for (var tap = 0u; tap < TAPS; tap++) {
                    /* unroll */ for (var channel = 0u; channel < CHANNELS; channel++) {
                        let pixel = pixel_patch[channel][corner % 2u + tap % 3u][corner / 2u + tap / 3u];
                        sums[corner] = fma(vec4f(pixel), weights[tap * CHANNELS + channel], sums[corner]);
                    }
                }
            }
            let best = best_of_four(sums);
            let row = line * params.width + x;
            winners[row * params.factors.quads + share.quad] = pack_bytes(best.place);
            emit(outlet, row, best.value);
        }
    }
}
