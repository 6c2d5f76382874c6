//! What a comparison is asked to do, and the trainings that this comes to.

use serde::{Deserialize, Serialize};

use super::arena::Arena;
use crate::autodiff::Weights;
use crate::error::ensure;
use crate::kernels::total;
use crate::select::{Fraction, Keep, Method, quotas};
use crate::train::{Job, Optimizer, Options, Recipe, Schedule};
use crate::{Error, Result};

const MOST_SEEDS: u32 = 1000;
const USUAL_EPOCHS: u32 = 10;
const USUAL_STEPS: std::ops::RangeInclusive<usize> = 300..=1500;

/// What every subset gets the same amount of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Equal {
    /// The same training time, which shows what the data is worth
    Steps,
    /// The same passes over each subset, which shows the time that a smaller one saves
    Epochs,
}

/// What a trained network is scored on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    /// A test set that no method saw
    #[default]
    HeldOut,
    /// The samples that its subset left out, after each epoch: the cEntMax paper's experiment
    Remainder,
}

/// One way to train.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    /// What tells it from the others, such as `lr=0.01`.
    pub name: Option<String>,
    /// The data and the options. The seed is the first of the comparison's.
    pub job: Job,
}

impl Variant {
    /// For a comparison of subsets alone.
    pub fn only(job: Job) -> Self {
        Self { name: None, job }
    }
}

/// The options of a comparison. The defaults are the command line's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plan {
    /// The shares to keep. Without any 10% and 50%, unless only the variants are compared.
    pub keep: Vec<Fraction>,
    /// The methods to set against `random`. Without any `predictive`, or `centmax` in the paper's protocol.
    pub methods: Vec<Method>,
    /// How often each subset is picked and trained on.
    pub seeds: u32,
    /// Without it steps, or epochs in the paper's protocol.
    pub equal: Option<Equal>,
    /// What is scored.
    pub protocol: Protocol,
    /// Whether subsets keep rare classes whole.
    pub balance: bool,
    /// Any after the first are set against it.
    pub variants: Vec<Variant>,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            keep: Vec::new(),
            methods: Vec::new(),
            seeds: 3,
            equal: None,
            protocol: Protocol::default(),
            balance: false,
            variants: vec![Variant::only(Job::default())],
        }
    }
}

/// What is trained once for each seed: a row of the results.
#[derive(Clone)]
pub(super) struct Cell {
    /// None for all the data.
    pub subset: Option<(Method, Fraction)>,
    /// For all the data: the share whose steps it is trained for, if those are fewer than its own.
    pub as_long_as: Option<Fraction>,
    pub variant: Option<String>,
    pub options: Options,
}

impl Cell {
    pub fn name(&self) -> String {
        full_name(self.subset, &self.variant)
    }
}

/// As in `predictive 10%, lr=0.01`.
pub(super) fn full_name(subset: Option<(Method, Fraction)>, variant: &Option<String>) -> String {
    let parts = subset.map(|(method, keep)| format!("{method} {keep}")).into_iter().chain(variant.clone());
    parts.reduce(|subset, variant| format!("{subset}, {variant}")).unwrap_or("all the data".into())
}

impl Plan {
    /// Whether a variant needs validation data.
    pub(super) fn picks_best_epochs(&self) -> bool {
        self.variants.iter().any(|variant| variant.job.options.schedule.is_some_and(Schedule::melts))
    }

    /// With its defaults filled in and nothing listed twice.
    pub(super) fn completed(&self) -> Result<Self> {
        let (mut plan, is_paper) = (self.clone(), self.protocol == Protocol::Remainder);
        ensure!((1..=MOST_SEEDS).contains(&plan.seeds), "give --seeds a number from 1 to {MOST_SEEDS}");
        ensure!(
            !(is_paper && plan.picks_best_epochs()),
            "MELTER picks its best epoch on the validation data, which --protocol remainder scores; give another --schedule"
        );
        ensure!(!plan.variants.is_empty(), "a comparison needs at least one variant");
        let has_subsets = plan.variants.len() == 1 || is_paper || !plan.methods.is_empty();
        if plan.keep.is_empty() && has_subsets {
            plan.keep = vec![0.1.try_into()?, 0.5.try_into()?];
        }
        plan.keep.sort_by(|&a, &b| f64::from(a).total_cmp(&b.into()));
        plan.keep.dedup();

        let usual =
            self.methods.is_empty().then_some(if is_paper { Method::Centmax } else { Method::Predictive });
        plan.methods = vec![Method::Random];
        for method in self.methods.iter().copied().chain(usual) {
            plan.methods.extend((!plan.methods.contains(&method)).then_some(method));
        }
        plan.equal.get_or_insert(if is_paper { Equal::Epochs } else { Equal::Steps });
        // A schedule that varies must not bring its own optimiser.
        let shared = if is_paper {
            Some(Optimizer::Adam)
        } else {
            plan.picks_best_epochs().then_some(Optimizer::Nesterov)
        };
        for Options { optimizer, schedule, warm_up, .. } in
            plan.variants.iter_mut().map(|variant| &mut variant.job.options)
        {
            *optimizer = optimizer.or(shared);
            *schedule = schedule.or((is_paper && warm_up.is_none()).then_some(Schedule::Constant));
        }
        Ok(plan)
    }

