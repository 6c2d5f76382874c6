//! The structural entropy of a stage, and the power law that the stages should follow.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

use super::STAGES;
use crate::nn::Stage;

/// A stage's entropy as a function of its width, in which it rises and is concave.
#[derive(Clone, Copy, Debug)]
pub(super) struct Curve {
    pixels: f64,
    layers: f64,
    grown: f64,
    /// L ln k² + ln L!
    of_depth: f64,
}

impl Curve {
    pub fn new(Stage { layers, growth, kernel, .. }: Stage, pixels: u64) -> Self {
        let of_depth = (1..=layers).map(|layer| ((layer * kernel * kernel) as f64).ln()).sum();
        Self { pixels: pixels as f64, layers: layers as f64, grown: (layers * growth) as f64, of_depth }
    }

    pub fn at(&self, width: f64) -> f64 {
        (self.pixels * (width + self.grown)).ln() * (self.layers * width.ln() + self.of_depth)
    }
}

/// ln(r² (w + L K)) · (L ln(w k²) + ln L!), for a stage that works on r² pixels.
pub fn stage_entropy(stage: Stage, pixels: u64) -> f64 {
    Curve::new(stage, pixels).at(stage.width as f64)
}

/// The least-squares line through the logarithms of each stage's number i and of the entropy up to it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PowerLaw {
    /// The factor of a · iᵇ.
    pub a: f64,
    /// Its exponent.
    pub b: f64,
    /// How far each logarithm lies above the line.
    pub residuals: [f64; STAGES],
}

impl PowerLaw {
    /// For the entropy of each stage.
    pub fn fit(entropies: [f64; STAGES]) -> Self {
        Self::through(running_sums(entropies).map(f64::ln))
    }

    /// ln a, b and the residuals are all linear in these.
    pub(super) fn through(logs: [f64; STAGES]) -> Self {
        let places: [f64; STAGES] = from_fn(|stage| (stage as f64 + 1.0).ln());
        let [mean_place, mean_log] = [places, logs].map(|values| values.iter().sum::<f64>() / STAGES as f64);
        let moment =
            |values: [f64; STAGES]| (0..STAGES).map(|i| (places[i] - mean_place) * values[i]).sum::<f64>();
        let b = moment(logs) / moment(places);
        let log_a = mean_log - b * mean_place;
        Self { a: log_a.exp(), b, residuals: from_fn(|i| logs[i] - log_a - b * places[i]) }
    }
}

pub(super) fn running_sums(mut values: [f64; STAGES]) -> [f64; STAGES] {
    (1..STAGES).for_each(|stage| values[stage] += values[stage - 1]);
    values
}
