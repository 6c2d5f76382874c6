//! What training makes small.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::autodiff::Graph;
use crate::nn::Model;

/// What training makes small. Validation and tests always measure the cross-entropy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Loss {
    /// The cross-entropy from the label to the softmax of the logits
    #[default]
    CrossEntropy,
    /// Cross-entropy, and the share by which the kernels' entropy lies below the images'
    Mcce,
    /// Cross-entropy times the square of the probability that is missing
    Focal,
    /// How far the label's logit is from leading the others, and zero, by 1
    Hinge,
}

impl Loss {
    /// The model's graph, ending in this loss. Only MCCE reads the `image_entropy`.
    pub(super) fn graph(self, model: &Model, image_entropy: f64) -> Result<Graph> {
        model.graph_ending(|graph, logits, targets| match self {
            Self::CrossEntropy => graph.cross_entropy(logits, targets),
            Self::Mcce => {
                graph.cross_entropy(logits, targets).and_then(|loss| graph.mcce(loss, image_entropy))
            }
            Self::Focal => graph.focal_loss(logits, targets),
            Self::Hinge => graph.hinge_loss(logits, targets),
        })
    }
}
