// Moves the box that `center_bounds` found to the middle of its image.
//
// Everything outside the box is zero, so this is one shift of the flattened row, with zeros coming in.
// One thread writes a run of chunks of `centered`, whose rows lie as close as chunks allow.

@group(0) @binding(2) var<storage> bounds: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> centered: array<vec4u>;

// A chunk of the image, with zeros for the bytes outside it.
fn load(image: u32, chunk: i32, bytes: i32) -> vec4u {
    let inside = clamp(vec4i(bytes - 16 * chunk) - vec4i(0, 4, 8, 12), vec4i(), vec4i(4));
    let partial = (vec4u(1u) << (8u * vec4u(inside % 4))) - 1u;
    let mask = select(partial, vec4u(0xffffffffu), inside == vec4i(4));
    let stored = data[image * params.stride + u32(clamp(chunk, 0, (bytes - 1) / 16))];
    return select(vec4u(), stored & mask, chunk >= 0);
}

// Sixteen bytes, from `offset` bytes into `first`.
fn straddle(first: vec4u, second: vec4u, offset: u32) -> vec4u {
    let by_two = (offset & 8u) != 0u;
    let front = select(first, vec4u(first.zw, second.xy), by_two);
    let back = select(second.xy, second.zw, by_two);
    let by_one = (offset & 4u) != 0u;
    let words = select(front, vec4u(front.yzw, back.x), by_one);
    let next = vec4u(words.yzw, select(back.x, back.y, by_one));
    // Two shifts, because one by 32 would do nothing.
    let bits = vec4u(offset % 4u * 8u);
    return (words >> bits) | ((next << vec4u(1u)) << (31u - bits));
}

fn run(thread: Thread) {
    let index = thread.index;
    let pixel_bytes = params.channels * ELEMENT;
    let bytes = params.height * params.width * pixel_bytes;
    let chunks = div_ceil(bytes, 16u);
    let pieces = div_ceil(chunks, params.piece);
    let image = index / pieces;
    if image >= params.images {
        return;
    }

    // A blank image has equal margins all round, and so stays where it is.
    let margins = vec4u(params.width, params.height, params.width, params.height) - bounds[image];
    let surplus = vec2i(margins.zw) - vec2i((margins.zw + margins.xy) / 2u);
    let shift = (surplus.y * i32(params.width) + surplus.x) * i32(pixel_bytes);

    let first = index % pieces * params.piece;
    var current = load(image, i32(first) + (shift >> 4u), i32(bytes));
    for (var chunk = first; chunk < min(first + params.piece, chunks); chunk++) {
        let next = load(image, i32(chunk) + (shift >> 4u) + 1, i32(bytes));
        centered[image * chunks + chunk] = straddle(current, next, u32(shift & 15));
        current = next;
    }
}
