// The product on a CPU, where a load costs as much as twenty multiplications and a broadcast less than one.
//
// The LANES threads of a subgroup share a tile. Each has ROW_BLOCKS blocks of rows to itself, and loads
// only its part of the right matrix. That takes STEP depths, where a tile has fewer quads than lanes.

fn run(thread: Thread) {
    let lane = thread.local % LANES;
    let tile = tile_at(thread.index / LANES);
    let first_row = tile.row + 4u * ROW_BLOCKS * lane;
    var rows: array<Rows, ROW_BLOCKS>;
    /* unroll */ for (var block = 0u; block < ROW_BLOCKS; block++) {
        rows[block] = find_rows(tile, first_row + 4u * block);
    }

    var sums: array<mat4x4f, SUMS>;
    for (var depth = tile.first_depth; depth < tile.end_depth; depth += STEP) {
        var right: array<mat4x4f, RIGHT_LOADS>;
        /* unroll */ for (var load = 0u; load < RIGHT_LOADS; load++) {
            let part = load * LANES + lane;
            right[load] = load_right(tile, tile.quad + part % TILE_QUADS, depth + part / TILE_QUADS);
        }
        /* unroll */ for (var step = 0u; step < STEP; step++) {
            var left: array<mat4x4f, ROW_BLOCKS>;
            /* unroll */ for (var block = 0u; block < ROW_BLOCKS; block++) {
                left[block] = load_left(tile, rows[block], depth + step);
            }
            /* unroll */ for (var quad = 0u; quad < TILE_QUADS; quad++) {
                const part = step * TILE_QUADS + quad;
                var columns: mat4x4f;
                /* unroll */ for (var line = 0u; line < FOUR; line++) {
                    columns[line] = from_lane(right[part / LANES][line], part % LANES);
                }
                /* unroll */ for (var block = 0u; block < ROW_BLOCKS; block++) {
                    sums[block * TILE_QUADS + quad] += columns * left[block];
                }
            }
        }
    }

    // The sums file past one copy of `store`. Unrolled it would compile slowly, and indexed run slowly.
    for (var index = 0u; index < SUMS; index++) {
        store(tile, first_row + index / TILE_QUADS * 4u, tile.quad + index % TILE_QUADS, sums[0]);
        /* unroll */ for (var moved = 0u; moved < SUMS; moved++) {
            sums[moved] = sums[min(moved + 1u, SUMS - 1u)];
        }
    }
}

