//! Each image's histogram, its Shannon entropy, and the sums that its SNR follows from.

use super::picks::CountParams;
use super::window::ELEMENT;
use super::{ImageRun, Images, Moments};
use crate::error::ensure;
use crate::gpu::{Buffer, Gpu, Kernel, Recording, Switch, params, wgsl};
use crate::{Element, Result, Shape};

params! {
    pub(super) struct HistogramParams {
        runs: u32,
        tasks: u32,
        piece_values: u32,
        gain: f32,
        offset: f32,
        step: f32,
        float_unit: f32,
    }
}

params! {
    /// The sums over one piece of an image; `histogram.wgsl` says what they are.
    pub(super) struct Sums { image: u32, count: u32, first: u32, second: u32, third: u32 }
}

pub(super) const HISTOGRAM: Kernel<HistogramParams> = Kernel::new(
    "histogram",
    wgsl!("lib/element", "lib/bytes", "lib/levels", "lib/runs", "lib/shannon", "histogram"),
    &[ELEMENT, Switch::flag("WHOLE")],
)
.narrow();
pub(super) const SHANNON: Kernel<CountParams> =
    Kernel::new("shannon", wgsl!("lib/shannon", "shannon"), &[]).narrow();

/// The most values that one crew counts.
const PIECE_VALUES: usize = 1 << 14;

/// The Shannon entropy of some images, in nats, from one histogram over all the values of each.
///
/// Record [`clear`](Self::clear), then [`add`](Self::add) for each buffer of images or bands, then
/// [`finish`](Self::finish).
#[derive(Clone, Debug)]
pub struct Histograms {
    counts: Option<Buffer<[u32; 256]>>,
    entropies: Buffer<f32>,
}

impl Histograms {
    /// Allocates the results of so many `images`, and 1 KiB of [`counts`](Self::counts) for each.
    pub fn new(gpu: &Gpu, images: usize) -> Result<Self> {
        Ok(Self { counts: Some(gpu.buffer(images)?), entropies: gpu.buffer(images)? })
    }

    /// Like [`new`](Self::new), for `images` that will be added whole and once. If all are small, their
    /// histograms never reach memory.
    pub fn for_whole(gpu: &Gpu, images: &Images) -> Result<Self> {
        let count = images.runs.iter().map(|run| run.images.end).max().unwrap_or(0);
        if images.runs.iter().all(is_one_piece) {
            Ok(Self { counts: None, entropies: gpu.buffer(count)? })
        } else {
            Self::new(gpu, count)
        }
    }

    /// Whether one crew counts all of such an image.
    pub(crate) fn is_small(shape: Shape) -> bool {
        shape.values() <= PIECE_VALUES
    }

    /// Records a fresh start.
    pub fn clear(&self, recording: &mut Recording) {
        self.counts.iter().for_each(|counts| recording.clear(&counts.cast()));
    }

    /// Records the one read that counts the measured values and sums them.
    pub fn add(&self, recording: &mut Recording, images: &Images) -> Result<ValueSums> {
        let gpu = recording.gpu().clone();
        let tasks = images.tasks(&gpu, self.entropies.len(), |run| run.measured().div_ceil(PIECE_VALUES))?;
        let is_whole = self.counts.is_none();
        ensure!(!is_whole || images.runs.iter().all(is_one_piece), "these histograms are for other images");
        let [gain, offset, step] = images.levels.coefficients()?;
        let float_unit = images.levels.unit_for(2f64.powi(50));
        let params = HistogramParams {
            runs: tasks.runs.len() as u32,
            tasks: tasks.count as u32,
            piece_values: PIECE_VALUES as u32,
            gain,
            offset,
            step,
            float_unit: float_unit as f32,
        };
        let pieces = gpu.buffer(tasks.count)?;
        recording
            .dispatch(&HISTOGRAM, params)
            .choose([images.element as usize, is_whole.into()])
            .read(&tasks.runs)
            .read(&images.chunks()?)
            .write(&pieces)
            .write(&self.entropies)
            .write(&self.counts.clone().map_or_else(|| gpu.buffer(1), Ok)?)
            .crews(tasks.count)?;
        Ok(ValueSums { pieces, float_unit: (images.element == Element::F32).then_some(float_unit) })
    }

    /// Records what is left to do for the [`entropies`](Self::entropies).
    pub fn finish(&self, recording: &mut Recording) -> Result<()> {
        let Some(counts) = &self.counts else { return Ok(()) };
        let params = CountParams { count: counts.len() as u32 };
        recording.dispatch(&SHANNON, params).read(counts).write(&self.entropies).crews(counts.len())
    }

    /// How often each grey level occurs in each image, if that is kept.
    pub fn counts(&self) -> Option<&Buffer<[u32; 256]>> {
        self.counts.as_ref()
    }

    /// One for each image.
    pub fn entropies(&self) -> &Buffer<f32> {
        &self.entropies
    }
}

fn is_one_piece(run: &ImageRun) -> bool {
    run.lines.len() == run.shape.height && Histograms::is_small(run.shape)
}

/// The sums of the values that one [`Histograms::add`] read.
#[derive(Clone, Debug)]
pub struct ValueSums {
    pieces: Buffer<Sums>,
    /// What floats were multiplied by. Pixels have none.
    float_unit: Option<f64>,
}

impl ValueSums {
    /// Waits for the sums, and merges them into the `moments` of their images.
    pub fn merge_into(&self, gpu: &Gpu, moments: &mut [Moments]) -> Result<()> {
        for Sums { image, count, first, second, third } in gpu.download(&self.pieces)? {
            let (mean, squares) = match self.float_unit {
                Some(unit) => {
                    let [origin, apart, squares] =
                        [first, second, third].map(|bits| f64::from(f32::from_bits(bits)));
                    ((origin + apart) / unit, squares / unit / unit)
                }
                None => {
                    let squares = u64::from(second) + (u64::from(third) << 16);
                    let spread = (u64::from(count) * squares).wrapping_sub(u64::from(first).pow(2));
                    (f64::from(first) / f64::from(count), spread as f64 / f64::from(count))
                }
            };
            let places = moments.len();
            ensure!((image as usize) < places, "there are moments for {places} images, and more sums");
            moments[image as usize].merge(Moments { count: count.into(), mean, squares });
        }
        Ok(())
    }
}
