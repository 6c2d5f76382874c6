// Gathers a batch from stored rows, as scaled floats. One thread does one quad of some pixels of one sample.

struct Params {
    input: View,
    pixels: u32,
    channels: u32,
    // Values from one pixel to the next, and from one channel to the next: 0 spreads grey over all three.
    pixel_step: u32,
    channel_step: u32,
    // Words from one row to the next.
    stride: u32,
    run: u32,
}

@group(0) @binding(4) var<storage> rows: array<u32>;
// For each quad, what to subtract and then what to multiply by.
@group(0) @binding(5) var<storage> scaling: array<mat2x4f>;

fn load(first_word: u32, index: u32) -> f32 {
    let word = rows[first_word + index * ELEMENT / 4u];
    if ELEMENT == F32 {
        return bitcast<f32>(word);
    }
    return f32(i32(extractBits(word, index * ELEMENT % 4u * 8u, 8u * ELEMENT)));
}

fn run(thread: Thread) {
    let threads = div_ceil(params.pixels, params.run) * params.input.quads;
    let sample = thread.index / threads;
    if sample * params.pixels >= params.input.rows {
        return;
    }
    var within = thread;
    within.index -= sample * threads;
    let share = share_of(within, params.pixels, params.input.quads, params.run);
    let first_word = row_of_sample(sample) * params.stride;
    let scale = scaling[share.quad];
    for (var pixel = share.first; pixel < share.end; pixel += share.step) {
        var values = vec4f();
        /* unroll */ for (var i = 0u; i < CHANNELS; i++) {
            let channel = 4u * share.quad + i;
            if channel < params.channels {
                values[i] = load(first_word, pixel * params.pixel_step + channel * params.channel_step);
            }
        }
        let row = sample * params.pixels + pixel;
        batch[place(params.input, row, share.quad)] = from_floats((values - scale[0]) * scale[1]);
    }
}
