//! The Lagrangian bound: with a price on each budget, the stages share only their layers.

use std::array::from_fn;

use super::STAGES;
use super::problem::{Problem, WIDTH_STEP};
use super::region::{Choice, Region, first_width};
use super::relaxation::Relaxation;
use crate::nn::Stage;

/// Of the two budgets, each as a whole. Any that are not negative give a valid bound.
pub(super) type Prices = [f64; 2];

/// What a choice earns at some prices. It rises with the width and then falls.
#[derive(Clone, Copy)]
struct Profit<'a> {
    choice: Choice<'a>,
    for_entropy: f64,
    fixed: f64,
    for_width: f64,
}

impl Profit<'_> {
    fn at(&self, width: usize) -> f64 {
        self.for_entropy * self.choice.form.entropy(width) - self.fixed - self.for_width * width as f64
    }

    fn peak(&self) -> (usize, f64) {
        let [first, last] = self.choice.widths;
        let width =
            first_width([first, last - WIDTH_STEP], |width| self.at(width + WIDTH_STEP) <= self.at(width));
        (width, self.at(width))
    }
}

/// The most that some stages earn, for each number of layers beyond their fewest. Fewer layers count too.
fn combined(one: &[f64], other: &[f64], spare: usize) -> Vec<f64> {
    let mut sums = vec![f64::NEG_INFINITY; (one.len() + other.len() - 1).min(spare + 1)];
    for (skipped, own) in one.iter().enumerate() {
        sums.iter_mut().skip(skipped).zip(other).for_each(|(sum, theirs)| *sum = sum.max(own + theirs));
    }
    (1..sums.len()).for_each(|layers| sums[layers] = sums[layers].max(sums[layers - 1]));
    sums
}

pub(super) struct Bound {
    /// No design of the region scores higher.
    pub objective: f64,
    /// Those that earn the most. They may break any constraint.
    pub stages: [Stage; STAGES],
    /// What they leave of each budget, which is the bound's slope in its price.
    pub slacks: Prices,
}

/// Also takes out the choices and the widths that cannot reach the `wanted` objective. None if that leaves nothing.
pub(super) fn bound<'a>(
    region: &mut Region<'a>,
    problem: &Problem,
    relaxation: &Relaxation,
    prices: &Prices,
    wanted: f64,
) -> Option<Bound> {
    let hulls = region.hulls()?;
    let peaks: [Vec<_>; STAGES] = from_fn(|stage| {
        let peak = |&choice: &Choice<'a>| {
            let [parameters, macs] = relaxation.shares(stage, choice.form);
            let [fixed, for_width] = from_fn(|part| prices[0] * parameters[part] + prices[1] * macs[part]);
            let profit = Profit { choice, for_entropy: relaxation.objective.slopes[stage], fixed, for_width };
            (profit, profit.peak())
        };
        region.0[stage].iter().map(peak).collect()
    });

    let spare = problem.most_layers.checked_sub(hulls.iter().map(|hull| hull.layers[0]).sum())?;
    let extra = |stage: usize, choice: &Choice| choice.form.layers() - hulls[stage].layers[0];
    let by_layers: [Vec<f64>; STAGES] = from_fn(|stage| {
        let mut best = vec![f64::NEG_INFINITY; hulls[stage].layers[1] - hulls[stage].layers[0] + 1];
        for (Profit { choice, .. }, (_, most)) in &peaks[stage] {
            best[extra(stage, choice)] = most.max(best[extra(stage, choice)]);
        }
        best
    });
    let pairs = [0, 2].map(|first| combined(&by_layers[first], &by_layers[first + 1], spare));
    let within = |sums: &[f64], layers: Option<usize>| {
        layers.map_or(f64::NEG_INFINITY, |layers| sums[layers.min(sums.len() - 1)])
    };

    let constant = relaxation.objective.constant + prices[0] + prices[1];
    let (mut objective, mut tops) = (f64::NEG_INFINITY, Vec::new());
    for stage in 0..STAGES {
        let others = combined(&by_layers[stage ^ 1], &pairs[1 - stage / 2], spare);
        let (mut peaks, mut top) = (peaks[stage].iter(), None);
        region.narrow(stage, |choice| {
            let &(profit, (peak, most)) = peaks.next()?;
            let rest = constant + within(&others, spare.checked_sub(extra(stage, &choice)));
            if rest + most < wanted {
                return None;
            }
            if top.is_none_or(|(highest, _, _)| rest + most > highest) {
                top = Some((rest + most, choice.form, peak));
            }
            let ([first, last], reaches) = (choice.widths, |width| rest + profit.at(width) >= wanted);
            let first = if reaches(first) { first } else { first_width([first, peak], reaches) };
            let last =
                if reaches(last) { last } else { first_width([peak, last], |width| !reaches(width)) - 1 };
            choice.within([first, last])
        });
        let (highest, form, width) = top?;
        objective = objective.max(highest);
        tops.push((form, width));
    }

    let spent = |kind: usize| {
        let shares = tops
            .iter()
            .enumerate()
            .map(|(stage, &(form, width))| (relaxation.shares(stage, form)[kind], width));
        shares.map(|([fixed, each], width)| fixed + each * width as f64).sum::<f64>()
    };
    let slacks = from_fn(|kind| 1.0 - spent(kind));
    Some(Bound { objective, stages: from_fn(|stage| tops[stage].0.with_width(tops[stage].1)), slacks })
}
