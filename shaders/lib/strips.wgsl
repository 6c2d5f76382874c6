// What the kernels of local entropy share. A thread walks down a strip: a few columns of some lines.
//
// A column is one value of each line, so a pixel's neighbour lies `channels` columns away, and
// images need not be split into planes. `totals` has three words for each image: the sum of its
// entropies, and their number. The switch MAP also writes each entropy to `map`.

struct Params {
    runs: u32,
    tasks: u32,
    last_word: u32,
    radius: u32,
    // The value of one step of the sliding kernel's table.
    table_unit: f32,
}

@group(0) @binding(2) var<storage> levels: array<u32>;
@group(0) @binding(3) var</* table */ storage> table: array<vec4u, TABLE_QUADS>;
@group(0) @binding(4) var<storage, read_write> totals: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> map: array<f32>;

// Entropies are summed in fixed point, so no sum depends on how an image is cut. Steps in a bit: 2²².
const BIT_STEPS = 4194304.0;

struct Strip {
    task: Task,
    // Of its image.
    start: i32,
    height: i32,
    line: i32,
    channels: i32,
    // Of itself.
    left: i32,
    top: i32,
    bottom: i32,
}

fn strip_at(index: u32, columns: u32) -> Strip {
    let task = task_at(index);
    let images = task.run;
    let across = div_ceil(images.line, columns);
    let lines = div_ceil(images.lines, images.parts / across);
    let top = task.part / across * lines;
    return Strip(
        task,
        i32(images.start + task.image * images.stride),
        i32(images.height),
        i32(images.line),
        i32(images.channels),
        i32(task.part % across * columns),
        i32(images.first_line + top),
        i32(images.first_line + min(top + lines, images.lines)),
    );
}

fn is_below(place: i32, end: i32) -> bool {
    return u32(place) < u32(end);
}

// Any index will do, since what lies outside an image is masked later.
fn word_at(index: i32) -> u32 {
    return levels[min(u32(index), params.last_word)];
}

// The four levels from `place` on, out of the word that holds it and the next one.
fn join_words(low: u32, high: u32, place: i32) -> u32 {
    let shift = u32(place & 3) * 8u;
    return (low >> shift) | ((high << 1u) << (31u - shift));
}

fn look_up(entry: u32) -> u32 {
    return table[entry / 4u][entry % 4u];
}

// No disk lies between 0 and 1e-3 bits, so what is less is a flat disk and its rounding.
fn to_steps(bits: f32) -> u32 {
    return select(0u, u32(i32(bits * BIT_STEPS + 0.5)), bits > 1e-4);
}

fn write_to_map(strip: Strip, y: i32, column: i32, steps: u32) {
    if MAP && column < strip.line {
        let images = strip.task.run;
        let line = strip.task.image * images.lines + u32(y) - images.first_line;
        map[images.first_output + line * images.line + u32(column)] = f32(steps) / BIT_STEPS;
    }
}

fn finish_strip(strip: Strip, sum: vec2u) {
    let images = strip.task.run;
    let total = 3u * (images.first_image + strip.task.image);
    add_to_totals(total, sum);
    if strip.task.part == 0u {
        atomicAdd(&totals[total + 2u], images.lines * images.line);
    }
}

