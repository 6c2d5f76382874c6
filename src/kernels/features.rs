//! A histogram for each feature of a data set, and each sample's surprisal under them.

use std::ops::Range;

use super::{Images, RowFormat, Window};
use crate::error::ensure;
use crate::gpu::{Buffer, Gpu, Kernel, Recording, params, wgsl};
use crate::{Levels, Result};

params! {
    pub(super) struct FeatureParams {
        first_row: u32,
        end_row: u32,
        first_sample: u32,
        stride: u32,
        first_word: u32,
        features: u32,
        span: u32,
    }
}

params! {
    pub(super) struct BitsParams { entries: u32, samples: u32 }
}

pub(super) const FEATURE_COUNTS: Kernel<FeatureParams> =
    Kernel::new("feature_counts", wgsl!("lib/bytes", "lib/features", "feature_counts"), &[]);
pub(super) const FEATURE_BITS: Kernel<BitsParams> = Kernel::new("feature_bits", wgsl!("feature_bits"), &[]);
pub(super) const SURPRISAL: Kernel<FeatureParams> =
    Kernel::new("surprisal", wgsl!("lib/bytes", "lib/totals", "lib/features", "surprisal"), &[]);

/// The most features that can have histograms. Each takes 1 KiB on the device.
pub const MAX_FEATURES: usize = 1 << 20;

/// Each sample's surprisal, −Σₖ log₂ pₖ(xₖ), where pₖ is the share of all samples that have its grey level
/// in feature k.
///
/// Record [`clear`](Self::clear), [`count`](Self::count) for each window, [`finish_counts`](Self::finish_counts),
/// and then [`add`](Self::add) for each window. The result does not depend on how the rows were cut.
#[derive(Clone, Debug)]
pub struct Surprisal {
    format: RowFormat,
    levels: Levels,
    /// Runs of features whose tables each fit a binding.
    blocks: Vec<(Range<usize>, Buffer<[u32; 256]>)>,
    totals: Buffer<u64>,
}

impl Surprisal {
    /// The steps of [`totals`](Self::totals) in a bit.
    pub const BIT_STEPS: f64 = (1 << 24) as f64;

    /// Allocates the histograms, and the results of so many `samples`.
    pub fn new(gpu: &Gpu, format: RowFormat, levels: Levels, samples: usize) -> Result<Self> {
        let features = format.shape.values();
        ensure!(
            features <= MAX_FEATURES,
            "surprisal takes samples of up to {MAX_FEATURES} values, and these are {}; give a smaller --size",
            format.shape
        );
        let block_features = (gpu.binding_limit() / size_of::<[[u32; 256]; 4]>()).max(1) * 4;
        let block = |first: usize| {
            let own = first..features.min(first + block_features);
            Ok((own.clone(), gpu.buffer(own.len().next_multiple_of(4))?))
        };
        let blocks = (0..features).step_by(block_features).map(block).collect::<Result<_>>()?;
        Ok(Self { format, levels, blocks, totals: gpu.buffer(samples)? })
    }

    /// Records a fresh start.
    pub fn clear(&self, recording: &mut Recording) {
        self.blocks.iter().for_each(|(_, table)| recording.clear(&table.cast()));
        recording.clear(&self.totals.cast());
    }

    /// Records the adding of a window's rows to the histograms.
    pub fn count(&self, recording: &mut Recording, window: &Window) -> Result<()> {
        // Alone, a thread needs no atomics, so it takes all the rows that its loop may.
        let is_alone = recording.gpu().profile().tiles().crew == 1;
        let (span, dispatch_rows) = if is_alone { (1 << 15, 1 << 15) } else { (32, usize::MAX) };
        let levels = self.to_levels(recording, window)?;
        for first in (0..window.rows.len()).step_by(dispatch_rows) {
            let rows = first..window.rows.len().min(first.saturating_add(dispatch_rows));
            for (features, table) in &self.blocks {
                recording
                    .dispatch(&FEATURE_COUNTS, self.params(window, &rows, features, span))
                    .read(&levels)
                    .write(table)
                    .moving(rows.len() * features.len() + table.bytes() as usize)
                    .threads(features.len().div_ceil(4) * rows.len().div_ceil(span))?;
            }
        }
        Ok(())
    }

    /// Records the step from counts to their surprisals.
    pub fn finish_counts(&self, recording: &mut Recording) -> Result<()> {
        self.blocks.iter().try_for_each(|(_, table)| {
            let entries = 256 * table.len();
            let params = BitsParams { entries: entries as u32, samples: self.totals.len() as u32 };
            recording.dispatch(&FEATURE_BITS, params).write(table).threads(entries)
        })
    }

    /// Records the surprisal of each of a window's rows.
    pub fn add(&self, recording: &mut Recording, window: &Window) -> Result<()> {
        const SPAN_WORDS: usize = 32;
        let (levels, rows) = (self.to_levels(recording, window)?, 0..window.rows.len());
        self.blocks.iter().try_for_each(|(features, table)| {
            recording
                .dispatch(&SURPRISAL, self.params(window, &rows, features, SPAN_WORDS))
                .read(&levels)
                .read(table)
                .write(&self.totals)
                .moving(rows.len() * (features.len() + 8) + table.bytes() as usize)
                .threads(rows.len() * features.len().div_ceil(4 * SPAN_WORDS))
        })
    }

    /// For each sample, in [steps](Self::BIT_STEPS).
    pub fn totals(&self) -> &Buffer<u64> {
        &self.totals
    }

    fn to_levels(&self, recording: &mut Recording, window: &Window) -> Result<Buffer<u8>> {
        self.totals.first(window.rows.end)?;
        Images::of_window(window, self.format, self.levels)?.to_levels(recording)
    }

    fn params(
        &self,
        window: &Window,
        rows: &Range<usize>,
        features: &Range<usize>,
        span: usize,
    ) -> FeatureParams {
        FeatureParams {
            first_row: rows.start as u32,
            end_row: rows.end as u32,
            first_sample: window.rows.start as u32,
            stride: (window.stride / self.format.element.bytes() / 4) as u32,
            first_word: (features.start / 4) as u32,
            features: features.len() as u32,
            span: span as u32,
        }
    }
}
