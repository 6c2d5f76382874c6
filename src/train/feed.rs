//! Brings examples to the device, and makes batches of them there.
//!
//! Examples that fit are uploaded once. Of others the device holds a window of whole batches at a time.
//! The batches are the same either way.

use std::ops::Range;

use super::Examples;
use crate::Result;
use crate::autodiff::{Network, View, quads};
use crate::gpu::{Buffer, Gpu, Kernel, Profile, Recording, Switch, params, wgsl};
use crate::kernels::{self, ELEMENT, Order, Pairs, RowFormat, Segmented, Window};
use crate::nn::Model;

const WINDOW_BYTES: usize = 32 << 20;
/// The class of a label that the model does not know.
pub(super) const UNKNOWN: u32 = u32::MAX;

params! {
    pub(crate) struct Cursor { position: u32, len: u32 }
}

params! {
    pub(crate) struct SampleParams {
        input: View,
        pixels: u32,
        channels: u32,
        pixel_step: u32,
        channel_step: u32,
        stride: u32,
        run: u32,
    }
}

params! {
    pub(crate) struct TargetParams { targets: View }
}

/// The most channels of a quad that are read.
const CHANNELS: Switch = Switch { name: "CHANNELS", values: &["1u", "4u"] };
pub(crate) const BATCH_SAMPLES: Kernel<SampleParams> = Kernel::new(
    "batch_samples",
    wgsl!("lib/tensor", "lib/element", "lib/cursor", "lib/batch", "train/batch_samples"),
    &[ELEMENT, CHANNELS],
);
pub(crate) const BATCH_TARGETS: Kernel<TargetParams> =
    Kernel::new("batch_targets", wgsl!("lib/tensor", "lib/cursor", "lib/batch", "train/batch_targets"), &[]);

pub(super) struct Feed<'a> {
    pub examples: Examples<'a>,
    /// The model's class for each of the data set's.
    class_of: Vec<u32>,
    /// Fills the network's inputs from the cursor on.
    pub next_batch: Recording,
    pub cursor: Buffer<Cursor>,
    /// The most examples on the device: all, or whole batches.
    pub capacity: usize,
    batch: usize,
    format: RowFormat,
    rows: Buffer<u8>,
    centering: Recording,
    classes: Buffer<u32>,
    /// Its values are the row of each position.
    order: Pairs<u32>,
    /// The example at each position, unless all are on the device.
    streamed: Option<Vec<u32>>,
    /// The positions that are on the device.
    window: Range<usize>,
}

impl<'a> Feed<'a> {
    /// Only a feed that `shuffles` keeps more than a window on the device.
    pub fn new(network: &Network, model: &Model, examples: &Examples<'a>, shuffles: bool) -> Result<Self> {
        let (gpu, dataset, batch) = (network.gpu(), examples.dataset(), network.batch());
        let (len, format) =
            (examples.samples().len(), RowFormat { element: dataset.element(), shape: dataset.shape() });
        let window = (WINDOW_BYTES.min(gpu.binding_limit()) / format.stride() / batch).max(1) * batch;
        let room = |rows: usize| -> Result<_> {
            let centered =
                model.input.center.then(|| kernels::room_to_center(gpu, format, rows)).transpose()?;
            Ok((rows, gpu.buffer(rows * format.stride())?, centered))
        };
        let has_room =
            shuffles && gpu.free_memory().is_none_or(|free| ((len * format.stride()) as u64) < free / 4);
        let all = (has_room || len <= window).then(|| room(len).ok()).flatten();
        let (capacity, rows, centered) = all.map_or_else(|| room(window.min(len)), Ok)?;

        let mut centering = Recording::new(gpu);
        if let Some(centered) = &centered {
            let window = Window { data: rows.clone(), stride: format.stride(), rows: 0..capacity };
            kernels::center(&mut centering, &window, format, centered)?;
        }
        let class_of =
            dataset.labels().places_in(&model.classes).iter().map(|class| class.unwrap_or(UNKNOWN)).collect();
        let mut feed = Self {
            examples: examples.clone(),
            class_of,
            next_batch: Recording::new(gpu),
            cursor: gpu.buffer(1)?,
            capacity,
            batch,
            format,
            rows,
            centering,
            classes: gpu.buffer(capacity)?,
            order: Pairs::new(gpu, if shuffles { len.max(capacity) } else { capacity })?,
            streamed: (capacity < len).then(|| (0..len as u32).collect()),
            window: 0..0,
        };
        feed.record_batch(network, model, centered)?;
        if feed.streamed.is_none() {
            feed.upload(&Vec::from_iter(0..len as u32))?;
        }
        Ok(feed)
    }

