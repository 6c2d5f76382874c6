//! A run of training, epoch by epoch.

use rand_chacha::rand_core::Rng;
use serde::{Deserialize, Serialize};

use super::examples::random_stream;
use super::scanner::{Scanner, inference_network};
use super::stepper::Stepper;
use super::{Examples, Options, Predictions, Recipe, Scores};
use crate::autodiff::{Graph, Network, Passes, Weights};
use crate::error::ensure;
use crate::gpu::Gpu;
use crate::nn::Model;
use crate::{Error, Monitor, Result, TrainingStatus};

/// The figures of one epoch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Epoch {
    /// Its number, from 1.
    pub epoch: u32,
    /// The steps up to its end.
    pub step: u32,
    /// The rate of its last step.
    pub learning_rate: f64,
    /// The mean loss of its batches, as they were trained on.
    pub loss: f64,
    /// The share of their samples that were classified right.
    pub accuracy: f64,
    /// The mean loss of the validation samples at its end.
    pub validation_loss: Option<f64>,
    /// Their accuracy.
    pub validation_accuracy: Option<f64>,
}

/// How far a run has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The steps that are done.
    pub step: u32,
    /// The epochs that are done.
    pub epochs: Vec<Epoch>,
    /// The sums of the losses and of the right answers of the steps since then.
    sums: [f64; 2],
}

/// All that changes in a run. From it a run goes on exactly as it would have.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Checkpoint {
    /// How far it has come.
    pub record: Record,
    /// The network's state.
    pub weights: Weights,
    /// The optimiser's running averages, each in the layout of the parameters.
    pub moments: Vec<Vec<f32>>,
}

/// A network in training.
pub struct Training<'a> {
    model: Model,
    graph: Graph,
    recipe: Recipe,
    network: Network,
    stepper: Stepper<'a>,
    validation: Option<Scanner<'a>>,
    record: Record,
}

impl<'a> Training<'a> {
    /// Builds the network for the examples' shape and classes, and brings it and them to the device.
    pub fn new(
        gpu: &Gpu,
        examples: &Examples<'a>,
        validation: Option<&Examples<'a>>,
        options: &Options,
    ) -> Result<Self> {
        let model = examples.model(options)?;
        let graph = model.graph()?;
        let recipe = Recipe::new(options, &graph, examples.samples().len())?;
        let network = Network::new(gpu, &graph, recipe.batch, Passes::Training)?;
        network.load(&Weights::seeded(&graph, recipe.seed))?;
        let validation = validation.map(|examples| Scanner::new(&network, &model, examples)).transpose()?;
        let stepper = Stepper::new(&network, &model, examples, &recipe)?;
        Ok(Self { model, graph, recipe, network, stepper, validation, record: Record::default() })
    }

