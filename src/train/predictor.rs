//! The class that a network gives each example.

use std::collections::BTreeSet;

use super::feed::UNKNOWN;
use super::scanner::{Scanner, inference_network};
use super::{Examples, Scores};
use crate::autodiff::Weights;
use crate::error::ensure;
use crate::gpu::Gpu;
use crate::nn::Model;
use crate::{Monitor, Result};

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
    let network = inference_network(gpu, &model.graph()?, examples.samples().len())?;
    network.load(weights)?;
    let predictions =
        Predictions::of(&mut Scanner::new(&network, model, examples)?, model, "predicting", monitor)?;
    predictions.check(examples).map(|()| predictions)
}

impl Predictions {
    /// From a scanner of the model's [`graph`](Model::graph).
    pub(super) fn of(
        scanner: &mut Scanner,
        model: &Model,
        stage: &'static str,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let mut results = Vec::new();
        scanner.run(stage, monitor, |rows| results.extend_from_slice(rows.as_chunks().0))?;

        let (feed, classes, mut unknown_labels) = (&scanner.feed, model.classes.len(), BTreeSet::new());
        let prediction = |(&sample, [loss, class, confidence, _]): (&u32, [f32; 4])| {
            let label = Some(feed.class_of(sample)).filter(|&class| class != UNKNOWN);
            unknown_labels
                .extend(label.is_none().then(|| feed.examples.dataset().labels().classes()[sample as usize]));
            Prediction { class: (class as u32).min(classes as u32 - 1), confidence, label, loss }
        };
        let samples = Vec::from_iter(feed.examples.samples().iter().zip(results).map(prediction));
        Ok(Self { scores: Scores::of(&samples, classes, unknown_labels.len()), samples })
    }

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
