// Partial sums down the rows of each channel. One thread does one quad of one piece, and writes by KIND:
//   TOTALS    Σ a, for the gradient of a bias
//   MOMENTS   Σ d and Σ d², where d is a less the first row of `center`, so that no digits cancel later
//   PRODUCTS  Σ a and Σ a · d, where d is b less that row

const TOTALS = 0u;
const MOMENTS = 1u;
const PRODUCTS = 2u;

struct Params {
    a: View,
    b: View,
    center: View,
    sums: View,
    run: u32,
}

@group(0) @binding(1) var<storage> all_a: array<Chunk>;
@group(0) @binding(2) var<storage> all_b: array<Chunk>;
@group(0) @binding(3) var<storage> centers: array<Chunk>;
@group(0) @binding(4) var<storage, read_write> sums: array<Chunk>;

fn run(thread: Thread) {
    let share = share_of(thread, params.a.rows, params.a.quads, params.run);
    if share.first >= share.end {
        return;
    }
    let center = floats(centers[place(params.center, 0u, share.quad)]);
    var first = vec4f();
    var second = vec4f();
    for (var row = share.first; row < share.end; row += share.step) {
        let a = floats(all_a[place(params.a, row, share.quad)]);
        if KIND == MOMENTS {
            first += a - center;
            second = fma(a - center, a - center, second);
        } else {
            first += a;
        }
        if KIND == PRODUCTS {
            second = fma(a, floats(all_b[place(params.b, row, share.quad)]) - center, second);
        }
    }
    sums[place(params.sums, share.piece, share.quad)] = from_floats(first);
    if KIND != TOTALS {
        sums[place(params.sums, share.piece, params.a.quads + share.quad)] = from_floats(second);
    }
}
