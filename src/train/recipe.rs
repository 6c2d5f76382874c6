//! The settings of a run, with all that its options left out filled in.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::schedule::MELTER_START;
use super::{Augment, Augmentation, Loss, Optimizer, Options, Schedule};
use crate::Result;
use crate::error::ensure;
use crate::nn::Model;

const MOST_STEPS: u64 = 1_000_000_000;
const USUAL_NOISE: f64 = 0.1;

/// All the settings of a run. Each has the name of its option.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "`Options` explains the fields")]
pub struct Recipe {
    /// No larger than the data. An epoch's last batch is filled up with its first samples.
    pub batch: usize,
    pub steps: u32,
    pub steps_per_epoch: u32,
    pub optimizer: Optimizer,
    pub lr: f64,
    pub schedule: Schedule,
    /// In steps.
    pub warm_up: u32,
    pub momentum: f64,
    pub weight_decay: f64,
    pub loss: Loss,
    pub label_smoothing: f64,
    pub augment: Augment,
    /// Zero, unless `augment` has it.
    pub noise: f64,
    pub seed: u64,
}

impl Recipe {
    /// For training this model on so many samples.
    pub fn new(options: &Options, model: &Model, samples: usize) -> Result<Self> {
        const ENOUGH_STEPS: u32 = 500;
        let graph = model.graph()?;
        let (has_norm, (augment, noise)) = (!graph.statistics().is_empty(), augmentation(options, model)?);
        let samples = samples * augment.copies();
        let batch = (options.batch.unwrap_or(128) as usize).min(samples);
        ensure!(batch > 0, "training needs a batch of at least one sample");
        let steps_per_epoch = samples.div_ceil(batch) as u32;
        let usual_epochs = ENOUGH_STEPS.div_ceil(steps_per_epoch).clamp(if has_norm { 30 } else { 10 }, 100);
        ensure!(options.epochs.and(options.steps).is_none(), "give --epochs or --steps, not both");
        let of_epochs = u64::from(options.epochs.unwrap_or(usual_epochs)) * u64::from(steps_per_epoch);
        let steps = options.steps.map_or(of_epochs, u64::from);
        ensure!(
            (1..=MOST_STEPS).contains(&steps),
            "a run has 1 to {MOST_STEPS} steps, not {steps}; give other --epochs or --steps"
        );

        let schedule =
            options.schedule.unwrap_or(options.warm_up.map_or(Schedule::OneCycle, |_| Schedule::Cosine));
        ensure!(
            options.warm_up.is_none() || schedule == Schedule::Cosine,
            "--warm-up is for --schedule cosine"
        );
        let loss = options.loss.unwrap_or_default();
        for (option, needs_kernels) in
            [("--schedule melter", schedule.melts()), ("--loss mcce", loss == Loss::Mcce)]
        {
            ensure!(
                !needs_kernels || graph.has_slices() && !model.input.is_vector(),
                "{option} measures the entropy of convolution kernels larger than 1×1, and on samples of {} this {} has none; \
                 give images and a model with convolutions, or leave the option out",
                model.input.shape,
                model.architecture
            );
        }
        let usual_optimizer =
            if has_norm || schedule.melts() { Optimizer::Nesterov } else { Optimizer::Adam };
        let optimizer = options.optimizer.unwrap_or(usual_optimizer);
        let warm_up =
            options.warm_up.map_or(0.05 * steps as f64, |epochs| epochs * f64::from(steps_per_epoch));
        ensure!(
            (0.0..=steps as f64).contains(&warm_up.round()),
            "--warm-up is longer than the run; give fewer epochs of it"
        );

        // Small batches are noisy, and only a rate that warms up can be high.
        let warms_up = matches!(schedule, Schedule::Cosine | Schedule::OneCycle | Schedule::Cyclical);
        let scale = if schedule.melts() { 1.0 } else { (batch as f64 / 128.0).min(1.0).sqrt() };
        let (usual_lr, usual_decay) = match optimizer {
            Optimizer::Sgd | Optimizer::Nesterov if schedule.melts() => (MELTER_START, 5e-4),
            Optimizer::Sgd | Optimizer::Nesterov => (if has_norm || warms_up { 0.1 } else { 0.03 }, 5e-4),
            Optimizer::Adam => (if warms_up { 3e-3 } else { 1e-3 }, 0.0),
            Optimizer::Adamw => (if warms_up { 3e-3 } else { 1e-3 }, 0.01),
        };
        // With momentum, MELTER's highest rates leave a network without batch norm dead.
        let is_fragile = schedule.melts() && !has_norm && optimizer.moments() == 1;
        let usual_momentum = if is_fragile { 0.0 } else { 0.9 };
        let (lr, momentum) =
            (options.lr.unwrap_or(usual_lr * scale), options.momentum.unwrap_or(usual_momentum));
        let weight_decay = options.weight_decay.unwrap_or(usual_decay);
        ensure!(
            lr > 0.0 && (lr as f32).is_finite(),
            "give --lr a rate above 0 and below 1e38, such as 0.001, not {lr:?}"
        );
        ensure!(
            (0.0..1.0).contains(&momentum),
            "give --momentum a share from 0 to below 1, not {momentum:?}"
        );
        ensure!(
            (0.0..1e30).contains(&weight_decay),
            "give --weight-decay a number such as 5e-4, not {weight_decay:?}"
        );
        let label_smoothing = options.label_smoothing.unwrap_or_default();
        ensure!(
            (0.0..1.0).contains(&label_smoothing),
            "give --label-smoothing a share from 0 to below 1, such as 0.1, not {label_smoothing:?}"
        );
        let (steps, warm_up, seed) = (steps as u32, warm_up.round() as u32, options.seed);
        Ok(Self {
            batch,
            steps,
            steps_per_epoch,
            optimizer,
            lr,
            schedule,
            warm_up,
            momentum,
            weight_decay,
            loss,
            label_smoothing,
            augment,
            noise,
            seed,
        })
    }

