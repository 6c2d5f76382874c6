//! The result of a selection.

use serde::{Deserialize, Serialize};

use super::{Fallback, Guidance, Method};

/// The result of [`select`](super::select). What it has for each sample follows the data set, which may be a part of its source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Selection {
    /// The positions of the kept samples in the source, ascending.
    pub indices: Vec<u32>,
    /// Whether each sample is kept.
    pub selected: Vec<bool>,
    /// The cEntMax score of each sample, in nats.
    pub scores: Vec<f64>,
    /// Each sample's rank in its class, 0 for the highest score, if [`Options::ranks`](super::Options::ranks) asked for it.
    pub ranks: Option<Vec<u32>>,
    /// The outcome for each class.
    pub classes: Vec<ClassSummary>,
    /// The scaled pivots one after the other, if [`Options::pivots`](super::Options::pivots) asked for them.
    pub pivots: Option<Vec<f32>>,
    /// The method that chose.
    pub method: Method,
    /// Why that is not [`Method::Predictive`], if that was asked for.
    pub fallback: Option<Fallback>,
    /// What its proxy found, if it is.
    pub guidance: Option<Guidance>,
}

/// What became of one class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClassSummary {
    /// Its name.
    pub label: String,
    /// The samples that it has.
    pub samples: u32,
    /// The samples that it keeps.
    pub kept: u32,
    /// The lowest score of all its samples.
    pub min_score: f64,
    /// The highest.
    pub max_score: f64,
    /// How many of their labels are [`suspects`](Guidance::suspects), if a proxy judged them.
    pub suspects: Option<u32>,
}

impl Selection {
    /// The number of [`suspects`](Guidance::suspects), if a proxy judged the labels.
    pub fn suspects(&self) -> Option<usize> {
        self.classes.iter().map(|class| class.suspects.map(|count| count as usize)).sum()
    }
}
