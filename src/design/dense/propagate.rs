//! Takes out of a region what one constraint alone forbids, and what another of its designs dominates.

use std::array::from_fn;

use super::STAGES;
use super::problem::{Problem, WIDTH_STEP};
use super::region::{Choice, Hull, Region, first_width};
use super::relaxation::{Linear, Relaxation};
use crate::nn::Stage;

/// By the limits on depth and shape, and by the residuals and the `wanted` objective.
pub(super) fn by_shape(
    region: &mut Region,
    problem: &Problem,
    relaxation: &Relaxation,
    mut hulls: [Hull; STAGES],
    wanted: f64,
) {
    for &[fewer, more] in problem.order {
        hulls[more].layers[0] = hulls[more].layers[0].max(hulls[fewer].layers[0]);
        hulls[fewer].layers[1] = hulls[fewer].layers[1].min(hulls[more].layers[1]);
    }
    for stage in (1..STAGES).chain((1..STAGES - 1).rev()) {
        let ([least, most], [next_least, next_most]) = (hulls[stage - 1].widths, hulls[stage].widths);
        let widening = problem.most_widening * (1.0 + 1e-12);
        hulls[stage].widths = [next_least.max(least), next_most.min((most as f64 * widening) as usize)];
        hulls[stage - 1].widths =
            [least.max((next_least as f64 / widening).ceil() as usize), most.min(next_most)];
    }
    let gain = Linear { constant: relaxation.objective.constant - wanted, ..relaxation.objective };
    for row in relaxation.slacks.iter().chain([&gain]) {
        let room = row.highest(&hulls);
        for (Hull { entropies: [lowest, highest], .. }, slope) in hulls.iter_mut().zip(row.slopes) {
            if slope > 0.0 {
                *lowest = lowest.max(*highest - room / slope);
            } else if slope < 0.0 {
                *highest = highest.min(*lowest - room / slope);
            }
        }
    }

    let fewest: usize = hulls.iter().map(|hull| hull.layers[0]).sum();
    for (stage, Hull { layers: [least, most], widths, entropies, .. }) in hulls.into_iter().enumerate() {
        let layers = least..=most.min((problem.most_layers + least).saturating_sub(fewest));
        region.narrow(stage, |choice| {
            layers
                .contains(&choice.form.layers())
                .then_some(choice)?
                .within(widths)?
                .within_entropies(entropies)
        });
    }
}

/// By what the other stages leave of each budget.
pub(super) fn by_budgets(region: &mut Region, relaxation: &Relaxation) {
    for kind in 0..2 {
        let least: [f64; STAGES] = from_fn(|stage| {
            let share = |choice: &Choice| {
                let [fixed, each] = relaxation.shares(stage, choice.form)[kind];
                fixed + each * choice.widths[0] as f64
            };
            region.0[stage].iter().map(share).fold(f64::INFINITY, f64::min)
        });
        let spare = 1.0 - least.iter().sum::<f64>();
        for (stage, own) in least.into_iter().enumerate() {
            region.narrow(stage, |choice| {
                let [fixed, each] = relaxation.shares(stage, choice.form)[kind];
                choice.within([0, ((own + spare - fixed) / each) as usize])
            });
        }
    }
}

/// For a monotone region. There a width is dominated by the next, if that is allowed whatever the other stages are.
pub(super) fn by_dominance(region: &mut Region, problem: &Problem, hulls: &[Hull; STAGES]) {
    let cost = |stage: usize, own: Stage, next_width: usize| {
        let cost = problem.task.stage_cost(stage, own, next_width);
        [cost.parameters, cost.macs]
    };
    let next_most = |stage: usize| hulls.get(stage + 1).map_or(0, |next| next.widths[1]);
    let dearest: [[u64; 2]; STAGES] = from_fn(|stage| {
        let costs = region.0[stage]
            .iter()
            .map(|choice| cost(stage, choice.form.with_width(choice.widths[1]), next_most(stage)));
        costs.fold([0; 2], |most, own| from_fn(|kind| most[kind].max(own[kind])))
    });
    let budget = [problem.budget.parameters, problem.budget.macs];
    for stage in 0..STAGES {
        let others =
            [0, 1].map(|kind| dearest.iter().map(|cost| cost[kind]).sum::<u64>() - dearest[stage][kind]);
        let is_in_line = |width: usize| {
            hulls.get(stage + 1).is_none_or(|next| width <= next.widths[0])
                && (stage == 0 || width as f64 / hulls[stage - 1].widths[0] as f64 <= problem.most_widening)
        };
        region.narrow(stage, |choice| {
            let is_allowed = |width: usize| {
                let own = cost(stage, choice.form.with_width(width), next_most(stage));
                is_in_line(width) && (0..2).all(|kind| others[kind] + own[kind] <= budget[kind])
            };
            choice.within([first_width(choice.widths, |width| !is_allowed(width)) - WIDTH_STEP, usize::MAX])
        });
    }
}
