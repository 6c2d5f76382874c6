// The 4 × 4 pixels under a pooled window of a 3 × 3 convolution, sliding along a line of CHANNELS channels.

const TAPS = 9u;
const TWO = 2u;

struct Params {
    sink: Sink,
    source: View,
    // The weights forward, and the pooled gradient backward.
    factors: View,
    source_width: u32,
    source_height: u32,
    padding: u32,
    // Of the pooled output.
    width: u32,
    height: u32,
    lines: u32,
    // Lines for each thread.
    run: u32,
}

@group(0) @binding(5) var<storage> pixels: array<f32>;

// For each channel, four columns of four lines.
var<private> pixel_patch: array<mat4x4f, CHANNELS>;

// Moves two pixels on, to where the last two columns start at `x` in the padded image.
fn slide(line: u32, x: u32) {
    let size = vec2u(params.source_width, params.source_height);
    let at = divide(line, params.height);
    /* unroll */ for (var channel = 0u; channel < CHANNELS; channel++) {
        var fresh: mat2x4f;
        /* unroll */ for (var y = 0u; y < FOUR; y++) {
            /* unroll */ for (var column = 0u; column < TWO; column++) {
                let pixel = vec3u(vec2u(x + column, 2u * at.remainder + y) - params.padding, at.quotient);
                if all(pixel.xy < size) {
                    fresh[column][y] = pixels[4u * place(params.source, row_of(pixel, size), 0u) + channel];
                }
            }
        }
        pixel_patch[channel] = mat4x4f(pixel_patch[channel][2], pixel_patch[channel][3], fresh[0], fresh[1]);
    }
}

