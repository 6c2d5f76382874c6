//! Fills a network's inputs from stored rows, and augments them on the way.

use super::feed::Cursor;
use super::{Augmentation, Recipe};
use crate::autodiff::{Network, View, quads};
use crate::data::Dataset;
use crate::gpu::{Buffer, Dispatch, Kernel, Params, Profile, Recording, Switch, params, wgsl};
use crate::kernels::{ELEMENT, RowFormat};
use crate::nn::Model;
use crate::{Levels, Result};

params! {
    pub(crate) struct SampleParams {
        input: View,
        batch: u32,
        rows: u32,
        width: u32,
        height: u32,
        channels: u32,
        pixel_step: u32,
        channel_step: u32,
        stride: u32,
        run: u32,
        negative_sum: f32,
        negates_all: u32,
        reach_x: u32,
        reach_y: u32,
        flips: u32,
        erases: u32,
        noise: f32,
    }
}

params! {
    pub(crate) struct TargetParams { targets: View, batch: u32, rows: u32, classes: u32, smoothing: f32 }
}

macro_rules! of_batch {
    ($($file:literal),+) => {
        wgsl!("lib/tensor", "lib/cursor", "lib/clock", "lib/wide", "lib/philox", "lib/batch", $($file),+)
    };
}

/// The most channels of a quad that are read.
const CHANNELS: Switch = Switch { name: "CHANNELS", values: &["1u", "4u"] };
const MIXES: Switch = Switch::flag("MIXES");
pub(crate) const BATCH_SAMPLES: Kernel<SampleParams> = Kernel::new(
    "batch_samples",
    of_batch!("lib/element", "train/batch_samples"),
    &[ELEMENT, CHANNELS, Switch::flag("AUGMENTS"), MIXES],
);
pub(crate) const BATCH_TARGETS: Kernel<TargetParams> =
    Kernel::new("batch_targets", of_batch!("train/batch_targets"), &[MIXES]);

/// Some samples of a data set on the device.
pub(super) struct Stored<'a> {
    pub dataset: &'a Dataset,
    pub rows: &'a Buffer<u8>,
    pub classes: &'a Buffer<u32>,
    pub order: &'a Buffer<u32>,
    pub cursor: &'a Buffer<Cursor>,
}

pub(super) struct Batcher<'a> {
    pub network: &'a Network,
    pub model: &'a Model,
    /// Only for training.
    pub recipe: Option<&'a Recipe>,
    pub stored: Stored<'a>,
}

impl Batcher<'_> {
    pub fn record(&self, recording: &mut Recording) -> Result<()> {
        self.samples(recording)?;
        if self.network.inputs() > 1 { self.targets(recording) } else { Ok(()) }
    }

    fn has(&self, augmentation: Augmentation) -> bool {
        self.recipe.is_some_and(|recipe| recipe.augment.has(augmentation))
    }

    /// Binds what `lib/batch.wgsl` declares.
    fn filling<'a, P: Params>(&self, input: usize, dispatch: Dispatch<'a, P>) -> Dispatch<'a, P> {
        let Self { network, stored, .. } = self;
        dispatch.read(stored.cursor).read(stored.order).write(network.input(input)).read(&network.clock())
    }

    /// For each quad, what to subtract from the stored values and then what to multiply them by.
    fn scaling(&self) -> Result<Vec<[[f32; 4]; 2]>> {
        let (input, channels) = (&self.model.input, self.model.input.graph_shape().channels);
        let divisor = input.divisor_for(self.stored.dataset)?;
        let mut scaling = vec![[[0f32; 4]; 2]; quads(channels)];
        for channel in 0..channels {
            let [mean, deviation] = [(&input.mean, 0.0), (&input.deviation, 1.0)]
                .map(|(values, usual)| f64::from(*values.get(channel).unwrap_or(&usual)) * divisor);
            let [shift, gain] = &mut scaling[channel / 4];
            (shift[channel % 4], gain[channel % 4]) = (mean as f32, deviation.recip() as f32);
        }
        Ok(scaling)
    }

    fn samples(&self, recording: &mut Recording) -> Result<()> {
        let (gpu, batch, dataset) = (self.network.gpu(), self.network.batch(), self.stored.dataset);
        let (shape, format) = (
            self.model.input.graph_shape(),
            RowFormat { element: dataset.element(), shape: dataset.shape() },
        );
        let (scaling, pixels) = (gpu.upload(&self.scaling()?)?, shape.height * shape.width);
        let stored_channels = format.shape.values() / pixels;
        let run = if let Profile::Software { .. } = gpu.profile() { 64 } else { 2 };
        let reach = |side: usize| if self.has(Augmentation::Crop) { (side as u32 + 4) / 8 } else { 0 };
        let params = SampleParams {
            input: View::packed(batch * pixels, scaling.len()),
            batch: batch as u32,
            rows: self.stored.classes.len() as u32,
            width: shape.width as u32,
            height: shape.height as u32,
            channels: shape.channels as u32,
            pixel_step: stored_channels as u32,
            channel_step: (stored_channels == shape.channels).into(),
            stride: format.stride() as u32 / 4,
            run: run as u32,
            negative_sum: negative_sum(dataset) as f32,
            negates_all: self.has(Augmentation::NegativeOnly).into(),
            reach_x: reach(shape.width),
            reach_y: reach(shape.height),
            flips: self.has(Augmentation::Flip).into(),
            erases: self.has(Augmentation::Erase).into(),
            noise: self.recipe.map_or(0.0, |recipe| recipe.noise as f32),
        };
        let augments = self.recipe.is_some_and(|recipe| !recipe.augment.is_empty());
        let choices = [
            format.element as usize,
            (shape.channels > 1).into(),
            augments.into(),
            self.has(Augmentation::Mixup).into(),
        ];
        let dispatch = self.filling(0, recording.dispatch(&BATCH_SAMPLES, params).choose(choices));
        dispatch.read(self.stored.rows).read(&scaling).threads(batch * pixels.div_ceil(run) * scaling.len())
    }

    fn targets(&self, recording: &mut Recording) -> Result<()> {
        let (batch, classes) = (self.network.batch(), self.model.classes.len());
        let params = TargetParams {
            targets: View::packed(batch, quads(classes)),
            batch: batch as u32,
            rows: self.stored.classes.len() as u32,
            classes: classes as u32,
            smoothing: self.recipe.map_or(0.0, |recipe| recipe.label_smoothing as f32),
        };
        let dispatch =
            recording.dispatch(&BATCH_TARGETS, params).choose([self.has(Augmentation::Mixup).into()]);
        self.filling(1, dispatch).read(self.stored.classes).threads(batch * quads(classes))
    }
}

/// Dark pixels look like a smaller depth, unless `--scale` says what white is.
fn negative_sum(dataset: &Dataset) -> f64 {
    match (dataset.levels(), dataset.levels().range()) {
        (Levels::Pixels { .. }, [_, white]) => white.max(dataset.scale().divisor),
        (_, [lowest, highest]) => lowest + highest,
    }
}
