// The product on a GPU. A workgroup passes STEP depths of both matrices through its memory at a time.
//
// Each thread loads one block of the left matrix, and at most one of the right, while the last ones are
// being multiplied. It sums 8 rows by COLUMN_BLOCKS quads, spread out so that neighbours read neighbours.

const ROW_BLOCKS = 2u;
const TILE_BLOCKS = TILE_ROWS / 4u;
const ROW_THREADS = TILE_BLOCKS / ROW_BLOCKS;
const COLUMN_THREADS = TILE_QUADS / COLUMN_BLOCKS;
const LINES = 4u * STEP;

// A line for each depth: of rows in fours, and of quads.
var<workgroup> left_lines: array<vec4f, LINES * TILE_BLOCKS>;
var<workgroup> right_lines: array<vec4f, LINES * TILE_QUADS>;

fn run(thread: Thread) {
    let tile = tile_at(thread.crew);
    // Neighbouring threads load neighbouring memory, which runs along the depth or along the rows.
    let by_depth = vec2u(thread.local / STEP, thread.local % STEP);
    let by_rows = vec2u(thread.local % TILE_BLOCKS, thread.local / TILE_BLOCKS);
    let left_part = select(by_rows, by_depth, LEFT_RUNS_DEEP);
    let right_part = select(vec2u(thread.local % TILE_QUADS, thread.local / TILE_QUADS), by_depth, RIGHT_RUNS_DEEP);
    let loads_right = thread.local < STEP * TILE_QUADS;
    let rows = find_rows(tile, tile.row + 4u * left_part.x);
    let own = vec2u(thread.local / COLUMN_THREADS, thread.local % COLUMN_THREADS);

    var sums: array<mat4x4f, SUMS>;
    var left = load_left(tile, rows, tile.first_depth + left_part.y);
    var right: mat4x4f;
    if loads_right {
        right = load_right(tile, tile.quad + right_part.x, tile.first_depth + right_part.y);
    }
    // The bound is the same for all workgroups, since FXC allows barriers only in such loops.
    for (var done = STEP; done <= params.product.run; done += STEP) {
        let turned = transpose(left);
        /* unroll */ for (var line = 0u; line < FOUR; line++) {
            left_lines[(4u * left_part.y + line) * TILE_BLOCKS + left_part.x] = turned[line];
            if loads_right {
                right_lines[(4u * right_part.y + line) * TILE_QUADS + right_part.x] = right[line];
            }
        }
        workgroupBarrier();
        left = load_left(tile, rows, tile.first_depth + done + left_part.y);
        if loads_right {
            right = load_right(tile, tile.quad + right_part.x, tile.first_depth + done + right_part.y);
        }
        for (var step = 0u; step < LINES; step += 4u) {
            /* unroll */ for (var line = 0u; line < FOUR; line++) {
                var columns: array<vec4f, COLUMN_BLOCKS>;
                /* unroll */ for (var quad = 0u; quad < COLUMN_BLOCKS; quad++) {
                    columns[quad] = right_lines[(step + line) * TILE_QUADS + quad * COLUMN_THREADS + own.y];
                }
                /* unroll */ for (var block = 0u; block < ROW_BLOCKS; block++) {
                    let factors = left_lines[(step + line) * TILE_BLOCKS + block * ROW_THREADS + own.x];
                    /* unroll */ for (var quad = 0u; quad < COLUMN_BLOCKS; quad++) {
                        const sum = block * COLUMN_BLOCKS + quad;
                        /* unroll */ for (var row = 0u; row < FOUR; row++) {
                            sums[sum][row] = fma(vec4f(factors[row]), columns[quad], sums[sum][row]);
                        }
                    }
                }
            }
        }
        workgroupBarrier();
    }

    /* unroll */ for (var sum = 0u; sum < SUMS; sum++) {
        let row = tile.row + 4u * (sum / COLUMN_BLOCKS * ROW_THREADS + own.x);
        store(tile, row, tile.quad + sum % COLUMN_BLOCKS * COLUMN_THREADS + own.y, sums[sum]);
    }
}

