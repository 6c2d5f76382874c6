// The gradient of a convolution's weights, as a product whose depth is the pixels of the batch.

struct Params {
    sink: Sink,
    source: View,
    gradient: View,
    product: Product,
    window: Window,
    // Of the source, in each group.
    source_quads: u32,
    // Groups too narrow for whole quads are computed as one, whose weights between them must stay zero.
    group_inputs: u32,
    group_outputs: u32,
}

@group(0) @binding(6) var<storage> gradients: array<Chunk>;

const LEFT_RUNS_DEEP = false;
const RIGHT_RUNS_DEEP = false;

// A tap's x and y, and a quad of its group.
alias Rows = vec3u;

fn find_rows(tile: Tile, row: u32) -> Rows {
    return tap_of(min(row, params.product.rows - 1u) / 4u, params.source_quads);
}

fn load_left(tile: Tile, tap: Rows, depth: u32) -> mat4x4f {
    let size = vec2u(params.window.width, params.window.height);
    var pixel = pixel_of(4u * depth, size);
    var block: mat4x4f;
    /* unroll */ for (var i = 0u; i < FOUR; i++) {
        let tapped = corner_of(pixel) + vec3u(tap.xy, 0u);
        let row = select(source_row(tapped), 4u * depth + i, POINTWISE);
        let is_there = (POINTWISE || is_inside(tapped)) && 4u * depth + i < params.gradient.rows;
        block[i] = load_source(row, tile.group * params.source_quads + tap.z, is_there && depth < tile.end_depth);

        // Stepping to the next pixel costs less than dividing again.
        pixel = select(pixel + vec3u(1u, 0u, 0u), vec3u(0u, pixel.y + 1u, pixel.z), pixel.x + 1u == size.x);
        pixel = select(pixel, vec3u(0u, 0u, pixel.z + 1u), pixel.y == size.y);
    }
    return transpose(block);
}

fn load_right(tile: Tile, quad: u32, depth: u32) -> mat4x4f {
    // Any gradient will do beyond the ends, where the left matrix is zero or nothing is stored.
    let column = tile.group * params.product.quads + min(quad, params.product.quads - 1u);
    var block: mat4x4f;
    /* unroll */ for (var i = 0u; i < FOUR; i++) {
        block[i] = floats(gradients[place(params.gradient, min(4u * depth + i, params.gradient.rows - 1u), column)]);
    }
    return block;
}

fn store(tile: Tile, row: u32, quad: u32, block: mat4x4f) {
    if row >= params.product.rows || quad >= params.product.quads {
        return;
    }
    let outlet = open_outlet(tile.group * params.product.quads + quad);
    let first_input = 4u * find_rows(tile, row).z;
    /* unroll */ for (var i = 0u; i < FOUR; i++) {
        let first_output = divide(first_input + i, params.group_inputs).quotient * params.group_outputs;
        let is_weight = 4u * quad + ZERO_TO_THREE - first_output < vec4u(params.group_outputs);
        emit(outlet, tile.split * params.product.rows + row + i, select(vec4f(), block[i], is_weight));
    }
}
