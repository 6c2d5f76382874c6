//! Brings examples to the device, in the order in which they are taken.
//!
//! Examples that fit are uploaded once. Of others the device holds a window of whole batches at a time.
//! The batches are the same either way.

use std::ops::Range;

use super::batcher::{Batcher, Stored};
use super::{Examples, Recipe};
use crate::Result;
use crate::autodiff::Network;
use crate::gpu::{Buffer, Gpu, Recording, params};
use crate::kernels::{self, Order, Pairs, RowFormat, Segmented, Window};
use crate::nn::Model;

const WINDOW_BYTES: usize = 32 << 20;
/// The class of a label that the model does not know.
pub(super) const UNKNOWN: u32 = u32::MAX;

params! {
    pub(crate) struct Cursor { position: u32, len: u32 }
}

pub(crate) struct Feed<'a> {
    pub examples: Examples<'a>,
    /// The model's class for each of the data set's.
    class_of: Vec<u32>,
    /// Fills the network's inputs from the cursor on.
    pub next_batch: Recording,
    pub cursor: Buffer<Cursor>,
    /// The most examples on the device: all, or whole batches.
    pub capacity: usize,
    batch: usize,
    /// The positions of an epoch. Those past the examples stand for their negatives.
    positions: usize,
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
    /// Only a feed for training, which has a `recipe`, augments, and keeps more than a window on the device.
    pub fn new(
        network: &Network,
        model: &Model,
        examples: &Examples<'a>,
        recipe: Option<&Recipe>,
    ) -> Result<Self> {
        let (gpu, dataset, batch) = (network.gpu(), examples.dataset(), network.batch());
        let (len, format) =
            (examples.samples().len(), RowFormat { element: dataset.element(), shape: dataset.shape() });
        let window = (WINDOW_BYTES.min(gpu.binding_limit()) / format.stride() / batch).max(1) * batch;
        let room = |rows: usize| -> Result<_> {
            let centered =
                model.input.center.then(|| kernels::room_to_center(gpu, format, rows)).transpose()?;
            Ok((rows, gpu.buffer(rows * format.stride())?, centered))
        };
        let has_room = recipe.is_some()
            && gpu.free_memory().is_none_or(|free| ((len * format.stride()) as u64) < free / 4);
        let all = (has_room || len <= window).then(|| room(len).ok()).flatten();
        let (capacity, rows, centered) = all.map_or_else(|| room(window.min(len)), Ok)?;

        let mut centering = Recording::new(gpu);
        if let Some(centered) = &centered {
            let window = Window { data: rows.clone(), stride: format.stride(), rows: 0..capacity };
            kernels::center(&mut centering, &window, format, centered)?;
        }
        let class_of =
            dataset.labels().places_in(&model.classes).iter().map(|class| class.unwrap_or(UNKNOWN)).collect();
        let positions = len * recipe.map_or(1, |recipe| recipe.augment.copies());
        let mut feed = Self {
            examples: examples.clone(),
            class_of,
            next_batch: Recording::new(gpu),
            cursor: gpu.buffer(1)?,
            capacity,
            batch,
            positions,
            format,
            rows,
            centering,
            classes: gpu.buffer(capacity)?,
            order: Pairs::new(gpu, if recipe.is_some() { positions } else { capacity })?,
            streamed: (capacity < len).then(|| (0..positions as u32).collect()),
            window: 0..0,
        };
        let stored = Stored {
            cursor: &feed.cursor,
            order: &feed.order.values,
            rows: centered.as_ref().unwrap_or(&feed.rows),
            classes: &feed.classes,
            dataset,
        };
        Batcher { network, model, recipe, stored }.record(&mut feed.next_batch)?;
        if feed.streamed.is_none() {
            feed.upload(&Vec::from_iter(0..positions as u32))?;
        }
        Ok(feed)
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

    /// Uploads the examples of these positions, to be taken in this order. They are read in the order of the data set.
    fn upload(&self, positions: &[u32]) -> Result<()> {
        let len = self.len() as u32;
        let mut ascending = Vec::from_iter(positions.iter().map(|position| position % len));
        ascending.sort_unstable();
        ascending.dedup();
        let entry = |position: &u32| {
            ascending.partition_point(|&other| other < position % len) as u32
                + position / len * self.capacity as u32
        };
        let order = Vec::from_iter(positions.iter().map(entry));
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
        let (gpu, len) = (self.gpu().clone(), self.positions as u32);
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
        let (position, end) = (batch * self.batch, self.positions.next_multiple_of(self.batch));
        let cursor = match &self.streamed {
            None => {
                self.window = 0..end;
                Cursor { position: position as u32, len: self.positions as u32 }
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
