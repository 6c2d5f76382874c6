// Gathers a batch from stored rows, as scaled floats. One thread does one quad of some pixels of one sample.
//
// AUGMENTS negates, shifts, mirrors and erases each image, in that order. MIXES then mixes two, and noise comes last.

struct Params {
    input: View,
    batch: u32,
    rows: u32,
    width: u32,
    height: u32,
    channels: u32,
    // Values from one pixel to the next, and from one channel to the next: 0 spreads grey over all three.
    pixel_step: u32,
    channel_step: u32,
    // Words from one row to the next.
    stride: u32,
    run: u32,
    // A stored value and its negative add up to this.
    negative_sum: f32,
    negates_all: u32,
    // The most pixels that an image moves each way.
    reach_x: u32,
    reach_y: u32,
    flips: u32,
    erases: u32,
    noise: f32,
}

@group(0) @binding(5) var<storage> rows: array<u32>;
// For each quad, what to subtract and then what to multiply by.
@group(0) @binding(6) var<storage> scaling: array<mat2x4f>;

// What becomes of one image.
struct Changes {
    first_word: u32,
    is_negative: bool,
    shift: vec2i,
    is_flipped: bool,
    erased_from: vec2u,
    erased_size: vec2u,
}

fn changes_of(sample: u32) -> Changes {
    let source = source_of(sample);
    var changes: Changes;
    changes.first_word = source.row * params.stride;
    if AUGMENTS {
        let placing = draw(key_for(PLACING), sample);
        let reach = vec2i(vec2u(params.reach_x, params.reach_y));
        changes.is_negative = source.is_negative || params.negates_all != 0u;
        changes.shift = vec2i(placing.xy * vec2f(2 * reach + 1)) - reach;
        changes.is_flipped = params.flips != 0u && placing.z < 0.5;

        // A box of 2% to a third of the area, whose sides are as 0.3 to 3.3 times the image's.
        let erasing = draw(key_for(ERASING), sample);
        let size = vec2f(vec2u(params.width, params.height));
        let stretch = exp((erasing.y - 0.5) * vec2f(1.2, -1.2));
        let sides = clamp(round(sqrt(mix(0.02, 0.33, erasing.x)) * stretch * size), vec2f(1.0), size);
        changes.erased_from = vec2u(erasing.zw * (size - sides + 1.0));
        changes.erased_size = vec2u(sides) * u32(params.erases != 0u && placing.w < 0.5);
    }
    return changes;
}

fn load(first_word: u32, index: u32) -> f32 {
    let word = rows[first_word + index * ELEMENT / 4u];
    if ELEMENT == F32 {
        return bitcast<f32>(word);
    }
    return f32(i32(extractBits(word, index * ELEMENT % 4u * 8u, 8u * ELEMENT)));
}

fn changed_pixel(changes: Changes, pixel: u32, quad: u32, scale: mat2x4f) -> vec4f {
    var source = pixel;
    var is_blank = false;
    if AUGMENTS {
        let size = vec2u(params.width, params.height);
        let at = pixel_of(pixel, size).xy;
        let mirrored = vec2u(select(at.x, size.x - 1u - at.x, changes.is_flipped), at.y);
        let moved = vec2u(vec2i(mirrored) + changes.shift);
        is_blank = any(moved >= size) || all(at - changes.erased_from < changes.erased_size);
        source = select(moved.y * size.x + moved.x, 0u, is_blank);
    }
    var values = vec4f();
    /* unroll */ for (var i = 0u; i < CHANNELS; i++) {
        let channel = 4u * quad + i;
        if channel < params.channels {
            let value = load(changes.first_word, source * params.pixel_step + channel * params.channel_step);
            values[i] = select(value, params.negative_sum - value, changes.is_negative);
        }
    }
    return select((values - scale[0]) * scale[1], vec4f(), is_blank);
}

// By Box and Muller's transform.
fn gaussians(uniforms: vec4f) -> vec4f {
    let angles = radians(360.0) * (uniforms.zw - 0.5);
    return sqrt(max(-2.0 * log(uniforms.xy), vec2f())).xyxy * vec4f(cos(angles), sin(angles));
}

fn run(thread: Thread) {
    let pixels = params.width * params.height;
    let threads = div_ceil(pixels, params.run) * params.input.quads;
    let sample = thread.index / threads;
    if sample >= params.batch {
        return;
    }
    var within = thread;
    within.index -= sample * threads;
    let share = share_of(within, pixels, params.input.quads, params.run);
    let scale = scaling[share.quad];
    let own = changes_of(sample);
    let partner = changes_of(partner_of(sample));
    let mixed = partners_share(sample);
    let noise_key = key_for(NOISE);
    let noise = params.noise * vec4f(4u * share.quad + ZERO_TO_THREE < vec4u(params.channels));
    for (var pixel = share.first; pixel < share.end; pixel += share.step) {
        let at = place(params.input, sample * pixels + pixel, share.quad);
        var values = changed_pixel(own, pixel, share.quad, scale);
        if MIXES {
            values += mixed * (changed_pixel(partner, pixel, share.quad, scale) - values);
        }
        if AUGMENTS && params.noise > 0.0 {
            values += noise * gaussians(draw(noise_key, at));
        }
        batch[at] = from_floats(values);
    }
}
