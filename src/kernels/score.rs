//! The fused softmax cross-entropy score.

use super::pivots::MergeParams;
use super::window::ELEMENT;
use super::{ClassGroups, Pivots, RowFormat, Window};
use crate::gpu::{Buffer, Gpu, Kernel, Recording, Switch, params, wgsl};
use crate::{Element, Result, Scale};

params! {
    pub(super) struct ScoreParams {
        first_row: u32,
        rows: u32,
        width: u32,
        stride: u32,
        span: u32,
        first_class: u32,
        end_class: u32,
        unit: f32,
        lowest: f32,
    }
}

pub(super) const SCORE: Kernel<ScoreParams> = Kernel::new(
    "score",
    wgsl!("lib/element", "lib/softmax", "lib/pieces", "score"),
    &[ELEMENT, Switch::flag("RAGGED"), Switch::flag("BOUNDED")],
);
pub(super) const SCORE_MERGE: Kernel<MergeParams> =
    Kernel::new("score_merge", wgsl!("lib/softmax", "lib/spans", "score_merge"), &[]);

/// The most chunks of a row that one tile covers. This bounds a thread's loops and its rounding error.
const SPAN: usize = 256;

/// Records ⟨softmax(x), μ⟩ for each row x of the window and its class's pivot μ, into `products` at the
/// row's index in the data set.
///
/// The cEntMax score is [`Pivots::log_partitions`] less this, so the smallest product ranks first.
/// The two are kept apart because their difference, as an f32, has too few digits to rank by.
pub fn score(
    recording: &mut Recording,
    window: &Window,
    groups: &ClassGroups,
    pivots: &Pivots,
    products: &Buffer<f32>,
) -> Result<()> {
    let Pivots { format, scale, .. } = *pivots;
    let data = window.checked_data(format)?;
    groups.check(window)?;
    let products = products.first(window.rows.end)?;
    let (first_row, rows) = (window.rows.start as u32, window.rows.len());
    let spans = format.chunks().div_ceil(SPAN);
    let partials = recording.gpu().buffer::<[f32; 3]>(if spans > 1 { rows * spans } else { 1 })?;
    let tiles = recording.gpu().profile().tiles();

    for block in &pivots.blocks {
        let params = ScoreParams {
            first_row,
            rows: rows as u32,
            width: format.shape.values() as u32,
            stride: window.stride_chunks(),
            span: format.chunks().div_ceil(spans) as u32,
            first_class: block.classes.start,
            end_class: block.classes.end,
            unit: (1.0 / scale.divisor) as f32,
            lowest: -scale.reach() as f32,
        };
        let row_bytes = format.stride() + 8 + if spans > 1 { 12 * spans } else { 4 };
        recording
            .dispatch(&SCORE, params)
            .choose(variant(format, scale))
            .read(&data)
            .read(&groups.labels)
            .read(&groups.members)
            .read(&block.pivots)
            .write(&partials)
            .write(&products)
            .moving(rows * row_bytes / pivots.blocks.len() + block.pivots.bytes() as usize)
            .threads(block.pieces(rows, tiles.score_rows as usize) * spans * tiles.score_lanes as usize)?;
    }
    if spans > 1 {
        recording
            .dispatch(&SCORE_MERGE, MergeParams { first_row, rows: rows as u32, spans: spans as u32 })
            .read(&partials)
            .read(&groups.members)
            .write(&products)
            .moving(rows * (12 * spans + 8))
            .threads(rows)?;
    }
    Ok(())
}

/// Compiles the kernel ahead of its use. Any error will come again then.
pub(crate) fn compile_score(gpu: &Gpu, format: RowFormat, scale: Scale) {
    let _ = SCORE.pipeline(gpu, &variant(format, scale));
}

fn variant(format: RowFormat, scale: Scale) -> [usize; 3] {
    let ragged = format.bytes() != format.stride();
    let bounded = format.element != Element::F32 && (1..=16).any(|bits| scale == Scale::pixels(bits));
    [format.element as usize, ragged.into(), bounded.into()]
}
