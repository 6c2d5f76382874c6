// Counts the grey levels of images and sums their values, in one read.
//
// A crew takes a piece of an image and writes its `Sums`. If the switch WHOLE says that each piece is a
// whole image, the histogram never leaves the crew, and only its entropy does. Otherwise it is added
// to the image's 256 words of `histograms`.

struct Params {
    runs: u32,
    tasks: u32,
    // At most 2¹⁶, which keeps the sums of pixels within 32 bits.
    piece_values: u32,
    gain: f32,
    offset: f32,
    step: f32,
    // Brings floats to where their squares neither overflow nor vanish.
    float_unit: f32,
}

struct Sums {
    image: u32,
    count: u32,
    // Of pixels: Σ v, and the sums of the lower and of the upper halves of v².
    // Of floats, as bits: the first value, the mean's distance from that, and Σ (v − mean)².
    first: u32,
    second: u32,
    third: u32,
}

@group(0) @binding(2) var<storage> data: array<Chunk>;
@group(0) @binding(3) var<storage, read_write> sums: array<Sums>;
@group(0) @binding(4) var<storage, read_write> entropies: array<f32>;
@group(0) @binding(5) var<storage, read_write> histograms: array<atomic<u32>>;

// Moments are a count, a mean and Σ (v − mean)². Unlike Σ v², they merge without cancellation.
fn merge_moments(a: vec3f, b: vec3f) -> vec3f {
    let share = b.x / max(a.x + b.x, 1.0);
    let apart = b.y - a.y;
    return vec3f(a.x + b.x, a.y + apart * share, a.z + b.z + apart * apart * a.x * share);
}

fn quad_moments(values: vec4f, within: vec4<bool>) -> vec3f {
    let count = dot(vec4f(within), vec4f(1.0));
    let mean = dot(select(vec4f(), values, within), vec4f(1.0)) / max(count, 1.0);
    let apart = select(vec4f(), values - mean, within);
    return vec3f(count, mean, dot(apart, apart));
}

fn tally(level: u32, is_within: bool) {
    if is_within {
        tally_increment(level);
    }
}

var<private> pixel_sums: vec3u;
var<private> moments: vec3f;

fn add_quad(chunk: vec4u, quad: u32, within: vec4<bool>, origin: f32) {
    let values = decode_quad(chunk, quad);
    var levels: vec4u;
    if ELEMENT == U8 {
        levels = unpack_bytes(chunk[quad]);
    } else {
        levels = grey_levels(values);
    }
    tally(levels.x, within.x);
    tally(levels.y, within.y);
    tally(levels.z, within.z);
    tally(levels.w, within.w);

    if ELEMENT == F32 {
        moments = merge_moments(moments, quad_moments(values * params.float_unit - origin, within));
    } else {
        let pixels = select(vec4u(), select(vec4u(vec4i(values)), levels, ELEMENT == U8), within);
        let squares = pixels * pixels;
        let upper = select(squares >> vec4u(16u), vec4u(), ELEMENT == U8);
        let ones = vec4u(1u);
        pixel_sums += vec3u(dot(pixels, ones), dot(squares - (upper << vec4u(16u)), ones), dot(upper, ones));
    }
}

fn crew_sums(thread: Thread, origin: f32) -> vec3u {
    if ELEMENT == F32 {
        for (var distance = 1u; distance < CREW; distance *= 2u) {
            moments = merge_moments(moments, team_swap(thread, moments, distance));
        }
        return bitcast<vec3u>(vec3f(origin, moments.yz));
    }
    var total = vec3u(crew_prefix(thread, pixel_sums.x).total, crew_prefix(thread, pixel_sums.y).total, 0u);
    if ELEMENT == U16 {
        total.z = crew_prefix(thread, pixel_sums.z).total;
    }
    return total;
}

fn run(thread: Thread) {
    // A spare crew repeats the last piece and writes nothing, so that all threads reach the barriers.
    let is_spare = thread.crew >= params.tasks;
    let task = task_at(min(thread.crew, params.tasks - 1u));
    let images = task.run;
    let skipped = task.part * params.piece_values;
    let start = images.start + task.image * images.stride + images.first_line * images.line + skipped;
    let count = min(images.lines * images.line - skipped, params.piece_values);
    let origin = bitcast<vec4f>(words(data[start / CHUNK_VALUES]))[start % 4u] * params.float_unit;

    for (var level = thread.member; level < DIGITS; level += CREW) {
        tally_set(level, 0u);
    }
    crew_barrier();
    for (var at = start / CHUNK_VALUES + thread.member; at * CHUNK_VALUES < start + count; at += CREW) {
        let chunk = words(data[at]);
        /* unroll */ for (var quad = 0u; quad < MOST_QUADS; quad++) {
            if quad < CHUNK_QUADS {
                let places = at * CHUNK_VALUES + 4u * quad - start + vec4u(0u, 1u, 2u, 3u);
                add_quad(chunk, quad, places < vec4u(count), origin);
            }
        }
    }
    crew_barrier();

    let image = images.first_image + task.image;
    let total = crew_sums(thread, origin);
    let writes = thread.member == 0u && !is_spare;
    if writes {
        sums[thread.crew] = Sums(image, count, total.x, total.y, total.z);
    }
    if WHOLE {
        let nats = crew_shannon(thread, count);
        if writes {
            entropies[image] = nats;
        }
    } else if !is_spare {
        for (var level = thread.member; level < DIGITS; level += CREW) {
            if tally_get(level) != 0u {
                atomicAdd(&histograms[image * DIGITS + level], tally_get(level));
            }
        }
    }
}
