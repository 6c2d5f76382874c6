//! What a selection is asked to do.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Fraction, Keep};

/// Which samples of a class to keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Method {
    /// What a briefly trained network finds hard but learnable, evenly spread over each class.
    #[default]
    Predictive,
    /// Evenly spaced ranks, so that every level of the score is kept.
    Spread,
    /// The highest scores: the cEntMax paper's rule.
    Centmax,
    /// A seeded random draw: the baseline.
    Random,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The options of a selection. The defaults are the command line's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// How much to keep.
    pub keep: Keep,
    /// Which samples of a class to keep.
    pub method: Method,
    /// Reach the total by capping every class at one size, so that rare classes stay whole.
    pub balance: bool,
    /// Centre each image before it is measured.
    pub center: bool,
    /// The seed of [`Method::Predictive`] and [`Method::Random`].
    pub seed: u64,
    /// Rank every sample. Without this, `centmax` and `random` need no sort.
    pub ranks: bool,
    /// Bring the pivots back too.
    pub pivots: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            keep: Keep::Fraction(Fraction(0.5)),
            method: Method::default(),
            balance: false,
            center: false,
            seed: 0,
            ranks: true,
            pivots: false,
        }
    }
}