    /// The model that is trained.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Its graph.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The settings of the run.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// What it trains on, and then what it validates on.
    pub fn examples(&self) -> impl Iterator<Item = &Examples<'a>> {
        let feeds =
            std::iter::once(&self.stepper.feed).chain(self.validation.as_ref().map(|scanner| &scanner.feed));
        feeds.map(|feed| &feed.examples)
    }

    /// How far it has come.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// The memory of the network and the optimiser on the device, without the data.
    pub fn device_bytes(&self) -> u64 {
        self.network.bytes() + self.stepper.updater.moments.iter().map(|moment| moment.bytes()).sum::<u64>()
    }

    /// The pace of the steps since [`new`](Self::new), without the first and without validation.
    pub fn samples_per_second(&self) -> Option<f64> {
        self.stepper.pace.rate().map(|steps| steps * self.recipe.batch as f64)
    }

    /// Trains and validates one more epoch, unless all are done.
    ///
    /// After [`Error::Interrupted`] the run can be saved or can go on. After any other error it cannot.
    pub fn next_epoch(&mut self, monitor: &dyn Monitor) -> Result<Option<Epoch>> {
        let (recipe, epoch) = (self.recipe, self.record.epochs.len() as u32 + 1);
        if epoch > recipe.epochs() {
            return Ok(None);
        }
        let end = recipe.steps.min(epoch * recipe.steps_per_epoch);
        self.network.set_clock(self.record.step, recipe.seed)?;
        self.stepper.feed.shuffle(random_stream(recipe.seed, epoch.into()).next_u64())?;

        let mut started = self.record.step;
        while self.record.step < end {
            let stops = monitor.should_stop();
            if started < end && !stops && !self.stepper.pace.is_full() {
                started = self.stepper.start(&self.network, &recipe, started, end)?;
            } else if started == self.record.step {
                return Err(Error::Interrupted);
            } else {
                for entry in self.stepper.finish(&recipe, self.record.step)? {
                    let [losses, right] = self.record.sums;
                    self.record.sums = [losses + f64::from(entry.loss), right + f64::from(entry.right)];
                    self.record.step += 1;
                }
                monitor.training(&self.status());
            }
        }

        let validate = |scanner| Predictions::of(scanner, &self.model, "validating", monitor);
        let predictions = self.validation.as_mut().map(validate).transpose()?;
        let scores = self.unless_diverged(predictions.and_then(|predictions| predictions.scores))?;
        let TrainingStatus { loss, accuracy, .. } = self.status();
        let (validation_loss, validation_accuracy) =
            scores.map(|scores| (scores.loss, scores.accuracy)).unzip();
        let learning_rate = recipe.rate(end - 1);
        self.record.epochs.push(Epoch {
            epoch,
            step: end,
            learning_rate,
            loss,
            accuracy,
            validation_loss,
            validation_accuracy,
        });
        self.record.sums = [0.0; 2];
        Ok(self.record.epochs.last().copied())
    }

    fn status(&self) -> TrainingStatus {
        let (Recipe { batch, steps, steps_per_epoch, .. }, Record { step, epochs, sums }) =
            (self.recipe, &self.record);
        let steps_in_epoch = f64::from(step - epochs.len() as u32 * steps_per_epoch);
        TrainingStatus {
            epoch: epochs.len() as u32 + 1,
            epochs: self.recipe.epochs(),
            step: *step,
            steps,
            batch,
            loss: sums[0] / steps_in_epoch,
            accuracy: sums[1] / steps_in_epoch / batch as f64,
            samples_per_second: self.samples_per_second().unwrap_or_default(),
        }
    }

    /// Predicts with the weights as they are. Nothing about the run changes.
    pub fn predict(&self, examples: &Examples, monitor: &dyn Monitor) -> Result<Predictions> {
        let scanner = &mut Scanner::new(&self.network, &self.model, examples)?;
        let predictions = Predictions::of(scanner, &self.model, "testing", monitor)?;
        predictions.check(examples).map(|()| predictions)
    }

    /// The scores alone. A loss that is not finite is blamed on the training, as it is in validation.
    pub fn score(&self, examples: &Examples, monitor: &dyn Monitor) -> Result<Option<Scores>> {
        let scanner = &mut Scanner::new(&self.network, &self.model, examples)?;
        self.unless_diverged(Predictions::of(scanner, &self.model, "scoring", monitor)?.scores)
    }

    fn unless_diverged(&self, scores: Option<Scores>) -> Result<Option<Scores>> {
        match scores {
            Some(scores) if !scores.loss.is_finite() => {
                Err(Error::Diverged { step: self.record.step, lr: self.recipe.lr })
            }
            _ => Ok(scores),
        }
    }

    /// Shows `take` the examples' rows of [`Model::features_graph`] in order, some at a time, with their length.
    pub(crate) fn scan_features(
        &self,
        examples: &Examples,
        stage: &'static str,
        monitor: &dyn Monitor,
        mut take: impl FnMut(&[f32], usize),
    ) -> Result<()> {
        let network =
            inference_network(self.network.gpu(), &self.model.features_graph()?, examples.samples().len())?;
        network.load(&self.network.weights(&self.graph)?)?;
        let mut scanner = Scanner::new(&network, &self.model, examples)?;
        let row = scanner.row;
        scanner.run(stage, monitor, |rows| take(rows, row))
    }

    /// Copies the run's state to the host.
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        let weights = self.network.weights(&self.graph)?;
        if !weights.statistics.iter().all(|value| value.is_finite()) {
            return Err(Error::Diverged { step: self.record.step, lr: self.recipe.lr });
        }
        let moments = self.stepper.updater.moments[..self.recipe.optimizer.moments()].iter();
        let moments = moments.map(|moment| self.network.gpu().download(moment)).collect::<Result<_>>()?;
        Ok(Checkpoint { record: self.record.clone(), weights, moments })
    }

    /// Goes back, or on, to a checkpoint of a run with the same examples and options.
    pub fn restore(&mut self, Checkpoint { record, weights, moments }: &Checkpoint) -> Result<()> {
        let [done, next] =
            [0, 1].map(|more| (record.epochs.len() as u64 + more) * u64::from(self.recipe.steps_per_epoch));
        let steps = u64::from(self.recipe.steps);
        ensure!(
            (done.min(steps)..=next.min(steps)).contains(&record.step.into())
                && moments.len() == self.recipe.optimizer.moments(),
            "that checkpoint belongs to another run"
        );
        self.network.load(weights)?;
        let mut buffers = self.stepper.updater.moments.iter().zip(moments);
        buffers.try_for_each(|(buffer, values)| self.network.gpu().write(buffer, values))?;
        self.record = record.clone();
        Ok(())
    }
}
