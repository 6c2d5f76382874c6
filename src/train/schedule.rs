//! The learning rate at each step.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

/// MELTER's first rate.
pub(super) const MELTER_START: f64 = 0.1;

/// How the learning rate changes. The rate that is given is the highest, or MELTER's first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Schedule {
    /// It stays
    Constant,
    /// It falls to a tenth after half of the steps, and again after three quarters
    Step,
    /// It rises evenly over the warm-up, and falls to zero along a cosine
    Cosine,
    /// It rises from a 25th over 30% of the steps, and falls to almost zero
    OneCycle,
    /// It goes from a tenth up and back down, four times
    Cyclical,
    /// It cycles by how far the kernels' entropy is from the images'. The result is the best epoch on validation data
    Melter,
    /// The same cycle, as if that were always one bit
    MelterControl,
}

impl Schedule {
    /// Whether it is MELTER or its control, whose runs end with their best weights.
    pub fn melts(self) -> bool {
        matches!(self, Self::Melter | Self::MelterControl)
    }

    /// What the rate is multiplied by in the epoch after those that ended with these kernel entropies.
    ///
    /// MELTER's state is a function of them, so a run's history holds it.
    pub(super) fn factor(self, image_entropy: f64, kernel_entropies: impl Iterator<Item = f64>) -> f64 {
        let lowest = 0.5 / 10f64.powi(image_entropy.ceil() as i32);
        let advance = |(rate, count): (f64, f64), kernel_entropy: f64| {
            let distance =
                if self == Self::Melter { (image_entropy - kernel_entropy).abs().max(0.25) } else { 1.0 };
            let next = (rate / (distance * count)).min(1.0);
            if next < lowest { (MELTER_START, 1.0) } else { (next, count + 1.0) }
        };
        if self.melts() { kernel_entropies.fold((MELTER_START, 1.0), advance).0 / MELTER_START } else { 1.0 }
    }

    /// The share of the given rate at a step, which counts from 0.
    pub fn share(self, step: u32, steps: u32, warm_up: u32) -> f64 {
        let [step, steps, warm_up] = [step, steps, warm_up].map(f64::from);
        let along_cosine = |from: f64, to: f64, part: f64| to + (from - to) * (1.0 + (PI * part).cos()) / 2.0;
        match self {
            Self::Constant | Self::Melter | Self::MelterControl => 1.0,
            Self::Step => {
                0.1f64.powi([0.5, 0.75].iter().filter(|&&part| step >= part * steps).count() as i32)
            }
            Self::Cosine if step < warm_up => (step + 1.0) / warm_up,
            Self::Cosine => along_cosine(1.0, 0.0, (step - warm_up) / (steps - warm_up)),
            Self::OneCycle => match (0.3 * steps - 1.0).max(0.0) {
                peak if step < peak => along_cosine(0.04, 1.0, step / peak),
                peak => along_cosine(1.0, 4e-6, (step - peak) / (steps - 1.0 - peak).max(1.0)),
            },
            Self::Cyclical => 1.0 - 0.9 * (2.0 * (4.0 * step / steps).fract() - 1.0).abs(),
        }
    }
}
