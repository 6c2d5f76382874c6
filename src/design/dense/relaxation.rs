//! Within a region, the objective and the constraints as sums with a term for each stage.
//!
//! Each errs on the side of the designs, by an amount that falls with the square of the region's extent.

use std::array::from_fn;
use std::sync::LazyLock;

use super::entropy::running_sums;
use super::problem::Problem;
use super::region::{Form, Hull};
use super::{PowerLaw, STAGES};

/// Covers the rounding of f64, in the logarithms and relative to the budgets.
const MARGIN: f64 = 1e-11;

/// The fit through a logarithm of 1 among zeros, which gives that logarithm's weight in ln a, b and the residuals.
static UNIT_FITS: LazyLock<[PowerLaw; STAGES]> =
    LazyLock::new(|| from_fn(|stage| PowerLaw::through(from_fn(|other| f64::from(stage == other)))));

/// `constant` + Σ slope · entropy.
#[derive(Clone, Copy, Debug)]
pub(super) struct Linear {
    pub constant: f64,
    pub slopes: [f64; STAGES],
}

impl Linear {
    pub fn at(&self, entropies: [f64; STAGES]) -> f64 {
        self.constant + (0..STAGES).map(|stage| self.slopes[stage] * entropies[stage]).sum::<f64>()
    }

    pub fn highest(&self, hulls: &[Hull; STAGES]) -> f64 {
        self.at(from_fn(|stage| hulls[stage].entropies[usize::from(self.slopes[stage] > 0.0)]))
    }
}

/// The logarithm of the entropy up to a stage lies between its chord and the tangent beside that.
#[derive(Clone, Copy)]
struct Chord {
    slope: f64,
    intercepts: [f64; 2],
}

impl Chord {
    fn new(low: f64, high: f64) -> Self {
        let slope = if high - low > 1e-6 * low { (high / low).ln() / (high - low) } else { low.recip() };
        Self { slope, intercepts: [low.ln() - slope * low - MARGIN, -slope.ln() - 1.0 + MARGIN] }
    }
}

/// No less than `constant` + Σ weight · logarithm.
fn above(chords: &[Chord; STAGES], constant: f64, weights: [f64; STAGES]) -> Linear {
    let intercept = |i: usize| weights[i] * chords[i].intercepts[usize::from(weights[i] > 0.0)];
    Linear {
        constant: constant + (0..STAGES).map(intercept).sum::<f64>(),
        slopes: from_fn(|stage| (stage..STAGES).map(|i| weights[i] * chords[i].slope).sum()),
    }
}

pub(super) struct Relaxation {
    /// No less than the objective.
    pub objective: Linear,
    /// No less than the room that each residual has, upwards and downwards.
    pub slacks: [Linear; 2 * STAGES],
    /// Whether every design meets the residuals, and would score higher with more entropy in any stage.
    pub is_monotone: bool,
    /// The parameters and the operations of each weight of a transition.
    weight_costs: [[f64; 2]; STAGES],
    budget: [f64; 2],
    hulls: [Hull; STAGES],
}

impl Relaxation {
    pub fn new(problem: &Problem, hulls: &[Hull; STAGES]) -> Self {
        let unit_fits = &*UNIT_FITS;
        let [lows, highs] = [0, 1].map(|end| running_sums(hulls.map(|hull| hull.entropies[end])));
        let chords = from_fn(|stage| Chord::new(lows[stage], highs[stage]));
        let slack = |row: usize| {
            let sign = if row < STAGES { -1.0 } else { 1.0 };
            above(&chords, problem.most_residual, unit_fits.map(|fit| sign * fit.residuals[row % STAGES]))
        };

        // a is the exponential of a weighted sum of the logarithms, and lies below its chord.
        let of_log_a = unit_fits.map(|fit| fit.a.ln());
        let [low, high] = [-1.0, 1.0]
            .map(|sign| sign * above(&chords, 0.0, of_log_a.map(|weight| sign * weight)).highest(hulls));
        let slope = low.exp() * (high - low).exp_m1() / (high - low);
        let weights = from_fn(|i| problem.beta * (slope * of_log_a[i] - unit_fits[i].b));
        let mut objective = above(&chords, problem.beta * (low.exp() - slope * low), weights);
        (0..STAGES).for_each(|stage| objective.slopes[stage] += problem.alpha[stage]);

        let slacks: [Linear; 2 * STAGES] = from_fn(slack);
        let most_loss = |i: usize| (high.exp() * (-of_log_a[i]).max(0.0) + unit_fits[i].b.max(0.0)) / lows[i];
        let rises =
            |stage: usize| problem.alpha[stage] > problem.beta * (stage..STAGES).map(most_loss).sum::<f64>();
        // A residual that never has more room one way than the whole band is never past its other side.
        let is_within = |slack: &Linear| slack.highest(hulls) < 2.0 * problem.most_residual;
        Self {
            objective,
            is_monotone: slacks.iter().all(is_within) && (0..STAGES).all(rises),
            slacks,
            weight_costs: from_fn(|stage| [1.0, problem.task.pixels(stage) as f64]),
            budget: [problem.budget.parameters, problem.budget.macs].map(|most| most as f64 * (1.0 + MARGIN)),
            hulls: *hulls,
        }
    }

    /// A form's share of each budget, at a width of 0 and for each channel.
    ///
    /// A transition has output · next width weights, which is no less than its tangent plane at the least of both.
    pub fn shares(&self, stage: usize, form: &Form) -> [[f64; 2]; 2] {
        from_fn(|kind| {
            let (mut fixed, mut each) = (form.fixed_cost[kind], form.width_cost[kind]);
            if let Some(next) = self.hulls.get(stage + 1) {
                let for_output = self.weight_costs[stage][kind] * next.widths[0] as f64;
                fixed += for_output * (form.grown() as f64 - self.hulls[stage].outputs[0] as f64);
                each += for_output;
            }
            if let Some(earlier) = stage.checked_sub(1) {
                each += self.weight_costs[earlier][kind] * self.hulls[earlier].outputs[0] as f64;
            }
            [fixed / self.budget[kind], each / self.budget[kind]]
        })
    }
}
