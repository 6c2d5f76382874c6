//! Local entropy: at each pixel, the entropy of the grey levels in a disk around it.

mod plan;
mod radius;

use plan::Plan;
pub(crate) use plan::{BIT_STEPS, entropies_by_pairs};
pub use radius::Radius;

use super::Images;
use super::picks::CountParams;
use crate::Result;
use crate::gpu::{Buffer, Gpu, Kernel, Recording, Switch, params, wgsl};

params! {
    pub(super) struct StripParams {
        runs: u32,
        tasks: u32,
        last_word: u32,
        radius: u32,
        table_unit: f32,
    }
}

macro_rules! on_strips {
    ($($file:literal),+) => { wgsl!("lib/bytes", "lib/runs", "lib/totals", "lib/strips", $($file),+) };
}

const MAP: Switch = Switch::flag("MAP");
const CHANNELS: Switch = Switch { name: "CHANNELS", values: &["0u", "1u", "3u"] };
const COUNT_BITS: Switch = Switch { name: "COUNT_BITS", values: &["8u", "16u"] };

pub(super) const DISK_1: Kernel<StripParams> = Kernel::new(
    "entropy_disk_1",
    on_strips!("entropy/taps_1", "entropy/disk_1", "entropy/compare"),
    &[MAP, CHANNELS],
);
pub(super) const DISK_2: Kernel<StripParams> =
    Kernel::new("entropy_disk_2", on_strips!("entropy/disk_2", "entropy/compare"), &[MAP, CHANNELS]);
pub(super) const SLIDE: Kernel<StripParams> =
    Kernel::new("entropy_slide", on_strips!("entropy/slide"), &[MAP, COUNT_BITS]).narrow();
pub(super) const MEANS: Kernel<CountParams> =
    Kernel::new("entropy_means", wgsl!("lib/wide", "entropy/means"), &[]);

/// The mean local entropy of some images, in bits, over their pixels and channels.
///
/// Record [`clear`](Self::clear), then [`add`](Self::add) for each buffer of images or bands, then
/// [`finish`](Self::finish). The result does not depend on how the images were cut.
#[derive(Clone, Debug)]
pub struct LocalEntropy {
    radius: Radius,
    totals: Buffer<[u32; 3]>,
    means: Buffer<f32>,
}

impl LocalEntropy {
    /// Allocates the results of so many `images`.
    pub fn new(gpu: &Gpu, radius: Radius, images: usize) -> Result<Self> {
        Ok(Self { radius, totals: gpu.buffer(images)?, means: gpu.buffer(images)? })
    }

    /// Records a fresh start.
    pub fn clear(&self, recording: &mut Recording) {
        recording.clear(&self.totals.cast());
    }

    /// Records the entropy around each measured value. A `map` gets those entropies, image after
    /// image and line after line, with nothing between them.
    pub fn add(&self, recording: &mut Recording, images: &Images, map: Option<&Buffer<f32>>) -> Result<()> {
        let gpu = recording.gpu().clone();
        let plan = Plan::new(self.radius, &images.runs, gpu.profile());
        let tasks = images.tasks(&gpu, self.means.len(), |run| {
            run.shape.line().div_ceil(plan.columns) * run.lines.len().div_ceil(plan.lines)
        })?;
        let written = map.map_or_else(|| gpu.buffer(1), |map| map.first(tasks.values))?;
        let levels = images.to_levels(recording)?;
        let params = StripParams {
            runs: tasks.runs.len() as u32,
            tasks: tasks.count as u32,
            last_word: (levels.len() / 4).saturating_sub(1) as u32,
            radius: self.radius.into(),
            table_unit: plan.table_unit,
        };
        recording
            .dispatch(plan.kernel, params)
            .choose([&[map.is_some().into()], &plan.choices[..]].concat())
            .read(&tasks.runs)
            .read(&levels)
            .read(&gpu.upload_table(&plan.table)?)
            .write(&self.totals)
            .write(&written)
            .threads(tasks.count)
    }

    /// Records the division that makes the [`means`](Self::means).
    pub fn finish(&self, recording: &mut Recording) -> Result<()> {
        let params = CountParams { count: self.means.len() as u32 };
        recording.dispatch(&MEANS, params).read(&self.totals).write(&self.means).threads(self.means.len())
    }

    /// One for each image.
    pub fn means(&self) -> &Buffer<f32> {
        &self.means
    }
}
