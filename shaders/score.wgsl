// The inner product ⟨softmax(x), μ⟩ of each row x of a window with its class's pivot μ, in one read.
//
// `labels` and `members` list the window's rows grouped by class. SCORE_LANES threads share a tile:
// SCORE_ROWS neighbours in that list, which use each load of the pivot, over one span of chunks.
// A row of several spans leaves `partials`, [entry][span], for `score_merge`.
//
// RAGGED: a row ends within a chunk. BOUNDED: every x is in 0..1, so no maximum need be subtracted.

struct Params {
    first_row: u32,
    rows: u32,
    width: u32,
    // Both in chunks.
    stride: u32,
    span: u32,
    // The classes that `pivots` covers.
    first_class: u32,
    end_class: u32,
    // Turns a stored value into x.
    unit: f32,
    // No x is below this.
    lowest: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> data: array<vec4u>;
@group(0) @binding(2) var<storage> labels: array<u32>;
@group(0) @binding(3) var<storage> members: array<u32>;
@group(0) @binding(4) var<storage> pivots: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> partials: array<Softmax>;
@group(0) @binding(6) var<storage, read_write> products: array<f32>;

alias Quads = array<vec4f, CHUNK_QUADS>;

// exp(x) for x in 0..1, times a constant that the softmax cancels.
fn bounded_exp(value: vec4f) -> vec4f {
    if CREW > 1u {
        return exp2(value * (params.unit * 1.442695041));
    }
    // A CPU has no instruction for it. This is the minimax quintic, within 7e-7 of the true ratio.
    let x = value * params.unit;
    return ((((x + 2.607125) * x + 12.469926) * x + 36.667065) * x + 73.44073) * x + 73.43664;
}

fn chunk_softmax(chunk: vec4u, pivot: Quads, first_column: u32) -> Softmax {
    var values: Quads;
    var peak = params.lowest;
    for (var quad = 0u; quad < CHUNK_QUADS; quad++) {
        values[quad] = decode_quad(chunk, quad);
        if !BOUNDED {
            let inside = within_row(first_column + 4u * quad, params.width) | vec4(!RAGGED);
            values[quad] = select(vec4f(params.lowest), values[quad] * params.unit, inside);
            peak = max(peak, max4(values[quad]));
        }
    }
    var total = vec4f();
    var weighted = vec4f();
    for (var quad = 0u; quad < CHUNK_QUADS; quad++) {
        var weights = select(exp(values[quad] - peak), bounded_exp(values[quad]), BOUNDED);
        if RAGGED {
            weights = select(vec4f(), weights, within_row(first_column + 4u * quad, params.width));
        }
        total = select(total + weights, weights, quad == 0u);
        weighted = select(weighted + weights * pivot[quad], weights * pivot[quad], quad == 0u);
    }
    return Softmax(peak, sum4(total), sum4(weighted));
}

fn combine(a: Softmax, b: Softmax) -> Softmax {
    if BOUNDED {
        return Softmax(a.peak, a.total + b.total, a.weighted + b.weighted);
    }
    return merge(a, b);
}

// The tile's lowest label from `least` on.
fn next_label(tile_labels: array<u32, SCORE_ROWS>, least: u32) -> u32 {
    var next = 0xffffffffu;
    for (var r = 0u; r < SCORE_ROWS; r++) {
        next = select(next, min(next, tile_labels[r]), tile_labels[r] >= least);
    }
    return next;
}

@compute @workgroup_size(WORKGROUP)
fn main(invocation: Invocation) {
    let thread = enter(invocation);
    let chunks = div_ceil(params.width, CHUNK_VALUES);
    let spans = div_ceil(chunks, params.span);
    let lane = thread.index % SCORE_LANES;
    let span = thread.index / SCORE_LANES % spans;
    let first_entry = thread.index / SCORE_LANES / spans * SCORE_ROWS;
    let end_chunk = min((span + 1u) * params.span, chunks);

    var tile_labels: array<u32, SCORE_ROWS>;
    var tile_rows: array<u32, SCORE_ROWS>;
    var results: array<Softmax, SCORE_ROWS>;
    for (var r = 0u; r < SCORE_ROWS; r++) {
        let entry = params.first_row + min(first_entry + r, params.rows - 1u);
        tile_labels[r] = select(0xffffffffu, labels[entry], first_entry + r < params.rows);
        tile_rows[r] = members[entry] - params.first_row;
        results[r] = Softmax(params.lowest, 0.0, 0.0);
    }

    // The rare tile that straddles classes is read once for each.
    var label = next_label(tile_labels, params.first_class);
    while label < params.end_class {
        var sums: array<Softmax, SCORE_ROWS>;
        for (var r = 0u; r < SCORE_ROWS; r++) {
            sums[r] = Softmax(params.lowest, 0.0, 0.0);
        }
        for (var chunk = span * params.span + lane; chunk < end_chunk; chunk += SCORE_LANES) {
            var pivot: Quads;
            for (var quad = 0u; quad < CHUNK_QUADS; quad++) {
                pivot[quad] = pivots[((label - params.first_class) * chunks + chunk) * CHUNK_QUADS + quad];
            }
            for (var r = 0u; r < SCORE_ROWS; r++) {
                let values = data[tile_rows[r] * params.stride + chunk];
                sums[r] = combine(sums[r], chunk_softmax(values, pivot, chunk * CHUNK_VALUES));
            }
        }
        for (var r = 0u; r < SCORE_ROWS; r++) {
            if tile_labels[r] == label {
                results[r] = sums[r];
            }
        }
        label = next_label(tile_labels, label + 1u);
    }

    for (var r = 0u; r < SCORE_ROWS; r++) {
        var result = results[r];
        for (var distance = 1u; distance < SCORE_LANES; distance *= 2u) {
            let other = team_swap(thread, vec3f(result.peak, result.total, result.weighted), distance);
            result = combine(result, Softmax(other.x, other.y, other.z));
        }
        if lane == 0u && tile_labels[r] >= params.first_class && tile_labels[r] < params.end_class {
            if spans == 1u {
                products[params.first_row + tile_rows[r]] = result.weighted / result.total;
            } else {
                partials[(first_entry + r) * spans + span] = result;
            }
        }
    }
}
