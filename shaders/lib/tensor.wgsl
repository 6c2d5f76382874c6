// A tensor is a matrix with a row for each pixel of each sample, and its channels in quads of four.
// Channels that only fill up the last quad hold zeros.

// Where a tensor lies in its buffer, in quads.
struct View {
    offset: u32,
    stride: u32,
    rows: u32,
    quads: u32,
}

fn place(view: View, row: u32, quad: u32) -> u32 {
    return view.offset + row * view.stride + quad;
}

fn floats(chunk: Chunk) -> vec4f {
    return bitcast<vec4f>(words(chunk));
}

fn from_floats(values: vec4f) -> Chunk {
    return from_words(bitcast<vec4u>(values));
}

const FOUR = 4u;
const ZERO_TO_THREE = vec4u(0u, 1u, 2u, 3u);

struct Division {
    quotient: u32,
    remainder: u32,
}

// No device divides integers quickly. This is exact for quotients below 2²².
fn divide(dividend: u32, divisor: u32) -> Division {
    let guess = i32(f32(i32(dividend)) * (1.0 / f32(i32(divisor))));
    let left = i32(dividend) - guess * i32(divisor);
    let quotient = u32(guess + i32(left >= i32(divisor)) - i32(left < 0));
    return Division(quotient, dividend - quotient * divisor);
}

// The x, y and sample of a row.
fn pixel_of(row: u32, size: vec2u) -> vec3u {
    let sample = divide(row, size.x * size.y);
    let line = divide(sample.remainder, size.x);
    return vec3u(line.remainder, line.quotient, sample.quotient);
}

fn row_of(pixel: vec3u, size: vec2u) -> u32 {
    return (pixel.z * size.y + pixel.y) * size.x + pixel.x;
}

// The rows that one thread takes of one quad.
struct Share {
    quad: u32,
    piece: u32,
    first: u32,
    end: u32,
    step: u32,
}

// Up to `run` rows: consecutive ones on a CPU, and on a GPU interleaved, so that loads coalesce.
fn share_of(thread: Thread, rows: u32, quads: u32, run: u32) -> Share {
    let piece = thread.index / quads;
    let quad = thread.index - piece * quads;
    let pieces = div_ceil(rows, run);
    let end = select(0u, rows, piece < pieces);
    if CREW == 1u {
        return Share(quad, piece, piece * run, min(end, piece * run + run), 1u);
    }
    return Share(quad, piece, piece, end, pieces);
}

