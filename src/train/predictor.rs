//! Runs a network over examples.

use std::collections::BTreeSet;

use super::feed::{Feed, UNKNOWN};
use super::pace::Pace;
use super::{Examples, Scores};
use crate::autodiff::{Network, Passes, Weights};
use crate::error::ensure;
use crate::gpu::{Buffer, Gpu, Kernel, Recording, params, wgsl};
use crate::nn::Model;
use crate::{Monitor, Result};

const ROUND_BATCHES: usize = 64;

params! {
    pub(crate) struct CollectParams { batch: u32 }
}

pub(crate) const COLLECT: Kernel<CollectParams> =
    Kernel::new("collect", wgsl!("lib/cursor", "train/collect"), &[]);

/// What a network says of one sample.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The most probable of the model's classes.
    pub class: u32,
    /// Its probability.
    pub confidence: f32,
    /// The model's class for the sample's label, if it has one.
    pub label: Option<u32>,
    /// The cross-entropy from that label, in nats, or else zero.
    pub loss: f32,
}

/// What a network says of some examples.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Predictions {
    /// One for each example.
    pub samples: Vec<Prediction>,
    /// None, if the model knows none of their labels.
    pub scores: Option<Scores>,
}

/// Predicts the class of each example.
pub fn predict(
    gpu: &Gpu,
    model: &Model,
    weights: &Weights,
    examples: &Examples,
    monitor: &dyn Monitor,
) -> Result<Predictions> {
    let graph = model.graph()?;
    // No result depends on the batch, so any that fits will do.
    let network =
        |batch: usize| Network::new(gpu, &graph, batch.min(examples.samples().len()), Passes::Inference);
    let network = network(128).or_else(|_| network(16)).or_else(|_| network(1))?;
    network.load(weights)?;
    let predictions = Predictor::new(&network, model, examples)?.run("predicting", monitor)?;
    predictions.check(examples).map(|()| predictions)
}

impl Predictions {
    pub(super) fn check(&self, examples: &Examples) -> Result<()> {
        let broken =
            self.samples.iter().position(|one| !(one.confidence.is_finite() && one.loss.is_finite()));
        let index = broken.map(|example| examples.dataset().index_of(examples.samples()[example] as usize));
        ensure!(
            index.is_none(),
            "the network overflows on sample {}; check that its values are scaled as the training data's were",
            index.unwrap_or_default()
        );
        Ok(())
    }

    /// Writes `index,label,predicted,confidence` for all samples of a data set, and `path` for image files.
    #[cfg(feature = "formats")]
    pub fn write_csv(
        &self,
        model: &Model,
        dataset: &crate::data::Dataset,
        out: impl std::io::Write,
    ) -> std::io::Result<()> {
        if self.samples.len() != dataset.len() {
            return Err(std::io::Error::other("these are not the predictions for that whole data set"));
        }
        dataset.roster().write_table("predicted,confidence", out, |sample, cells| {
            cells.text(&model.classes[self.samples[sample].class as usize])?;
            cells.decimal(Some(self.samples[sample].confidence.into()))
        })
    }
}

/// Inference over fixed examples, as often as the weights change.
pub(super) struct Predictor<'a> {
    pub feed: Feed<'a>,
    classes: usize,
    batch: usize,
    step: Recording,
    /// The results of a round, and where the next batch's go.
    collected: Buffer<[f32; 4]>,
    next: Buffer<u32>,
    pace: Pace<[f32; 4]>,
}

impl<'a> Predictor<'a> {
    pub fn new(network: &Network, model: &Model, examples: &Examples<'a>) -> Result<Self> {
        let (gpu, batch, feed) =
            (network.gpu(), network.batch(), Feed::new(network, model, examples, false)?);
        let batches = ROUND_BATCHES.min(gpu.binding_limit() / 16 / batch).min(feed.len().div_ceil(batch));
        let (collected, next) = (gpu.buffer(batches * batch)?, gpu.buffer(1)?);
        let mut step = feed.next_batch.clone();
        step.extend(network.inference());
        step.dispatch(&COLLECT, CollectParams { batch: batch as u32 })
            .read(network.output())
            .write(&collected)
            .write(&next)
            .write(&feed.cursor)
            .crews(1)?;
        Ok(Self { feed, classes: model.classes.len(), batch, step, collected, next, pace: Pace::new() })
    }

    pub fn run(&mut self, stage: &'static str, monitor: &dyn Monitor) -> Result<Predictions> {
        // An interrupted pass may have left rounds under way.
        while self.pace.finish()?.is_some() {}
        let (len, mut started, mut results) = (self.feed.len(), 0, Vec::new());
        while results.len() < len {
            monitor.checkpoint(stage, results.len(), len)?;
            if started * self.batch < len && !self.pace.is_full() {
                let batches =
                    self.feed.seek(started)?.min(self.pace.repeats()).min(self.collected.len() / self.batch);
                self.step.gpu().write(&self.next, &[0])?;
                self.pace.start(&self.step, batches, &self.collected.first(batches * self.batch)?)?;
                started += batches;
            } else {
                results.extend(self.pace.finish()?.unwrap_or_default().0);
            }
        }

        let (examples, mut unknown_labels) = (&self.feed.examples, BTreeSet::new());
        let prediction = |(&sample, [loss, class, confidence, _]): (&u32, [f32; 4])| {
            let label = Some(self.feed.class_of(sample)).filter(|&class| class != UNKNOWN);
            unknown_labels
                .extend(label.is_none().then(|| examples.dataset().labels().classes()[sample as usize]));
            Prediction { class: (class as u32).min(self.classes as u32 - 1), confidence, label, loss }
        };
        let samples = Vec::from_iter(examples.samples().iter().zip(results).map(prediction));
        Ok(Predictions { scores: Scores::of(&samples, self.classes, unknown_labels.len()), samples })
    }
}