    /// Those of one subset are neighbours. Whatever would stop one of them is refused now.
    ///
    /// Equal steps are measured out for a pool of `first_pool` samples, which is the first variant's.
    pub(super) fn cells(&self, variants: &[Variant], arena: &Arena, first_pool: usize) -> Result<Vec<Cell>> {
        let (all, counts) = (arena.pool.samples().len(), arena.class_counts());
        let mut sizes = Vec::new();
        for &keep in &self.keep {
            let kept = total(&quotas(&counts, Keep::Fraction(keep), self.balance)?);
            ensure!(
                kept < all || self.protocol == Protocol::HeldOut,
                "--keep {keep} leaves no remainder to validate on; give less"
            );
            sizes.push(kept);
        }

        let (mut subsets, mut wholes) = (Vec::new(), Vec::new());
        for variant in variants {
            let named = |error| match &variant.name {
                Some(name) => Error::Invalid(format!("with {name}, {error}")),
                None => error,
            };
            let lasting = self.lengths(&variant.job.options, arena, first_pool).map_err(named)?;
            let cell = |subset, as_long_as, options| Cell {
                subset,
                as_long_as,
                variant: variant.name.clone(),
                options,
            };
            let whole = lasting(all, all);
            for (&keep, &kept) in self.keep.iter().zip(&sizes) {
                subsets.extend(
                    self.methods.iter().map(|&method| cell(Some((method, keep)), None, lasting(kept, kept))),
                );
                let shorter = Some(lasting(all, kept)).filter(|shorter| shorter.steps != whole.steps);
                wholes.extend(shorter.map(|options| cell(None, Some(keep), options)));
            }
            wholes.push(cell(None, None, whole));
        }
        let place = |(method, keep)| {
            (
                self.keep.iter().position(|&own| own == keep),
                self.methods.iter().position(|&own| own == method),
            )
        };
        subsets.sort_by_key(|cell| cell.subset.map(place));
        Ok(subsets
            .into_iter()
            .chain(wholes.into_iter().filter(|_| self.protocol == Protocol::HeldOut))
            .collect())
    }

    /// Gives the options for training on so many samples, for as long as a subset of a second size takes.
    fn lengths(
        &self,
        options: &Options,
        arena: &Arena,
        first_pool: usize,
    ) -> Result<impl Fn(usize, usize) -> Options> {
        let (model, has_equal_epochs) = (arena.pool.model(options)?, self.equal == Some(Equal::Epochs));
        arena.test.iter().try_for_each(|test| test.check_fit("test", &model))?;
        arena.validation.iter().try_for_each(|validation| validation.check_fit("validation", &model))?;
        let (all, mut options) =
            (if has_equal_epochs { arena.pool.samples().len() } else { first_pool }, options.clone());
        // A default must not depend on the model or the batch, since those may be what varies.
        match options.epochs.or(options.steps) {
            None if has_equal_epochs => options.epochs = Some(USUAL_EPOCHS),
            None => {
                let steps = USUAL_EPOCHS as usize * all.div_ceil(128);
                options.steps = Some(steps.clamp(*USUAL_STEPS.start(), *USUAL_STEPS.end()) as u32);
            }
            Some(_) => {}
        }
        let (copies, graph) = (Recipe::new(&options, &model, all)?.augment.copies(), model.graph()?);
        arena
            .init
            .iter()
            .try_for_each(|init| init.model.transfer(&init.weights, &model, &mut Weights::zeros(&graph)))?;
        // Negatives double an epoch, and must not buy their variant more steps where those are to be equal.
        let augment = options.augment.filter(|_| has_equal_epochs);
        let whole = Recipe::new(&Options { augment, ..options.clone() }, &model, all)?;
        let batch = options.batch.map_or(128, |batch| batch as usize);
        Ok(move |samples: usize, subset: usize| {
            let [own, of_subset, of_all] =
                [samples, subset, all].map(|samples| (copies * samples).div_ceil(batch) as f64);
            let share = if has_equal_epochs { of_subset / of_all } else { 1.0 };
            let steps = (f64::from(whole.steps) * share).round().max(1.0);
            // Each run warms up for the same part of its steps.
            let warm_up =
                options.warm_up.map(|_| f64::from(whole.warm_up) / f64::from(whole.steps) * steps / own);
            Options { steps: Some(steps as u32), epochs: None, warm_up, ..options.clone() }
        })
    }
}
