//! What a user asks of the Dense Optimizer.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::problem::Problem;
use super::{Cost, STAGES, Task};
use crate::autodiff::ops::loss::MOST_CLASSES;
use crate::error::ensure;
use crate::nn::DEEPEST;
use crate::{Result, Shape};

const USUAL_BUDGET: Cost = Cost { parameters: 7_100_000, macs: 900_000_000 };
/// The parameters must fit the 2 GiB that a device can bind.
pub(super) const WIDEST_BUDGET: Cost = Cost { parameters: 500_000_000, macs: 1 << 60 };
/// The stem, the three transitions and the head.
pub(super) const OTHER_LAYERS: usize = STAGES + 1;

/// The budgets and the constraints of a design. The defaults are the command line's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The most parameters, such as 300K or 7.1M. With neither budget they are 7.1M and 0.9G
    #[cfg_attr(feature = "cli", arg(long, value_name = "COUNT", value_parser = parse_budget))]
    pub params: Option<u64>,

    /// The most multiply-accumulates for one image, such as 30M or 0.9G
    #[cfg_attr(feature = "cli", arg(long, value_name = "COUNT", value_parser = parse_budget))]
    pub macs: Option<u64>,

    /// The side of the images
    #[cfg_attr(feature = "cli", arg(long, value_name = "PIXELS", default_value_t = Self::default().side))]
    pub side: usize,

    /// Their channels
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().channels))]
    pub channels: usize,

    /// Their classes
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().classes))]
    pub classes: usize,

    /// The most layers with weights: two for each dense layer, and five more
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().depth))]
    pub depth: usize,

    /// The weight of each stage's entropy in the objective: one for all, or four
    #[cfg_attr(feature = "cli", arg(long, value_name = "A,B,C,D", value_delimiter = ',', default_values_t = Self::default().alpha))]
    pub alpha: Vec<f64>,

    /// The weight of the power law's a − b
    #[cfg_attr(feature = "cli", arg(long, value_name = "WEIGHT", default_value_t = Self::default().beta))]
    pub beta: f64,

    /// How far the logarithm of the entropy up to a stage may lie from the power law; inf for any
    #[cfg_attr(feature = "cli", arg(long, value_name = "DISTANCE", default_value_t = Self::default().residual))]
    pub residual: f64,

    /// The least width that a stage has for each of its layers
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().width_per_layer))]
    pub width_per_layer: usize,

    /// The most that a stage is wider than the one before; inf for any
    #[cfg_attr(feature = "cli", arg(long, value_name = "FACTOR", default_value_t = Self::default().widening))]
    pub widening: f64,

    /// Drop the usual order of the stages' layers, L1 ≤ L2 ≤ L3 and L2 ≤ L4
    #[cfg_attr(feature = "cli", arg(long))]
    pub any_order: bool,

    /// The growth rates to choose from
    #[cfg_attr(feature = "cli", arg(long, value_name = "A,B", value_delimiter = ',', default_value = listed(Self::default().growths)))]
    pub growths: Vec<usize>,

    /// The sides of kernels to choose from
    #[cfg_attr(feature = "cli", arg(long, value_name = "A,B", value_delimiter = ',', default_value = listed(Self::default().kernels)))]
    pub kernels: Vec<usize>,

    /// Stop after this long, with the best design so far and the gap to its bound
    #[cfg_attr(feature = "cli", arg(long, value_name = "SECONDS"))]
    pub time_limit: Option<f64>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            params: None,
            macs: None,
            side: 32,
            channels: 3,
            classes: 10,
            depth: 130,
            alpha: vec![1.0],
            beta: 0.1,
            residual: 0.1,
            width_per_layer: 10,
            widening: 3.0,
            any_order: false,
            growths: vec![12, 24, 40],
            kernels: vec![3, 5, 7],
            time_limit: None,
        }
    }
}

