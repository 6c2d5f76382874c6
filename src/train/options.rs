//! What a user asks of training.

use serde::{Deserialize, Serialize};

use super::{Augment, Loss, Optimizer, Schedule};
use crate::nn::Architecture;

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

    /// Without it adam, or nesterov for a network with batch norm and for melter
    #[cfg_attr(feature = "cli", arg(long, value_enum, ignore_case = true))]
    pub optimizer: Option<Optimizer>,

    /// The highest learning rate, or melter's first. Without it, one that suits the optimiser and the schedule
    #[cfg_attr(feature = "cli", arg(long, value_name = "RATE", value_parser = parse_number))]
    pub lr: Option<f64>,

    /// How the learning rate changes; one-cycle without it
    #[cfg_attr(feature = "cli", arg(long, value_enum, ignore_case = true))]
    pub schedule: Option<Schedule>,

    /// The epochs of warm-up in the cosine schedule; 5% of the run without it
    #[cfg_attr(feature = "cli", arg(long, value_name = "EPOCHS", value_parser = parse_number))]
    pub warm_up: Option<f64>,

    /// SGD's momentum, or Adam's first beta. Without it 0.9, or for melter without batch norm 0
    #[cfg_attr(feature = "cli", arg(long, value_name = "SHARE", value_parser = parse_number))]
    pub momentum: Option<f64>,

    /// Without it 5e-4 for sgd and nesterov, 0 for adam and 0.01 for adamw
    #[cfg_attr(feature = "cli", arg(long, value_name = "DECAY", value_parser = parse_number))]
    pub weight_decay: Option<f64>,

    /// What training makes small; cross-entropy without it
    #[cfg_attr(feature = "cli", arg(long, value_enum, ignore_case = true))]
    pub loss: Option<Loss>,

    /// The share of each target that is spread evenly over all classes, such as 0.1
    #[cfg_attr(feature = "cli", arg(long, value_name = "SHARE", value_parser = parse_number))]
    pub label_smoothing: Option<f64>,

    /// Vary the training samples by some of negative, negative-only, crop, flip, erase, mixup and noise, such as
    /// crop,flip or crop+flip
    #[cfg_attr(feature = "cli", arg(long, value_name = "A,B"))]
    pub augment: Option<Augment>,

    /// The deviation of the augmentation `noise`, where pixels are in 0..1; 0.1 without it
    #[cfg_attr(feature = "cli", arg(long, value_name = "DEVIATION", value_parser = parse_number))]
    pub noise: Option<f64>,

    /// Seeds the weights, the order of the samples, dropout and augmentation.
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
