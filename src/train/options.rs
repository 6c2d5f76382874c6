//! What a user asks of training, and the recipe that fills in the rest.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Optimizer, Schedule};
use crate::Result;
use crate::autodiff::Graph;
use crate::error::ensure;
use crate::nn::Architecture;

const MOST_STEPS: u64 = 1_000_000_000;

/// How to train. What is left out follows from the model and the data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(
    feature = "cli",
    derive(clap::Args),
    command(next_help_heading = "Training"),
    group(id = "training")
)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The network.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub model: Architecture,

    /// The passes over the data. Without it 10, or 30 with batch norm, and more for a small data set
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", conflicts_with = "steps", value_parser = parse_count))]
    pub epochs: Option<u32>,

    /// In place of --epochs: the number of batches
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = parse_count))]
    pub steps: Option<u32>,

    /// The samples of each step; 128 without it
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = parse_count))]
    pub batch: Option<u32>,

    /// Without it adam, or nesterov for a network with batch norm
    #[cfg_attr(feature = "cli", arg(long, value_enum, ignore_case = true))]
    pub optimizer: Option<Optimizer>,

    /// The highest learning rate. Without it, one that suits the optimiser and the schedule
    #[cfg_attr(feature = "cli", arg(long, value_name = "RATE", value_parser = parse_number))]
    pub lr: Option<f64>,

    /// How the learning rate changes; one-cycle without it
    #[cfg_attr(feature = "cli", arg(long, value_enum, ignore_case = true))]
    pub schedule: Option<Schedule>,

    /// The epochs of warm-up in the cosine schedule; 5% of the run without it
    #[cfg_attr(feature = "cli", arg(long, value_name = "EPOCHS", value_parser = parse_number))]
    pub warm_up: Option<f64>,

    /// SGD's momentum, or Adam's first beta; 0.9 without it
    #[cfg_attr(feature = "cli", arg(long, value_name = "SHARE", value_parser = parse_number))]
    pub momentum: Option<f64>,

    /// Without it 5e-4 for sgd and nesterov, 0 for adam and 0.01 for adamw
    #[cfg_attr(feature = "cli", arg(long, value_name = "DECAY", value_parser = parse_number))]
    pub weight_decay: Option<f64>,

    /// What training makes small
    #[cfg_attr(feature = "cli", arg(long, value_enum, ignore_case = true, default_value_t))]
    pub loss: Loss,

    /// Seeds the weights, the order of the samples and dropout.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub seed: u64,

    /// Whether each image is centred on its non-zero pixels.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub center: bool,
}

#[cfg(feature = "cli")]
fn parse_count(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("give a whole number from 1")
}

#[cfg(feature = "cli")]
fn parse_number(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number| (0.0..f64::INFINITY).contains(number))
        .ok_or("give a number that is not negative")
}

/// What training makes small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Loss {
    /// The cross-entropy from the label to the softmax of the logits
    #[default]
    CrossEntropy,
}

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
    pub seed: u64,
}

impl Recipe {
    /// For training this graph on so many samples.
    pub fn new(options: &Options, graph: &Graph, samples: usize) -> Result<Self> {
        const ENOUGH_STEPS: u32 = 500;
        let has_norm = !graph.statistics().is_empty();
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

        let optimizer =
            options.optimizer.unwrap_or(if has_norm { Optimizer::Nesterov } else { Optimizer::Adam });
        let schedule =
            options.schedule.unwrap_or(options.warm_up.map_or(Schedule::OneCycle, |_| Schedule::Cosine));
        ensure!(
            options.warm_up.is_none() || schedule == Schedule::Cosine,
            "--warm-up is for --schedule cosine"
        );
        let warm_up =
            options.warm_up.map_or(0.05 * steps as f64, |epochs| epochs * f64::from(steps_per_epoch));
        ensure!(
            (0.0..=steps as f64).contains(&warm_up.round()),
            "--warm-up is longer than the run; give fewer epochs of it"
        );

        // Small batches are noisy, and only a rate that warms up can be high.
        let warms_up = !matches!(schedule, Schedule::Constant | Schedule::Step);
        let scale = (batch as f64 / 128.0).min(1.0).sqrt();
        let (usual_lr, usual_decay) = match optimizer {
            Optimizer::Sgd | Optimizer::Nesterov => (if has_norm || warms_up { 0.1 } else { 0.03 }, 5e-4),
            Optimizer::Adam => (if warms_up { 3e-3 } else { 1e-3 }, 0.0),
            Optimizer::Adamw => (if warms_up { 3e-3 } else { 1e-3 }, 0.01),
        };
        let (lr, momentum) = (options.lr.unwrap_or(usual_lr * scale), options.momentum.unwrap_or(0.9));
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
        let (steps, warm_up, &Options { loss, seed, .. }) = (steps as u32, warm_up.round() as u32, options);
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
            seed,
        })
    }

    /// The number of epochs, the last of which may be cut short.
    pub fn epochs(&self) -> u32 {
        self.steps.div_ceil(self.steps_per_epoch)
    }

    /// The learning rate of a step, which counts from 0.
    pub fn rate(&self, step: u32) -> f64 {
        self.lr * self.schedule.share(step, self.steps, self.warm_up)
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} steps of {} in {} epochs, ", self.steps, self.batch, self.epochs())?;
        self.optimizer.serialize(&mut *f)?;
        write!(f, ", ")?;
        self.schedule.serialize(&mut *f)?;
        write!(f, " at a rate of {}", self.lr as f32)
    }
}
