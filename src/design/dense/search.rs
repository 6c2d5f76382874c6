//! Branch and bound, depth first and on all cores.
//!
//! The first passes cut off whatever cannot beat the best design by some margin. They are quick, each proves a bound,
//! and they leave the exact pass a good design to prune with.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use super::bound::{Prices, bound};
use super::problem::Problem;
use super::region::{Forms, Region};
use super::relaxation::Relaxation;
use super::{STAGES, propagate};
use crate::nn::Stage;
use crate::{Monitor, Result};

/// The last lets equal designs in, so that the choice between them does not depend on which thread is first.
const MARGINS: [f64; 4] = [0.2, 0.05, 0.01, -1e-12];
const NOTHING: f64 = f64::NEG_INFINITY;

#[derive(Clone, Copy)]
pub(super) struct Found {
    pub stages: [Stage; STAGES],
    pub objective: f64,
}

struct Node<'a> {
    region: Region<'a>,
    prices: Prices,
    bound: f64,
}

pub(super) struct Search<'a> {
    problem: &'a Problem,
    forms: &'a Forms,
    monitor: &'a dyn Monitor,
    best: Mutex<Option<Found>>,
    margin: f64,
    deadline: Option<Instant>,
}

impl<'a> Search<'a> {
    pub fn new(problem: &'a Problem, forms: &'a Forms, monitor: &'a dyn Monitor) -> Self {
        Self { problem, forms, monitor, best: Mutex::new(None), margin: f64::INFINITY, deadline: None }
    }

    /// Any design that meets the constraints.
    pub fn any(&self) -> Result<Option<Found>> {
        self.pass(0).map(|_| self.best())
    }

    /// The best design, and unless that is proven the optimum, a score that none can pass. The first design is
    /// sought whatever the deadline.
    pub fn optimum(mut self, deadline: Option<Instant>) -> Result<Option<(Found, Option<f64>)>> {
        let mut proven = self.root().map_or(NOTHING, |root| root.bound);
        if self.any()?.is_none() {
            return Ok(None);
        }
        self.deadline = deadline;
        for (done, margin) in (1..).zip(MARGINS) {
            self.margin = margin;
            let unexplored = self.pass(done)?;
            proven = proven.min(unexplored.max(self.wanted()));
            if unexplored > NOTHING {
                return Ok(self.best().map(|best| (best, Some(proven.max(best.objective)))));
            }
        }
        Ok(self.best().map(|best| (best, None)))
    }

    fn best(&self) -> Option<Found> {
        *self.best.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What a design must reach to be of interest.
    fn wanted(&self) -> f64 {
        self.best().map_or(f64::MIN, |best| best.objective + best.objective.abs() * self.margin)
    }

    fn offer(&self, stages: [Stage; STAGES]) {
        let Some(objective) = self.problem.score(&stages) else { return };
        let merit = |found: Found| {
            (found.objective, found.stages.map(|own| [own.width, own.layers, own.growth, own.kernel]))
        };
        let (found, mut best) =
            (Found { stages, objective }, self.best.lock().unwrap_or_else(PoisonError::into_inner));
        if Some(merit(found)) > best.map(merit) {
            *best = Some(found);
        }
    }

    fn root(&self) -> Option<Node<'_>> {
        self.tighten(Node {
            region: Region::whole(self.problem, self.forms),
            prices: [0.0; 2],
            bound: f64::INFINITY,
        })
    }

    /// Returns the highest bound of what the deadline left unexplored.
    fn pass(&self, done: usize) -> Result<f64> {
        let unexplored = self.root().map_or(NOTHING, |root| self.explore(root));
        self.monitor.checkpoint("searching", done + 1, MARGINS.len() + 1).map(|()| unexplored)
    }

    fn explore(&self, Node { region, prices, bound }: Node) -> f64 {
        let Some(halves) = (bound >= self.wanted()).then(|| region.halves()).flatten() else {
            return NOTHING;
        };
        if self.monitor.should_stop() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return bound;
        }
        let mut halves = halves.map(|region| self.tighten(Node { region, prices, bound }));
        if halves[0].as_ref().map(|half| half.bound) < halves[1].as_ref().map(|half| half.bound) {
            halves.reverse();
        }
        let [better, worse] = halves.map(|half| || half.map_or(NOTHING, |half| self.explore(half)));
        let (one, other) = rayon::join(better, worse);
        one.max(other)
    }

    /// Narrows a region and lowers its bound for as long as that pays. None if nothing of interest is left.
    fn tighten<'n>(&self, mut node: Node<'n>) -> Option<Node<'n>> {
        let (problem, region, mut prices) = (self.problem, &mut node.region, node.prices);
        let (mut lowest, mut pace) = (f64::INFINITY, 1.0);
        for round in 1.. {
            let (wanted, size, hulls) = (self.wanted(), region.size(), region.hulls()?);
            let relaxation = Relaxation::new(problem, &hulls);
            if relaxation.is_monotone {
                propagate::by_dominance(region, problem, &hulls);
            }
            propagate::by_shape(region, problem, &relaxation, hulls, wanted);
            propagate::by_budgets(region, &relaxation);
            let found = bound(region, problem, &relaxation, &prices, wanted)?;
            self.offer(found.stages);
            if found.objective < lowest {
                (lowest, node.prices) = (found.objective, prices);
            } else {
                pace /= 2.0;
            }

            // Polyak's step, towards the prices at which the region would be cut off.
            let slopes =
                [0, 1].map(
                    |kind| if prices[kind] > 0.0 { found.slacks[kind] } else { found.slacks[kind].min(0.0) },
                );
            let excess = (found.objective - wanted).min(0.05 * found.objective.abs());
            let step = pace * excess / (slopes[0].powi(2) + slopes[1].powi(2)).max(1e-9);
            prices = [0, 1].map(|kind| (prices[kind] - step * slopes[kind]).max(0.0));
            if round >= 2 && region.size() > size / 2.0 {
                break;
            }
        }
        node.bound = node.bound.min(lowest);
        Some(node)
    }
}
