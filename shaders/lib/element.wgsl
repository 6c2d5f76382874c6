// Rows are read in chunks of 16 bytes: 16, 8 or 4 values, by the switch ELEMENT. A quad is 4 values.

const U8 = 1u;
const U16 = 2u;
const F32 = 4u;
const CHUNK_VALUES = 16u / ELEMENT;
const CHUNK_QUADS = CHUNK_VALUES / 4u;
const MOST_QUADS = 4u;

fn to_float(pixels: vec4u) -> vec4f {
    if CREW == 1u {
        // Going through i32 spares a CPU its slow unsigned conversion.
        return vec4f(vec4i(pixels));
    }
    // Many GPUs convert on the slow unit that exp needs too. These bits are the float 2²³ + pixel.
    return bitcast<vec4f>(pixels | vec4u(0x4b000000u)) - 8388608.0;
}

fn decode_quad(chunk: vec4u, quad: u32) -> vec4f {
    if ELEMENT == U8 {
        return to_float((vec4u(chunk[quad]) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(0xffu));
    }
    if ELEMENT == U16 {
        let pairs = select(chunk.xxyy, chunk.zzww, quad == 1u);
        return to_float((pairs >> vec4u(0u, 16u, 0u, 16u)) & vec4u(0xffffu));
    }
    return bitcast<vec4f>(chunk);
}

// Which values of a quad lie within a row of `width` values. The padding after them may hold anything.
fn within_row(first_column: u32, width: u32) -> vec4<bool> {
    return first_column + vec4u(0u, 1u, 2u, 3u) < vec4u(width);
}