    fn record_batch(&mut self, network: &Network, model: &Model, centered: Option<Buffer<u8>>) -> Result<()> {
        let (input, shape) = (&model.input, model.input.graph_shape());
        let divisor = input.divisor_for(self.examples.dataset())?;
        let mut scaling = vec![[[0f32; 4]; 2]; quads(shape.channels)];
        for channel in 0..shape.channels {
            let [mean, deviation] = [(&input.mean, 0.0), (&input.deviation, 1.0)]
                .map(|(values, usual)| f64::from(*values.get(channel).unwrap_or(&usual)) * divisor);
            let [shift, gain] = &mut scaling[channel / 4];
            (shift[channel % 4], gain[channel % 4]) = (mean as f32, deviation.recip() as f32);
        }
        let (scaling, pixels) = (self.gpu().upload(&scaling)?, shape.height * shape.width);
        let stored_channels = self.format.shape.values() / pixels;
        let run = if let Profile::Software { .. } = self.gpu().profile() { 64 } else { 2 };
        let params = SampleParams {
            input: View::packed(self.batch * pixels, scaling.len()),
            pixels: pixels as u32,
            channels: shape.channels as u32,
            pixel_step: stored_channels as u32,
            channel_step: (stored_channels == shape.channels).into(),
            stride: self.format.stride() as u32 / 4,
            run: run as u32,
        };
        self.next_batch
            .dispatch(&BATCH_SAMPLES, params)
            .choose([self.format.element as usize, (shape.channels > 1).into()])
            .read(&self.cursor)
            .read(&self.order.values)
            .write(network.input(0))
            .read(centered.as_ref().unwrap_or(&self.rows))
            .read(&scaling)
            .threads(self.batch * pixels.div_ceil(run) * scaling.len())?;

        if network.inputs() < 2 {
            return Ok(());
        }
        let targets = View::packed(self.batch, quads(model.classes.len()));
        self.next_batch
            .dispatch(&BATCH_TARGETS, TargetParams { targets })
            .read(&self.cursor)
            .read(&self.order.values)
            .write(network.input(1))
            .read(&self.classes)
            .threads(self.batch * targets.quads as usize)
    }

    fn gpu(&self) -> &Gpu {
        self.centering.gpu()
    }

    pub fn len(&self) -> usize {
        self.examples.samples().len()
    }

    /// The model's class of a sample of the data set.
    pub fn class_of(&self, sample: u32) -> u32 {
        self.class_of[self.examples.dataset().labels().classes()[sample as usize] as usize]
    }

    /// Uploads these examples, to be taken in this order. They are read in the order of the data set.
    fn upload(&self, examples: &[u32]) -> Result<()> {
        let mut ascending = examples.to_vec();
        ascending.sort_unstable();
        ascending.dedup();
        let order = Vec::from_iter(
            examples.iter().map(|example| ascending.partition_point(|other| other < example) as u32),
        );
        let samples =
            Vec::from_iter(ascending.iter().map(|&example| self.examples.samples()[example as usize]));

        let (gpu, stride) = (self.gpu(), self.format.stride());
        gpu.write(&self.order.values, &order)?;
        gpu.write(&self.classes, &Vec::from_iter(samples.iter().map(|&sample| self.class_of(sample))))?;
        gpu.fill(&self.rows.first(samples.len() * stride)?, |target| {
            self.examples.dataset().gather(&samples, self.format.element, target, stride)
        })?;
        gpu.submit(&self.centering).map(drop)
    }

    /// Puts the examples into a random order, by sorting a random key for each on the device.
    pub fn shuffle(&mut self, seed: u64) -> Result<()> {
        let (gpu, len) = (self.gpu().clone(), self.len() as u32);
        gpu.submit_recorded(|recording| {
            let keys = kernels::random_keys(recording, &gpu.upload(&Vec::from_iter(0..len))?, seed)?;
            kernels::sort(
                recording,
                Segmented { keys: &keys, values: None, lengths: &[len], order: Order::Ascending },
                &self.order,
            )
        })?;
        if self.streamed.is_some() {
            (self.streamed, self.window) = (Some(gpu.download(&self.order.values)?), 0..0);
        }
        Ok(())
    }

    /// Makes a batch the next one, and returns its cursor and how many can be taken before the next call.
    pub fn seek(&mut self, batch: usize) -> Result<(Cursor, usize)> {
        let (position, end) = (batch * self.batch, self.len().next_multiple_of(self.batch));
        let cursor = match &self.streamed {
            None => {
                self.window = 0..end;
                Cursor { position: position as u32, len: self.len() as u32 }
            }
            Some(order) => {
                if !self.window.contains(&position) {
                    self.window = position..end.min(position + self.capacity);
                    self.upload(&Vec::from_iter(
                        self.window.clone().map(|position| order[position % order.len()]),
                    ))?;
                }
                Cursor { position: (position - self.window.start) as u32, len: self.window.len() as u32 }
            }
        };
        self.gpu().write(&self.cursor, &[cursor])?;
        Ok((cursor, (self.window.end - position) / self.batch))
    }
}
