//! How good predictions are.

use serde::Serialize;

use super::Prediction;

/// Predictions against their labels. A label that the model does not know counts as a mistake.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// The share of the samples that are right.
    pub accuracy: f64,
    /// The mean recall of the labels that occur.
    pub balanced_accuracy: f64,
    /// The mean cross-entropy of the samples whose labels the model knows, in nats.
    pub loss: f64,
    /// For each class of the model, the share of its samples that are right, if it has any.
    pub recall: Vec<Option<f64>>,
    /// For each class of the model, its samples.
    pub counts: Vec<u64>,
    /// The samples whose labels the model does not know.
    pub unknown: u64,
}

impl Scores {
    /// From each sample's class in the model, if it has one, and the number of labels that have none.
    /// Where no label is known there are no scores.
    pub(super) fn of(predictions: &[Prediction], classes: usize, unknown_labels: usize) -> Option<Self> {
        let (mut counts, mut right, mut loss) = (vec![0u64; classes], vec![0u64; classes], 0.0);
        for prediction in predictions {
            let Some(label) = prediction.label else { continue };
            counts[label as usize] += 1;
            right[label as usize] += u64::from(label == prediction.class);
            loss += f64::from(prediction.loss);
        }
        let known = Some(counts.iter().sum::<u64>()).filter(|&known| known > 0)?;
        let share = |(&right, &count): (&u64, &u64)| (count > 0).then(|| right as f64 / count as f64);
        let recall = Vec::from_iter(right.iter().zip(&counts).map(share));
        let labels = recall.iter().flatten().count() + unknown_labels;
        Some(Self {
            accuracy: right.iter().sum::<u64>() as f64 / predictions.len() as f64,
            balanced_accuracy: recall.iter().flatten().sum::<f64>() / labels as f64,
            loss: loss / known as f64,
            recall,
            counts,
            unknown: predictions.len() as u64 - known,
        })
    }
}