    /// The number of epochs, the last of which may be cut short.
    pub fn epochs(&self) -> u32 {
        self.steps.div_ceil(self.steps_per_epoch)
    }

    /// The learning rate of a step, which counts from 0. MELTER multiplies it by a factor for each epoch.
    pub fn rate(&self, step: u32) -> f64 {
        self.lr * self.schedule.share(step, self.steps, self.warm_up)
    }
}

/// With the deviation of the noise.
fn augmentation(options: &Options, model: &Model) -> Result<(Augment, f64)> {
    let implied = options.noise.map(|_| Augment::default().with(Augmentation::Noise));
    let augment = options.augment.or(implied).unwrap_or_default();
    ensure!(
        options.noise.is_none() || augment.has(Augmentation::Noise),
        "--noise is for the augmentation `noise`; add that to --augment. To compare, give --vary noise=0,0.1"
    );
    augment.check(!model.input.is_vector())?;
    let noise = options.noise.unwrap_or(if augment.has(Augmentation::Noise) { USUAL_NOISE } else { 0.0 });
    ensure!(
        (0.0..=10.0).contains(&noise),
        "give --noise a deviation of up to 10, such as 0.1, not {noise:?}"
    );
    Ok((augment, noise))
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [steps, epochs] = [(self.steps, "step"), (self.epochs(), "epoch")]
            .map(|(count, unit)| format!("{count} {unit}{}", if count == 1 { "" } else { "s" }));
        write!(f, "{steps} of {} in {epochs}, ", self.batch)?;
        self.optimizer.serialize(&mut *f)?;
        write!(f, ", ")?;
        self.schedule.serialize(&mut *f)?;
        write!(f, " at a rate of {}", self.lr as f32)?;
        if self.loss != Loss::default() {
            write!(f, ", ")?;
            self.loss.serialize(&mut *f)?;
            write!(f, " loss")?;
        }
        if self.label_smoothing > 0.0 {
            write!(f, ", labels smoothed by {}", self.label_smoothing)?;
        }
        if !self.augment.is_empty() {
            write!(f, ", augmented by {}", self.augment)?;
        }
        if self.augment.has(Augmentation::Noise) { write!(f, " of {}", self.noise) } else { Ok(()) }
    }
}
