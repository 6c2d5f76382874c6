//! Tiles and splits of the matrix product that convolution and dense layers share.

use super::sums::{MOST_PARTS, merge};
use crate::autodiff::program::Program;
use crate::autodiff::tensor::Sink;
use crate::gpu::{Profile, Switch, params, wgsl};

/// The threads of a workgroup on a GPU.
pub(super) const THREADS: u32 = 64;
/// The deepest split, well within Mesa's limit on loops.
pub(super) const LONGEST_RUN: usize = 2048;

/// The first switch of every product: the quads of columns in a tile.
pub(super) const TILE_QUADS: Switch = Switch { name: "TILE_QUADS", values: &["4u", "8u", "16u"] };

params! {
    pub(crate) struct ProductParams {
        rows: u32,
        quads: u32,
        depth: u32,
        run: u32,
        groups: u32,
        splits: u32,
        row_tiles: u32,
        column_tiles: u32,
    }
}

/// The part of the result that a subgroup of a CPU, or a workgroup of a GPU, sums.
#[derive(Clone, Copy)]
struct Tile {
    choice: usize,
    rows: usize,
    quads: usize,
    threads: usize,
    /// The depth that it takes at a time.
    step: usize,
}

impl Tile {
    fn new(profile: Profile, choice: usize) -> Self {
        let quads = 4 << choice;
        let (rows, threads, step) = match profile {
            Profile::Software { lanes: 1, .. } => (16, 1, 1),
            Profile::Software { lanes, .. } => {
                (4 * lanes as usize, lanes as usize, (lanes as usize).div_ceil(quads))
            }
            _ if quads == 16 => (64, THREADS as usize, 4),
            _ => (128, THREADS as usize, 2),
        };
        Self { choice, rows, quads, threads, step }
    }

    /// The blocks of 4 × 4 that each thread sums.
    fn sums(self) -> usize {
        self.rows / 4 * self.quads / self.threads
    }

    /// For each depth, in products of blocks: loading a block costs about as much as eight of those.
    fn cost(self, rows: usize, quads: usize) -> usize {
        let (blocks, tiles) = (self.rows / 4, rows.div_ceil(self.rows) * quads.div_ceil(self.quads));
        tiles * (blocks * self.quads + 8 * (blocks + self.quads))
    }
}

/// The core for a profile, and the constants of its tile.
pub(super) fn core(profile: Profile, choices: &[usize]) -> String {
    let tile @ Tile { rows, quads, threads, step, .. } = Tile::new(profile, choices[0]);
    let mut constants = vec![("TILE_ROWS", rows), ("STEP", step), ("SUMS", tile.sums())];
    let core = if let Profile::Software { .. } = profile {
        let loads = quads * step / threads;
        constants.extend([("LANES", threads), ("ROW_BLOCKS", rows / 4 / threads), ("RIGHT_LOADS", loads)]);
        wgsl!("lib/product", "lib/product_lanes")
    } else {
        constants.push(("COLUMN_BLOCKS", tile.sums() / 2));
        wgsl!("lib/product", "lib/product_shared")
    };
    constants.iter().map(|(name, value)| format!("const {name} = {value}u;\n")).collect::<String>() + core
}

/// How products with `quads` columns in each of their groups are cut up.
pub(super) struct Product {
    tile: Tile,
    quads: usize,
    groups: usize,
    splits: usize,
    run: usize,
}

impl Product {
    /// Splits the depth, which counts in fours, until the device has enough to do.
    pub fn new(program: &Program, [rows, quads, depth]: [usize; 3], groups: usize, may_split: bool) -> Self {
        // More sums than these would not stay in registers, or near them.
        let tiles = (0..TILE_QUADS.values.len()).map(|choice| Tile::new(program.profile, choice));
        let tile = tiles.filter(|tile| tile.sums() <= 16).min_by_key(|tile| tile.cost(rows, quads));
        let tile = tile.expect("the narrowest tile is small enough");

        // A CPU's runs are short enough for its cache.
        let (enough, shortest, longest) =
            if program.is_software() { (32, 64, 512) } else { (512, 32, LONGEST_RUN) };
        let tiles = rows.div_ceil(tile.rows) * quads.div_ceil(tile.quads) * groups;
        let splits = (enough / tiles).min(depth / shortest).max(depth.div_ceil(longest));
        let splits =
            if may_split { splits.min(MOST_PARTS).max(depth.div_ceil(LONGEST_RUN)).max(1) } else { 1 };
        let run = depth.div_ceil(splits).max(1).next_multiple_of(tile.step);
        Self { tile, quads, groups, splits: depth.div_ceil(run).max(1), run }
    }

    /// The choice for [`TILE_QUADS`].
    pub fn choice(&self) -> usize {
        self.tile.choice
    }

    /// The parameters and the threads of one dispatch.
    pub fn over(&self, rows: usize, depth: usize) -> (ProductParams, usize) {
        let (row_tiles, column_tiles) = (rows.div_ceil(self.tile.rows), self.quads.div_ceil(self.tile.quads));
        let params = ProductParams {
            rows: rows as u32,
            quads: self.quads as u32,
            depth: depth as u32,
            run: self.run.min(depth.next_multiple_of(self.tile.step)) as u32,
            groups: self.groups as u32,
            splits: self.splits as u32,
            row_tiles: row_tiles as u32,
            column_tiles: column_tiles as u32,
        };
        (params, row_tiles * column_tiles * self.groups * self.splits * self.tile.threads)
    }

    /// Lets `multiply` write to the sink or, with several splits, to partial sums that are then merged.
    pub fn write_to(&self, program: &mut Program, sink: Sink, multiply: impl FnOnce(&mut Program, Sink)) {
        if self.splits == 1 {
            return multiply(program, sink);
        }
        let parts = program.matrix(self.splits * sink.output.rows(), sink.output.quads());
        multiply(program, parts.into());
        merge(program, parts, sink);
    }
}
