// The k×k slices of all convolution kernels. One thread does four: those from one input to a quad of outputs.
//
// `totals` starts as zeros, and has four words for the whole network and then for each layer: a sum of 64 bits of
// the slices' mean entropies, and the ranks of the highest weight and of the negated lowest.

struct Layer {
    first_task: u32,
    // Of its weights, in quads. From one tap to the next there is a quad for each of its tasks.
    offset: u32,
    tasks: u32,
    side: u32,
    outputs: u32,
    group_inputs: u32,
    group_outputs: u32,
    merged: u32,
}

struct Params {
    layers: u32,
    tasks: u32,
    slices: f32,
    image_entropy: f32,
    twin_width: f32,
}

@group(0) @binding(1) var<storage> layers: array<Layer>;
@group(0) @binding(2) var<storage> parameters: array<Chunk>;
@group(0) @binding(3) var<storage, read_write> totals: array<atomic<u32>>;

struct Slices {
    first: u32,
    tap_step: u32,
    side: u32,
    // The others only fill up a quad, or lie between two groups.
    are_real: vec4<bool>,
    first_total: u32,
}

fn slices_at(task: u32) -> Slices {
    var low = 0u;
    for (var step = 1u << firstLeadingBit(params.layers); step > 0u; step /= 2u) {
        let next = min(low + step, params.layers - 1u);
        low = select(low, next, layers[next].first_task <= task);
    }
    let layer = layers[low];
    let own = task - layer.first_task;
    let quads = div_ceil(layer.outputs, 4u);
    let outputs = own % quads * 4u + ZERO_TO_THREE;
    let is_of_group = outputs / layer.group_outputs % layer.merged == vec4u(own / quads / layer.group_inputs);
    let are_real = select(vec4<bool>(), is_of_group, outputs < vec4u(layer.outputs));
    return Slices(layer.offset + own, layer.tasks, layer.side, are_real, 4u * low + 4u);
}

fn weights_at(slices: Slices, tap: u32) -> vec4f {
    return floats(parameters[slices.first + tap * slices.tap_step]);
}

// A word that is ordered as the number is.
fn rank_of(number: f32) -> u32 {
    return bitcast<u32>(number) ^ (bitcast<u32>(bitcast<i32>(number) >> 31u) | 0x80000000u);
}

fn number_of(rank: u32) -> f32 {
    return bitcast<f32>(rank ^ (bitcast<u32>(~bitcast<i32>(rank) >> 31u) | 0x80000000u));
}

// The layer's lowest weight, and the levels for each unit above it.
fn scale_of(slices: Slices) -> vec2f {
    let lowest = -number_of(atomicLoad(&totals[slices.first_total + 3u]));
    let range = number_of(atomicLoad(&totals[slices.first_total + 2u])) - lowest;
    return vec2f(lowest, select(0.0, 255.0 / range, range > 1e-30));
}

// One tap of the disk around another, or else that one, and 1 if it is within the slice.
fn neighbour(slices: Slices, tap: u32, place: vec2i) -> vec2u {
    let at = vec2u(vec2i(vec2u(tap % slices.side, tap / slices.side)) + place - 1);
    return select(vec2u(tap, 0u), vec2u(at.y * slices.side + at.x, 1u), max(at.x, at.y) < slices.side);
}

