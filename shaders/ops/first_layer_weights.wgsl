// The gradient of `first_layer`'s weights, straight from the pooled gradient and the winners.
// One thread sums one quad over its lines, and writes a whole set of partial sums for `merge`.

@group(0) @binding(6) var<storage> gradients: array<Chunk>;
@group(0) @binding(7) var<storage> winners: array<u32>;

fn run(thread: Thread) {
    let share = share_of(thread, params.lines, params.factors.quads, params.run);
    if share.first >= share.end {
        return;
    }
    var sums: array<vec4f, TAPS * CHANNELS>;
    for (var line = share.first; line < share.end; line += share.step) {
        slide(line, 0u);
        for (var x = 0u; x < params.width; x++) {
            slide(line, 2u * x + 2u);
            let row = line * params.width + x;
            let gradient = floats(gradients[place(params.factors, row, share.quad)]);
            let won = winners[row * params.factors.quads + share.quad];
            /* unroll */ for (var corner = 0u; corner < FOUR; corner++) {
                let own = winnings(gradient, won, corner);
                /* unroll */ for (var tap = 0u; tap < TAPS; tap++) {
                    /* unroll */ for (var channel = 0u; channel < CHANNELS; channel++) {
                        let pixel = pixel_patch[channel][corner % 2u + tap % 3u][corner / 2u + tap / 3u];
                        sums[tap * CHANNELS + channel] = fma(vec4f(pixel), own, sums[tap * CHANNELS + channel]);
                    }
                }
            }
        }
    }

    let outlet = open_outlet(share.quad);
    for (var row = 0u; row < 4u * TAPS; row++) {
        var sum = vec4f();
        if row % 4u < CHANNELS {
            sum = sums[0];
            // The sums file past one copy of `emit`.
            /* unroll */ for (var tap = 0u; tap < TAPS; tap++) {
                /* unroll */ for (var channel = 0u; channel < CHANNELS; channel++) {
                    const index = tap * CHANNELS + channel;
                    sums[index] = sums[min(index + 1u, TAPS * CHANNELS - 1u)];
                }
            }
        }
        emit(outlet, share.piece * 4u * TAPS + row, sum);
    }
}