/// As a user would type it.
#[cfg(feature = "cli")]
fn listed(values: Vec<usize>) -> String {
    Vec::from_iter(values.iter().map(ToString::to_string)).join(",")
}

#[cfg(feature = "cli")]
fn parse_budget(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_uppercase();
    // Moving the point in the text is exact, where multiplying would round.
    let scaled = |(unit, power)| Some(format!("{}e{power}", text.strip_suffix(unit)?.trim_end()));
    let number =
        [('K', 3), ('M', 6), ('G', 9), ('B', 9), ('T', 12)].into_iter().find_map(scaled).unwrap_or(text);
    let count = number.parse().ok().filter(|count| (1.0..f64::INFINITY).contains(count));
    count.map(|count| count as u64).ok_or("give a count such as 300000, 300K, 7.1M or 0.9G")
}

impl Options {
    pub(super) fn problem(&self) -> Result<Problem> {
        let &Self { side, channels, classes, depth, beta, residual, width_per_layer, widening, .. } = self;
        let (least_side, least_depth) = (1 << (STAGES - 1), 2 * STAGES + OTHER_LAYERS);
        ensure!(
            side >= least_side,
            "images of {side}×{side} are too small for four stages, since each transition halves them; give a --side of {least_side} or more"
        );
        Shape { height: side, width: side, channels }.check()?;
        ensure!((2..=MOST_CLASSES).contains(&classes), "give --classes a number from 2 to {MOST_CLASSES}");
        ensure!(
            (least_depth..=DEEPEST).contains(&depth),
            "give --depth a number from {least_depth} to {DEEPEST}"
        );
        ensure!(
            [1, STAGES].contains(&self.alpha.len())
                && self.alpha.iter().all(|alpha| (1e-3..=1e3).contains(alpha)),
            "give --alpha one weight or four, each from 0.001 to 1000"
        );
        ensure!((0.0..=1e3).contains(&beta), "give --beta a weight from 0 to 1000");
        ensure!(residual >= 0.01, "give --residual a distance of 0.01 or more");
        ensure!(width_per_layer <= 1000, "give --width-per-layer a number up to 1000");
        ensure!(widening >= 1.0, "give --widening a factor of 1 or more, since widths never shrink");
        ensure!(
            self.time_limit.is_none_or(|seconds| seconds >= 0.0),
            "give --time-limit a number of seconds"
        );
        ensure!(
            self.params <= Some(WIDEST_BUDGET.parameters),
            "give --params 500M at most, which is what a device can bind"
        );

        let [growths, kernels] =
            [&self.growths, &self.kernels].map(|list| Vec::from_iter(BTreeSet::from_iter(list.clone())));
        ensure!(
            (1..=16).contains(&growths.len()) && growths.iter().all(|growth| (1..=256).contains(growth)),
            "give --growths up to 16 rates, each from 1 to 256"
        );
        ensure!(
            !kernels.is_empty() && kernels.iter().all(|kernel| [1, 3, 5, 7].contains(kernel)),
            "give --kernels some of 1, 3, 5 and 7"
        );
        let open = if self.params.or(self.macs).is_some() { WIDEST_BUDGET } else { USUAL_BUDGET };
        let macs = self.macs.unwrap_or(open.macs).min(WIDEST_BUDGET.macs);
        Ok(Problem {
            task: Task { side, channels, classes },
            budget: Cost { parameters: self.params.unwrap_or(open.parameters), macs },
            most_layers: (depth - OTHER_LAYERS) / 2,
            alpha: std::array::from_fn(|stage| self.alpha[stage % self.alpha.len()]),
            beta,
            // No design comes near these, and they keep infinity out of the bounds.
            most_residual: residual.min(1e3),
            most_widening: widening.min(1e6),
            width_per_layer,
            order: if self.any_order { &[] } else { &[[0, 1], [1, 2], [1, 3]] },
            growths,
            kernels,
        })
    }
}
