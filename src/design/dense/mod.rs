//! The Dense Optimizer: the DenseNet-BC with the highest structural entropy within a budget, proven by branch and bound.
//!
//! ```
//! use gpu_entsel::design::dense::{Options, design};
//!
//! let design = design(&Options { params: Some(300_000), macs: Some(30_000_000), ..Options::default() }, &())?;
//! assert!(design.optimal && design.network.cost.parameters <= 300_000);
//!
//! let options = gpu_entsel::train::Options { model: design.network.architecture(), ..Default::default() };
//! # Ok::<(), gpu_entsel::Error>(())
//! ```

mod bound;
mod cost;
mod entropy;
mod options;
mod problem;
mod propagate;
mod region;
mod relaxation;
mod search;

#[cfg(test)]
mod tests;

use std::array::from_fn;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::nn::{Architecture, Stage};
use crate::{Error, Monitor, Result};
pub use cost::{Cost, Task};
pub use entropy::{PowerLaw, stage_entropy};
pub use options::Options;
use options::{OTHER_LAYERS, WIDEST_BUDGET};
use problem::Problem;
use region::{Form, Forms};
use search::Search;

/// The dense blocks of a design.
pub const STAGES: usize = 4;

/// DenseNet-121, with the stem of these networks for small images.
pub const DENSENET_121: [Stage; STAGES] = [
    Stage { width: 64, layers: 6, growth: 32, kernel: 3 },
    Stage { width: 128, layers: 12, growth: 32, kernel: 3 },
    Stage { width: 256, layers: 24, growth: 32, kernel: 3 },
    Stage { width: 512, layers: 16, growth: 32, kernel: 3 },
];

/// The result of [`design`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Design {
    /// The best that was found.
    #[serde(flatten)]
    pub network: Scored,
    /// Whether it is proven that none scores higher.
    pub optimal: bool,
    /// No design scores higher than this.
    pub bound: f64,
    /// How far that is above the network's objective, as a share of the objective.
    pub gap: f64,
    /// The budget of parameters that applied.
    pub most_parameters: u64,
    /// That of multiply-accumulates, if there was one.
    pub most_macs: Option<u64>,
    /// What it is for.
    #[serde(flatten)]
    pub task: Task,
    /// [`DENSENET_121`] for the same task and objective.
    pub densenet_121: Scored,
}

/// A DenseNet-BC with its figures.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scored {
    /// In order.
    pub stages: [ScoredStage; STAGES],
    /// Its layers with weights.
    pub depth: usize,
    /// Of all of it.
    #[serde(flatten)]
    pub cost: Cost,
    /// The power law through its entropies.
    pub fit: PowerLaw,
    /// Σ α · entropy + β (a − b).
    pub objective: f64,
}

/// A stage with its figures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ScoredStage {
    /// Its layers.
    #[serde(flatten)]
    pub stage: Stage,
    /// Of the maps that it works on.
    pub side: usize,
    /// See [`stage_entropy`].
    pub entropy: f64,
    /// See [`Task::stage_cost`].
    #[serde(flatten)]
    pub cost: Cost,
}

impl Scored {
    fn new(problem: &Problem, stages: &[Stage; STAGES]) -> Self {
        let (task, entropies) = (problem.task, problem.entropies(stages));
        let (fit, costs) = (PowerLaw::fit(entropies), task.costs(stages));
        Self {
            stages: from_fn(|i| ScoredStage {
                stage: stages[i],
                side: task.side_at(i),
                entropy: entropies[i],
                cost: costs[i],
            }),
            depth: stages.iter().map(|stage| 2 * stage.layers).sum::<usize>() + OTHER_LAYERS,
            cost: task.cost(stages),
            fit,
            objective: problem.objective(entropies, &fit),
        }
    }

    /// The network to train.
    pub fn architecture(&self) -> Architecture {
        Architecture::DensenetBc { stages: self.stages.iter().map(|scored| scored.stage).collect() }
    }
}

/// Searches on all cores. If nothing fits the budgets, the error names the smallest that something does.
pub fn design(options: &Options, monitor: &dyn Monitor) -> Result<Design> {
    let problem = &options.problem()?;
    let limit = options.time_limit.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
    let forms = &Form::all(problem);
    let Some((best, open_bound)) = Search::new(problem, forms, monitor).optimum(deadline)? else {
        return Err(Error::Invalid(why_nothing_fits(problem, forms, monitor)?));
    };
    let bound = open_bound.unwrap_or(best.objective);
    Ok(Design {
        network: Scored::new(problem, &best.stages),
        optimal: open_bound.is_none(),
        bound,
        gap: (bound - best.objective) / best.objective.abs(),
        most_parameters: problem.budget.parameters,
        most_macs: Some(problem.budget.macs).filter(|&macs| macs < WIDEST_BUDGET.macs),
        task: problem.task,
        densenet_121: Scored::new(problem, &DENSENET_121),
    })
}

/// Raises the parameters if they alone allow nothing, and then the operations, each by the least that will do.
fn why_nothing_fits(problem: &Problem, forms: &Forms, monitor: &dyn Monitor) -> Result<String> {
    let fits = |budget: Cost| {
        Ok(Search::new(&Problem { budget, ..problem.clone() }, forms, monitor).any()?.is_some())
    };
    if !fits(WIDEST_BUDGET)? {
        return Ok("no design meets these constraints within 500M parameters; give a larger --residual, --widening or --depth".into());
    }
    let given = problem.budget;
    let parameters = least_from(given.parameters, |parameters| fits(Cost { parameters, ..WIDEST_BUDGET }))?;
    let macs = least_from(given.macs, |macs| fits(Cost { parameters, macs }))?;
    let raised = [("--params", parameters, given.parameters), ("--macs", macs, given.macs)];
    let raised = raised
        .iter()
        .filter(|(_, least, given)| least > given)
        .map(|(flag, least, _)| format!("{flag} {least}"));
    Ok(format!(
        "no design fits this budget; the smallest that does takes {}",
        Vec::from_iter(raised).join(" ")
    ))
}

/// The least number from `low` on that `fits`. Some number must.
fn least_from(mut low: u64, fits: impl Fn(u64) -> Result<bool>) -> Result<u64> {
    let mut high = low;
    while !fits(high)? {
        (low, high) = (high + 1, 2 * high + 1);
    }
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if fits(middle)? { (low, middle) } else { (middle + 1, high) };
    }
    Ok(low)
}
