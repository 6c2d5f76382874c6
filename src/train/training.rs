//! A run of training, epoch by epoch.

use rand_chacha::rand_core::Rng;

use super::examples::random_stream;
use super::scanner::{Scanner, inference_network};
use super::stepper::Stepper;
use super::{Checkpoint, Epoch, Examples, Loss, Options, Predictions, Recipe, Record, Scores};
use crate::autodiff::{Graph, KernelEntropy, Network, Passes, Weights};
use crate::error::ensure;
use crate::gpu::Gpu;
use crate::nn::Model;
use crate::{Error, Monitor, Result, TrainingStatus};

/// A network in training.
pub struct Training<'a> {
    model: Model,
    graph: Graph,
    recipe: Recipe,
    network: Network,
    stepper: Stepper<'a>,
    validation: Option<Scanner<'a>>,
    kernel_entropy: Option<KernelEntropy>,
    image_entropy: Option<f64>,
    record: Record,
    best: Option<Weights>,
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
        let recipe = Recipe::new(options, &model, examples.samples().len())?;
        let needs_entropy =
            (recipe.schedule.melts() || recipe.loss == Loss::Mcce) && !model.input.is_vector();
        let images = needs_entropy.then(|| examples.statistics(gpu, options.center, &())).transpose()?;
        let image_entropy = images.and_then(|images| images.local_entropy_bits);
        let graph = recipe.loss.graph(&model, image_entropy.unwrap_or_default())?;
        let network = Network::new(gpu, &graph, recipe.batch, Passes::Training)?;
        network.load(&Weights::seeded(&graph, recipe.seed))?;
        let validation = validation.map(|examples| Scanner::new(&network, &model, examples)).transpose()?;
        let stepper = Stepper::new(&network, &model, examples, &recipe)?;
        let (kernel_entropy, record) = (KernelEntropy::new(&network, &graph)?, Record::default());
        Ok(Self {
            model,
            graph,
            recipe,
            network,
            stepper,
            validation,
            kernel_entropy,
            image_entropy,
            record,
            best: None,
        })
    }

    /// Before the first step, takes over all weights but the head's from a model of the same architecture.
    pub fn start_from(&mut self, model: &Model, weights: &Weights) -> Result<()> {
        ensure!(self.record.step == 0, "a run can take other weights only before its first step");
        let mut start = Weights::seeded(&self.graph, self.recipe.seed);
        model.transfer(weights, &self.model, &mut start)?;
        self.network.load(&start)
    }

    /// The training images' mean local entropy Λ in bits, if the schedule or the loss needs it.
    pub fn image_entropy(&self) -> Option<f64> {
        self.image_entropy
    }

    /// Where the recipe has not done what its name promises.
    pub fn cautions(&self) -> Vec<String> {
        let (recipe, epochs) = (&self.recipe, &self.record.epochs);
        let lowest = epochs.iter().filter_map(|epoch| epoch.kernel_entropy_bits).reduce(f64::min);
        let is_idle = |&(images, kernels): &(f64, f64)| recipe.loss == Loss::Mcce && images <= kernels;
        let idle = self.image_entropy.zip(lowest).filter(is_idle).map(|(images, _)| {
            format!("MCCE equals cross-entropy while the kernels have at least the images' {images:.2} bits of entropy, as they had after every epoch")
        });
        let blind = (recipe.schedule.melts() && !epochs.is_empty() && self.record.best_epoch.is_none()).then(|| {
            "without --validation MELTER cannot pick its best epoch, so the result is its last, which may follow a reset".into()
        });
        idle.into_iter().chain(blind).collect()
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

    /// Trains and validates one more epoch, unless all are done. After the last, MELTER goes back to its best weights.
    ///
    /// After [`Error::Interrupted`] the run can be saved or can go on. After any other error it cannot.
    pub fn next_epoch(&mut self, monitor: &dyn Monitor) -> Result<Option<Epoch>> {
        self.next_epoch_with(monitor, |training| {
            let validate = |scanner| Predictions::of(scanner, &training.model, "validating", monitor);
            let predictions = training.validation.as_mut().map(validate).transpose()?;
            training.unless_diverged(predictions.and_then(|predictions| predictions.scores))
        })
    }

    /// Likewise, with the caller's own way to `validate` it.
    pub(crate) fn next_epoch_with(
        &mut self,
        monitor: &dyn Monitor,
        validate: impl FnOnce(&mut Self) -> Result<Option<Scores>>,
    ) -> Result<Option<Epoch>> {
        let number = self.record.epochs.len() as u32 + 1;
        if number > self.recipe.epochs() {
            if !self.recipe.augment.is_empty() && self.record.plain_accuracy.is_none() {
                self.record.plain_accuracy = self.plain_accuracy(monitor)?;
            }
            return Ok(None);
        }
        let kernel_entropies =
            self.record.epochs.iter().map(|epoch| epoch.kernel_entropy_bits.unwrap_or_default());
        let factor = self.recipe.schedule.factor(self.image_entropy.unwrap_or_default(), kernel_entropies);
        let recipe = Recipe { lr: self.recipe.lr * factor, ..self.recipe };
        self.train(number, &recipe, monitor)?;

        let (validation_loss, validation_accuracy) =
            validate(self)?.map(|scores| (scores.loss, scores.accuracy)).unzip();
        let kernel_entropy = self.kernel_entropy.as_ref().map(KernelEntropy::measure).transpose()?;
        let TrainingStatus { step, loss, accuracy, .. } = self.status();
        let epoch = Epoch {
            epoch: number,
            step,
            learning_rate: recipe.rate(step - 1),
            loss,
            accuracy,
            validation_loss,
            validation_accuracy,
            kernel_entropy_bits: kernel_entropy.map(|bits| bits.mean),
        };
        if recipe.schedule.melts() && self.record.is_beaten_by(&epoch) {
            (self.record.best_epoch, self.best) = (Some(number), Some(self.network.weights(&self.graph)?));
        }
        if let Some(best) = self.best.as_ref().filter(|_| step == recipe.steps) {
            self.network.load(best)?;
        }
        self.record.epochs.push(epoch);
        self.record.sums = [0.0; 2];
        Ok(Some(epoch))
    }

    /// The steps that are left of an epoch, by a `recipe` that has its rate.
    fn train(&mut self, epoch: u32, recipe: &Recipe, monitor: &dyn Monitor) -> Result<()> {
        let end = recipe.steps.min(epoch * recipe.steps_per_epoch);
        self.network.set_clock(self.record.step, recipe.seed)?;
        self.stepper.feed.shuffle(random_stream(recipe.seed, epoch.into()).next_u64())?;

        let mut started = self.record.step;
        while self.record.step < end {
            let stops = monitor.should_stop();
            if started < end && !stops && !self.stepper.pace.is_full() {
                started = self.stepper.start(&self.network, recipe, started, end)?;
            } else if started == self.record.step {
                return Err(Error::Interrupted);
            } else {
                for entry in self.stepper.finish(&self.recipe, self.record.step)? {
                    let [losses, right] = self.record.sums;
                    self.record.sums = [losses + f64::from(entry.loss), right + f64::from(entry.right)];
                    self.record.step += 1;
                }
                monitor.training(&self.status());
            }
        }
        Ok(())
    }

    fn status(&self) -> TrainingStatus {
        let (Recipe { batch, steps, steps_per_epoch, .. }, Record { step, epochs, sums, .. }) =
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

    /// On up to 5,000 of the samples that it trains on, as they are without augmentation.
    pub fn plain_accuracy(&self, monitor: &dyn Monitor) -> Result<Option<f64>> {
        let seen = self.stepper.feed.examples.drawn(5000, self.recipe.seed);
        Ok(self.score(&seen, monitor)?.map(|scores| scores.accuracy))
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
        Ok(Checkpoint { record: self.record.clone(), weights, moments, best: self.best.clone() })
    }

    /// Goes back, or on, to a checkpoint of a run with the same examples and options.
    pub fn restore(&mut self, Checkpoint { record, weights, moments, best }: &Checkpoint) -> Result<()> {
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
        (self.record, self.best) = (record.clone(), best.clone());
        Ok(())
    }
}
