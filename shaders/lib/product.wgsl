// The matrix product behind convolution and dense layers, forward and backward, in blocks of 4 × 4.
//
// A core, `product_shared` or `product_lanes`, supplies `run`. The kernel supplies the matrices:
//   find_rows(tile, row) -> Rows             what stays the same for four rows along the depth
//   load_left(tile, rows, depth) -> mat4x4f  four depths of each of those rows
//   load_right(tile, quad, depth) -> mat4x4f a quad of columns at each of four depths
//   store(tile, row, quad, block)            a quad of columns of each of four rows
// Depths count in fours. Loads give zeros, and `store` does nothing, beyond the ends.

struct Product {
    rows: u32,
    // Of the result's columns, in each group.
    quads: u32,
    depth: u32,
    // The depth of a split. Each split's sums go to rows of their own, and `merge` adds them up.
    run: u32,
    groups: u32,
    splits: u32,
    row_tiles: u32,
    column_tiles: u32,
}

struct Tile {
    row: u32,
    quad: u32,
    group: u32,
    split: u32,
    first_depth: u32,
    end_depth: u32,
}

// Tiles that read the same data are neighbours. One past the last has no rows and no depth.
fn tile_at(index: u32) -> Tile {
    let product = params.product;
    let line = index / product.column_tiles;
    let band = line / product.groups;
    let split = band / product.row_tiles;
    let row = select(product.rows, (band - split * product.row_tiles) * TILE_ROWS, split < product.splits);
    let quad = (index - line * product.column_tiles) * TILE_QUADS;
    let first = split * product.run;
    return Tile(row, quad, line - band * product.groups, split, first, min(first + product.run, product.depth));
}

