//! What is to be made large, and within which limits.

use std::array::from_fn;

use super::{Cost, PowerLaw, STAGES, Task, stage_entropy};
use crate::nn::Stage;

/// Every width is a multiple of this.
pub(super) const WIDTH_STEP: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Problem {
    pub task: Task,
    pub budget: Cost,
    /// Of all stages together.
    pub most_layers: usize,
    pub alpha: [f64; STAGES],
    pub beta: f64,
    pub most_residual: f64,
    pub width_per_layer: usize,
    pub most_widening: f64,
    /// Each first stage has no more layers than the second.
    pub order: &'static [[usize; 2]],
    pub growths: Vec<usize>,
    pub kernels: Vec<usize>,
}

impl Problem {
    pub fn entropies(&self, stages: &[Stage; STAGES]) -> [f64; STAGES] {
        from_fn(|place| stage_entropy(stages[place], self.task.pixels(place)))
    }

    pub fn objective(&self, entropies: [f64; STAGES], fit: &PowerLaw) -> f64 {
        (0..STAGES).map(|stage| self.alpha[stage] * entropies[stage]).sum::<f64>()
            + self.beta * (fit.a - fit.b)
    }

    /// The objective of stages with allowed growths, kernels and widths, if they meet the other constraints too.
    pub fn score(&self, stages: &[Stage; STAGES]) -> Option<f64> {
        let cost = self.task.cost(stages);
        let widens = |pair: &[Stage]| {
            (1.0..=self.most_widening).contains(&(pair[1].width as f64 / pair[0].width as f64))
        };
        let has_shape = cost.parameters <= self.budget.parameters
            && cost.macs <= self.budget.macs
            && stages.iter().map(|stage| stage.layers).sum::<usize>() <= self.most_layers
            && stages.iter().all(|stage| stage.width >= self.width_per_layer * stage.layers)
            && stages.windows(2).all(widens)
            && self.order.iter().all(|&[fewer, more]| stages[fewer].layers <= stages[more].layers);
        let entropies = has_shape.then(|| self.entropies(stages))?;
        let fit = PowerLaw::fit(entropies);
        fit.residuals
            .iter()
            .all(|residual| residual.abs() <= self.most_residual)
            .then(|| self.objective(entropies, &fit))
    }
}
