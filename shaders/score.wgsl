// The inner product ⟨softmax(x), μ⟩ of each row x of a window with its class's pivot μ, in one read.
//
// SCORE_LANES threads share a tile: one span of chunks of a piece of SCORE_ROWS rows, which all use
// each load of the pivot. A row of several spans leaves `partials`, [entry][span], for `score_merge`.
//
// RAGGED: a row ends within a chunk. BOUNDED: the values are pixels, scaled to 0..1, so no maximum
// need be subtracted.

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

@group(0) @binding(4) var<storage> pivots: array<Chunk>;
@group(0) @binding(5) var<storage, read_write> partials: array<Softmax>;
@group(0) @binding(6) var<storage, read_write> products: array<f32>;

alias Quads = array<vec4f, CHUNK_QUADS>;

// exp(x) for x in 0..1, times a constant that the softmax cancels.
fn bounded_exp(value: vec4f) -> vec4f {
    if CREW > 1u {
        return exp2(value * (params.unit * 1.442695041));
    }
    // A CPU has no instruction for it. This is the minimax quintic, within 7e-7 of the true ratio,
    // as the product of its factors: that has the fewest steps, and scales without a multiplication.
    let white = 1.0 / params.unit;
    let first = value - 0.73234015 * white;
    let second = value + 1.1768685 * white;
    let third = value + 1.7180684 * white;
    return (first * first + 9.6626203 * white * white) * (second * second + 2.8059761 * white * white) * third;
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

// A CPU waits for each cache miss of the main loop in turn, but overlaps those of a tight one. Returns
// a zero that the compiler cannot foresee, which keeps the loads alive.
fn prefetch(rows: array<u32, SCORE_ROWS>, first_chunk: u32, end_chunk: u32) -> f32 {
    const LINE_CHUNKS = 4u;
    var seen = 0u;
    for (var chunk = first_chunk; chunk < end_chunk; chunk += LINE_CHUNKS) {
        /* unroll */ for (var r = 0u; r < SCORE_ROWS; r++) {
            seen |= u32(data[rows[r] + chunk].x);
        }
    }
    return f32(seen & (params.span >> 16u));
}

fn run(thread: Thread) {
    let chunks = div_ceil(params.width, CHUNK_VALUES);
    let spans = div_ceil(chunks, params.span);
    let lane = thread.index % SCORE_LANES;
    let span = thread.index / SCORE_LANES % spans;
    let piece = piece_at(thread.index / SCORE_LANES / spans, SCORE_ROWS);
    let end_chunk = select(0u, min((span + 1u) * params.span, chunks), piece.start < piece.end);

    // A short piece repeats its last row, which keeps branches out of the loop.
    var rows: array<u32, SCORE_ROWS>;
    var sums: array<Softmax, SCORE_ROWS>;
    /* unroll */ for (var r = 0u; r < SCORE_ROWS; r++) {
        rows[r] = row_of(min(piece.start + r, max(piece.end, 1u) - 1u));
        sums[r] = Softmax(params.lowest, 0.0, 0.0);
    }
    if CREW == 1u {
        sums[0].total = prefetch(rows, span * params.span, end_chunk);
    }
    for (var chunk = span * params.span + lane; chunk < end_chunk; chunk += SCORE_LANES) {
        let first_quad = (piece.class_index * chunks + chunk) * CHUNK_QUADS;
        var pivot: Quads;
        for (var quad = 0u; quad < CHUNK_QUADS; quad++) {
            pivot[quad] = bitcast<vec4f>(words(pivots[first_quad + quad]));
        }
        /* unroll */ for (var r = 0u; r < SCORE_ROWS; r++) {
            let values = words(data[rows[r] + chunk]);
            sums[r] = combine(sums[r], chunk_softmax(values, pivot, chunk * CHUNK_VALUES));
        }
    }

    /* unroll */ for (var r = 0u; r < SCORE_ROWS; r++) {
        var sum = sums[r];
        for (var distance = 1u; distance < SCORE_LANES; distance *= 2u) {
            let other = team_swap(thread, vec3f(sum.peak, sum.total, sum.weighted), distance);
            sum = combine(sum, Softmax(other.x, other.y, other.z));
        }
        let entry = piece.start + r;
        if lane == 0u && entry < piece.end {
            if spans == 1u {
                products[members[entry]] = sum.weighted / sum.total;
            } else {
                partials[(entry - params.first_row) * spans + span] = sum;
            }
        }
    }
}
