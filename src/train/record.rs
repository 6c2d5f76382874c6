//! What a run has done so far.

use serde::{Deserialize, Serialize};

use crate::autodiff::Weights;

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
    /// The mean cross-entropy of the validation samples at its end.
    pub validation_loss: Option<f64>,
    /// Their accuracy.
    pub validation_accuracy: Option<f64>,
    /// The [kernel entropy](crate::autodiff::KernelEntropy) μ at its end, if the network has one.
    pub kernel_entropy_bits: Option<f64>,
}

/// How far a run has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The steps that are done.
    pub step: u32,
    /// The epochs that are done.
    pub epochs: Vec<Epoch>,
    /// For MELTER: the epoch whose weights are the result, which is the best on the validation data so far.
    pub best_epoch: Option<u32>,
    /// For an augmented run that is finished: its [`plain_accuracy`](super::Training::plain_accuracy).
    pub plain_accuracy: Option<f64>,
    /// The sums of the losses and of the right answers of the steps since the last epoch.
    pub(super) sums: [f64; 2],
}

impl Record {
    /// The epoch whose weights are the result so far.
    pub fn result(&self) -> Option<&Epoch> {
        self.epochs.iter().find(|epoch| Some(epoch.epoch) == self.best_epoch).or(self.epochs.last())
    }

    /// Whether an epoch validates better than the best so far: by its accuracy, and then by its loss.
    pub(super) fn is_beaten_by(&self, epoch: &Epoch) -> bool {
        let merit = |epoch: &Epoch| Some((epoch.validation_accuracy?, -epoch.validation_loss?));
        merit(epoch) > self.result().filter(|_| self.best_epoch.is_some()).and_then(merit)
    }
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
    /// The weights of the record's best epoch.
    pub best: Option<Weights>,
}
