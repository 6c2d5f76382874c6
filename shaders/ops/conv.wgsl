// A convolution or, TRANSPOSED, the gradient of its input, as a product of pixels by channels.
//
// The weights have a row for each tap and input channel of a group, and a column for each output channel.
// With a stride, the gradient takes a dispatch for each phase of the pixels, over the taps that reach it.
// With pooling, each block of four rows is one window of 2 × 2, so only its result is ever stored.

struct Params {
    sink: Sink,
    source: View,
    weights: View,
    product: Product,
    window: Window,
    // Of the source, in each group.
    source_quads: u32,
    pooling: u32,
    // The side of the whole kernel, and the first of its taps in this phase.
    kernel: u32,
    first_tap: u32,
    // The output's size, and which of its pixels this phase has.
    output_width: u32,
    output_height: u32,
    phase_x: u32,
    phase_y: u32,
    phases: u32,
    output_rows: u32,
}

@group(0) @binding(6) var<storage, read_write> winners: array<u32>;

const LEFT_RUNS_DEEP = true;
const RIGHT_RUNS_DEEP = TRANSPOSED;

struct Rows {
    x: vec4u,
    y: vec4u,
    source_row: vec4u,
}

fn pixel_at(row: u32) -> vec3u {
    let size = vec2u(params.window.width, params.window.height);
    if TRANSPOSED || params.pooling == 0u {
        return pixel_of(row, size);
    }
    return pixel_of(row / 4u, size) * vec3u(2u, 2u, 1u) + vec3u(row % 2u, row / 2u % 2u, 0u);
}

fn find_rows(tile: Tile, row: u32) -> Rows {
    // Rows past the end repeat the last, and are not stored.
    let wanted = min(row + ZERO_TO_THREE, vec4u(params.product.rows - 1u));
    var rows = Rows(vec4u(), vec4u(), wanted);
    if !POINTWISE {
        /* unroll */ for (var i = 0u; i < FOUR; i++) {
            let corner = corner_of(pixel_at(wanted[i]));
            rows.x[i] = corner.x;
            rows.y[i] = corner.y;
            rows.source_row[i] = source_row(corner);
        }
    }
    return rows;
}

fn load_left(tile: Tile, rows: Rows, depth: u32) -> mat4x4f {
    let tap = tap_of(depth, params.source_quads);
    let shift = select(tap.xy, vec2u() - tap.xy, TRANSPOSED);
    let quad = tile.group * params.source_quads + tap.z;
    var block: mat4x4f;
    /* unroll */ for (var i = 0u; i < FOUR; i++) {
        let is_there = POINTWISE || is_inside(vec3u(rows.x[i] + shift.x, rows.y[i] + shift.y, 0u));
        let row = rows.source_row[i] + shift.y * params.window.source_width + shift.x;
        block[i] = load_source(row, quad, is_there && depth < tile.end_depth);
    }
    return block;
}

fn load_right(tile: Tile, wanted_quad: u32, wanted_depth: u32) -> mat4x4f {
    // Any weight will do beyond the ends, where the left matrix is zero or nothing is stored.
    let quad = min(wanted_quad, params.product.quads - 1u);
    let depth = select(0u, wanted_depth, wanted_depth < tile.end_depth);
    var first = place(params.weights, 4u * depth, tile.group * params.product.quads + quad);
    if TRANSPOSED {
        let tap = tap_of(depth, params.source_quads);
        let index = params.first_tap + (tap.y * params.kernel + tap.x) * params.phases;
        let row = 4u * (index * params.product.quads + quad);
        first = place(params.weights, row, tile.group * params.source_quads + tap.z);
    }
    var block: mat4x4f;
    /* unroll */ for (var i = 0u; i < FOUR; i++) {
        block[i] = floats(parameters[first + i * params.weights.stride]);
    }
    if TRANSPOSED {
        return transpose(block);
    }
    return block;
}

fn output_row(row: u32) -> u32 {
    if !TRANSPOSED || POINTWISE {
        return select(row / 4u, row, params.pooling == 0u);
    }
    let pixel = pixel_at(row) * vec3u(params.phases, params.phases, 1u) + vec3u(params.phase_x, params.phase_y, 0u);
    return row_of(pixel, vec2u(params.output_width, params.output_height));
}

fn store(tile: Tile, row: u32, quad: u32, block: mat4x4f) {
    if row >= params.product.rows || quad >= params.product.quads {
        return;
    }
    let outlet = open_outlet(tile.group * params.product.quads + quad);
    var results = block;
    var end = params.product.rows;
    if !TRANSPOSED && params.pooling != 0u {
        end = row + 1u;
        results[0] = block * vec4f(0.25);
        if params.pooling == MAX_POOL {
            let best = best_of_four(block);
            results[0] = best.value;
            winners[row / 4u * params.sink.output.quads + outlet.quad] = pack_bytes(best.place);
        }
    }
    /* unroll */ for (var i = 0u; i < FOUR; i++) {
        if row + i < end {
            emit(outlet, tile.split * params.output_rows + output_row(row + i), results[i]);
        }
    }
}
