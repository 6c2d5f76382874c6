//! Class pivots: the mean of each class's rows, from sums that are exact and merge in any order.

use std::ops::Range;

use super::window::ELEMENT;
use super::{ClassGroups, RowFormat, Window};
use crate::gpu::{Buffer, Gpu, Kernel, Recording, params, wgsl};
use crate::{Element, Result, Scale};

params! {
    pub(super) struct SumParams {
        first_row: u32,
        rows: u32,
        stride: u32,
        chunks: u32,
        first_class: u32,
        end_class: u32,
        piece_rows: u32,
        to_fixed: f32,
    }
}

params! {
    pub(super) struct PivotParams {
        first_class: u32,
        classes: u32,
        width: u32,
        span: u32,
        unit: f32,
        lowest: f32,
    }
}

params! {
    pub(super) struct MergeParams {
        first_row: u32,
        rows: u32,
        spans: u32,
    }
}

pub(super) const CLASS_SUMS: Kernel<SumParams> =
    Kernel::new("class_sums", wgsl!("lib/element", "lib/sums", "lib/pieces", "class_sums"), &[ELEMENT]);
pub(super) const CLASS_PIVOTS: Kernel<PivotParams> =
    Kernel::new("class_pivots", wgsl!("lib/element", "lib/sums", "lib/softmax", "class_pivots"), &[ELEMENT]);
pub(super) const LOG_PARTITIONS: Kernel<MergeParams> =
    Kernel::new("log_partitions", wgsl!("lib/softmax", "lib/spans", "log_partitions"), &[]);

/// Rows that one thread sums: the most that `class_sums.wgsl` has room for.
const PIECE_ROWS: usize = 256;

/// The pivot of each class. [`clear`](Self::clear) it, [`add`](Self::add) every window, then
/// [`finish`](Self::finish) it.
#[derive(Clone, Debug)]
pub struct Pivots {
    pub(super) format: RowFormat,
    pub(super) scale: Scale,
    pub(super) blocks: Vec<ClassBlock>,
    class_counts: Buffer<u32>,
    log_partitions: Buffer<f32>,
}

/// As many classes as fit one binding.
#[derive(Clone, Debug)]
pub(super) struct ClassBlock {
    pub classes: Range<u32>,
    pub pivots: Buffer<f32>,
    sums: Buffer<u64>,
}

impl ClassBlock {
    /// How many pieces `lib/pieces.wgsl` cuts a window into.
    pub fn pieces(&self, rows: usize, piece_rows: usize) -> usize {
        if rows == 0 { 0 } else { rows.div_ceil(piece_rows) + self.classes.len() }
    }
}

impl Pivots {
    /// Allocates the pivots of classes with these numbers of rows.
    pub fn new(gpu: &Gpu, format: RowFormat, scale: Scale, class_counts: &[u32]) -> Result<Self> {
        format.shape.check()?;
        scale.check()?;
        let columns = format.chunks() * format.chunk_values();
        let slots = if format.element == Element::F32 { 2 * columns } else { columns };
        let block_classes = (gpu.binding_limit() / (slots * size_of::<u64>())).max(1);
        let block = |first: usize| {
            let count = block_classes.min(class_counts.len() - first);
            Ok(ClassBlock {
                classes: first as u32..(first + count) as u32,
                pivots: gpu.buffer(count * columns)?,
                sums: gpu.buffer(count * slots)?,
            })
        };
        Ok(Self {
            format,
            scale,
            blocks: (0..class_counts.len()).step_by(block_classes).map(block).collect::<Result<_>>()?,
            class_counts: gpu.upload(class_counts)?,
            log_partitions: gpu.buffer(class_counts.len())?,
        })
    }

    /// Records the start of new sums.
    pub fn clear(&self, recording: &mut Recording) {
        for block in &self.blocks {
            recording.clear(&block.sums.cast());
        }
    }

    /// Records the adding of a window's rows to their classes.
    pub fn add(&self, recording: &mut Recording, window: &Window, groups: &ClassGroups) -> Result<()> {
        let data = window.checked_data(self.format)?;
        groups.check(window)?;
        let (rows, chunks) = (window.rows.len(), self.format.chunks());
        let threads_per_piece = chunks.div_ceil(recording.gpu().profile().tiles().sum_chunks as usize);
        for block in &self.blocks {
            let params = SumParams {
                first_row: window.rows.start as u32,
                rows: rows as u32,
                stride: window.stride_chunks(),
                chunks: chunks as u32,
                first_class: block.classes.start,
                end_class: block.classes.end,
                piece_rows: PIECE_ROWS as u32,
                to_fixed: self.steps_per_unit() as f32,
            };
            recording
                .dispatch(&CLASS_SUMS, params)
                .choose([self.format.element as usize])
                .read(&data)
                .read(&groups.labels)
                .read(&groups.members)
                .write(&block.sums)
                .moving(rows * (self.format.stride() + 4) / self.blocks.len() + block.sums.bytes() as usize)
                .threads(block.pieces(rows, PIECE_ROWS) * threads_per_piece)?;
        }
        Ok(())
    }

    /// Records the division of the sums by the class counts.
    pub fn finish(&self, recording: &mut Recording) -> Result<()> {
        // Short spans keep many threads busy. One thread merges them, so there must not be too many.
        let quads = self.format.chunks() * self.format.chunk_values() / 4;
        let span = quads.div_ceil(1 << 14).max(8);
        let spans = quads.div_ceil(span);
        for block in &self.blocks {
            let (first_class, classes) = (block.classes.start, block.classes.len());
            let partials = recording.gpu().buffer::<[f32; 3]>(classes * spans)?;
            let params = PivotParams {
                first_class,
                classes: classes as u32,
                width: self.format.shape.values() as u32,
                span: span as u32,
                unit: (1.0 / (self.steps_per_unit() * self.scale.divisor)) as f32,
                lowest: -self.scale.reach() as f32,
            };
            recording
                .dispatch(&CLASS_PIVOTS, params)
                .choose([self.format.element as usize])
                .read(&block.sums)
                .read(&self.class_counts)
                .write(&block.pivots)
                .write(&partials)
                .threads(partials.len())?;
            recording
                .dispatch(
                    &LOG_PARTITIONS,
                    MergeParams { first_row: first_class, rows: classes as u32, spans: spans as u32 },
                )
                .read(&partials)
                .write(&self.log_partitions)
                .threads(classes)?;
        }
        Ok(())
    }

    /// logsumexp(μ) of each class. A sample's score is this less its inner product.
    pub fn log_partitions(&self) -> &Buffer<f32> {
        &self.log_partitions
    }

    /// Waits for the device, and returns the pivots one after the other.
    pub fn download(&self, gpu: &Gpu) -> Result<Vec<f32>> {
        let mut pivots = Vec::new();
        for block in &self.blocks {
            let padded = gpu.download(&block.pivots)?;
            let rows = padded.chunks_exact(padded.len() / block.classes.len());
            pivots.extend(rows.flat_map(|row| &row[..self.format.shape.values()]));
        }
        Ok(pivots)
    }

    /// The fixed point of the sums. For floats it is a power of two, so scaling by it is exact.
    fn steps_per_unit(&self) -> f64 {
        match self.format.element {
            Element::U8 | Element::U16 => 1.0,
            Element::F32 => (22.0 - self.scale.largest.log2().ceil()).min(100.0).exp2(),
        }
    }
}
