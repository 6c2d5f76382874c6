//! Whether a network is too small or too large for its data, and what to change.

use std::fmt;

use serde::Serialize;

use super::Layer;
use crate::design::Ebcle;
use crate::nn::{self, Architecture};
use crate::train::{Recipe, Record};

const LOW_ACCURACY: f64 = 0.9;
const WIDE_GAP: f64 = 0.05;
const MANY_SATURATED: f64 = 0.25;

/// Whether a network fits its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The data holds more than the network takes in: the thesis's indicator holds, and accuracy is under 90%.
    Overflow,
    /// It is deeper than EBCLE's estimate, and over 5 points better on its training data than on its validation data.
    Underflow,
    /// Neither was found.
    Neither,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How a run did in the epoch that gave its weights.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Accuracies {
    /// On the samples that it was trained on, without augmentation once it is finished.
    pub training_accuracy: f64,
    /// If it had validation data.
    pub validation_accuracy: Option<f64>,
    /// On its augmented batches, if it had any.
    pub augmented_accuracy: Option<f64>,
}

impl Accuracies {
    /// Unless no epoch is done.
    pub fn of(recipe: &Recipe, record: &Record) -> Option<Self> {
        record.result().map(|epoch| Self {
            training_accuracy: record.plain_accuracy.unwrap_or(epoch.accuracy),
            validation_accuracy: epoch.validation_accuracy,
            augmented_accuracy: (!recipe.augment.is_empty()).then_some(epoch.accuracy),
        })
    }
}

/// A network's layers, as its family counts them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Depth {
    /// Its own.
    pub depth: usize,
    /// What EBCLE gives the family for these images. A stack of layers counts as a ResNet.
    pub ebcle_depth: usize,
}

impl Depth {
    pub(super) fn of(architecture: &Architecture, ebcle: Ebcle) -> Self {
        let (depth, estimate) = match *architecture {
            Architecture::Compact { .. } => (4, ebcle.resnet.depth),
            Architecture::Resnet { depth, .. } => (depth, ebcle.resnet.depth),
            Architecture::Densenet { depth, .. } => (depth, ebcle.densenet.depth),
            Architecture::Resnext { depth, .. } => (depth, ebcle.resnext.depth),
            Architecture::Stack { ref layers } => {
                let has_weights =
                    |layer: &&nn::Layer| matches!(layer, nn::Layer::Conv { .. } | nn::Layer::Dense { .. });
                (layers.iter().filter(has_weights).count() + 1, ebcle.resnet.depth)
            }
            Architecture::DensenetBc { ref stages } => (
                stages.iter().map(|stage| 2 * stage.layers + 1).sum::<usize>() + 1,
                stages.len() as u32 * (2 * ebcle.blocks + 1) + 1,
            ),
        };
        Self { depth, ebcle_depth: estimate as usize }
    }
}

fn wider(architecture: &Architecture) -> String {
    match *architecture {
        Architecture::Compact { width }
        | Architecture::Resnet { width, .. }
        | Architecture::Densenet { growth: width, .. }
        | Architecture::Resnext { width, .. } => format!("widen it, as with --width {}", 2 * width),
        _ => "give the first layers of its model file more channels".into(),
    }
}

fn shorter(architecture: &Architecture, depth: usize) -> String {
    match architecture.to_string().split_once('-').filter(|(_, own)| own.parse::<usize>().is_ok()) {
        Some((family, _)) => {
            format!("shorten it to --model {family}-{depth}, or to what `design ebcle` writes")
        }
        None => format!("shorten its model file to about {depth} layers"),
    }
}

fn saturation(layers: &[Layer]) -> Option<String> {
    let worst = layers.iter().rev().max_by(|a, b| a.saturated_share.total_cmp(&b.saturated_share))?;
    let (name, constant, channels) =
        (&worst.name, worst.saturated_channels, worst.activations.shape.channels);
    (worst.saturated_share > MANY_SATURATED).then(|| {
        format!("{constant} of the {channels} channels of {name} are constant; unless training was very short, give a lower --lr")
    })
}

/// With the reason, and the advice in the order in which to follow it.
pub(super) fn judge(
    architecture: &Architecture,
    layers: &[Layer],
    loses_information: bool,
    Depth { depth, ebcle_depth }: Depth,
    accuracies: Option<Accuracies>,
) -> (Verdict, String, Vec<String>) {
    let mut advice = Vec::from_iter(saturation(layers));
    let Some(Accuracies { training_accuracy, validation_accuracy, augmented_accuracy }) = accuracies else {
        return (
            Verdict::Neither,
            "without the accuracies of a finished epoch, neither can be shown".into(),
            advice,
        );
    };
    // Dropout can put training below validation, and a network of negatives fits only its own batches.
    let fit =
        [validation_accuracy, augmented_accuracy].into_iter().flatten().fold(training_accuracy, f64::max);
    let gap = validation_accuracy.map(|validation| training_accuracy - validation);
    let (is_low, overfits) = (fit < LOW_ACCURACY, gap.is_some_and(|gap| gap > WIDE_GAP));
    let (percent, points) = (100.0 * fit, 100.0 * gap.unwrap_or_default());
    if overfits {
        let means =
            if augmented_accuracy.is_some() { "a higher --weight-decay" } else { "--augment crop,flip" };
        advice.push(format!(
            "close the gap of {points:.1} points between training and validation with more data or {means}"
        ));
    }

    if overfits && depth > ebcle_depth {
        advice.insert(0, shorter(architecture, ebcle_depth));
        let reason = format!(
            "it has {depth} layers where EBCLE calls for {ebcle_depth}, and training is {points:.1} points ahead of validation"
        );
        return (Verdict::Underflow, reason, advice);
    }
    if loses_information && is_low {
        let first = if advice.is_empty() {
            "train for more --epochs while accuracy still rises, and then"
        } else {
            "after that,"
        };
        advice.push(format!("{first} {}", wider(architecture)));
        let reason = format!(
            "its first layer has less entropy and SNR than the input, and its accuracy reaches only {percent:.1}%"
        );
        return (Verdict::Overflow, reason, advice);
    }
    if is_low && advice.is_empty() {
        advice.push("train for more --epochs, or with another --lr".into());
    }
    let width = if is_low {
        "its first layer shows no sign of overflow".into()
    } else {
        format!("its accuracy reaches {percent:.1}%")
    };
    let length = match gap {
        _ if depth <= ebcle_depth => format!("its {depth} layers are within EBCLE's {ebcle_depth}"),
        Some(_) => "training is not over 5 points ahead of validation".into(),
        None => "it has no validation accuracy to judge its depth by".into(),
    };
    (Verdict::Neither, format!("{width}, and {length}"), advice)
}
