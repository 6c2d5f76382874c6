// What the kernels that make up a batch share.

@group(0) @binding(1) var<storage> cursor: Cursor;
// The row of each position. One that is `params.rows` too high stands for that row's negative.
@group(0) @binding(2) var<storage> order: array<u32>;
@group(0) @binding(3) var<storage, read_write> batch: array<Chunk>;
@group(0) @binding(4) var<storage> clock: Clock;

struct Source {
    row: u32,
    is_negative: bool,
}

fn source_of(sample: u32) -> Source {
    let entry = order[(cursor.position + sample) % cursor.len];
    return Source(select(entry, entry - params.rows, entry >= params.rows), entry >= params.rows);
}

// What each is drawn for. Dropout's streams count up from 0.
const MIXING = 0xffffffffu;
const PLACING = MIXING - 1u;
const ERASING = MIXING - 2u;
const NOISE = MIXING - 3u;

fn key_for(purpose: u32) -> u32 {
    return philox(vec2u(purpose, clock.seed_high), clock.seed_low).x;
}

// Four numbers between 0 and 1, which differ with the key, the step and the index.
fn draw(key: u32, index: u32) -> vec4f {
    let bits = philox(vec2u(index, clock.step), key);
    return (vec4f(vec4i((bits.xxyy >> vec4u(0u, 16u, 0u, 16u)) & vec4u(0xffffu))) + 0.5) / 65536.0;
}

// A sample is mixed with the next of its batch, which is as random as any.
fn partner_of(sample: u32) -> u32 {
    return (sample + 1u) % params.batch;
}

fn partners_share(sample: u32) -> f32 {
    return 0.5 * draw(key_for(MIXING), sample).x;
}

