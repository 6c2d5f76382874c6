//! The result of a comparison.

use serde::{Serialize, Serializer};

use super::arena::Arena;
use super::plan::{Cell, full_name};
use super::trial::{Figures, Trial};
use super::{Equal, Estimate, Plan, Protocol};
use crate::select::{Fraction, Method};
use crate::train::{Data, Epoch};
use crate::{Monitor, Result, Shape};

/// The result of [`compare`](super::compare).
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// What was scored.
    pub protocol: Protocol,
    /// What the subsets had the same amount of.
    pub equal: Equal,
    /// How often each was picked and trained on.
    pub seeds: u32,
    /// The data of the first variant.
    #[serde(flatten)]
    pub setting: Setting,
    /// For each share and method, and then for all the data.
    pub results: Vec<Outcome>,
    /// The trainings that were taken from the folder.
    pub reused: usize,
    /// What the user should know.
    #[serde(skip)]
    pub notes: Vec<String>,
}

/// The data of a comparison.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Setting {
    /// Its files and their split, in words.
    pub data: String,
    /// That split, if the source names its splits.
    pub split: Option<String>,
    /// The samples that the methods picked from.
    pub samples: usize,
    /// The classes that they have.
    pub classes: usize,
    /// The shape of one.
    pub shape: Option<Shape>,
    /// Where the test samples are, unless they were split off or there are none.
    pub test_data: Option<String>,
    /// How many there are.
    pub test_samples: usize,
}

/// What one subset, or all the data, gave over all seeds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// None, which is serialized as `all`, for all the data.
    #[serde(serialize_with = "method_or_all")]
    pub method: Option<Method>,
    /// The share that was kept.
    pub keep: Fraction,
    /// The samples that this comes to.
    pub kept: usize,
    /// The name of its [`Variant`](super::Variant).
    pub variant: Option<String>,
    /// The network.
    pub model: String,
    /// The steps of each training.
    pub steps: u32,
    /// For all the data: the share whose steps those are, if they are fewer than its own.
    pub as_long_as: Option<Fraction>,
    /// What it was tested against: `random`, or the name of the first variant.
    pub baseline: Option<String>,
    /// On what the protocol scores.
    #[serde(flatten)]
    pub accuracy: Estimate,
    /// Likewise.
    pub balanced_accuracy: Estimate,
    /// Likewise.
    pub loss: Estimate,
    /// On the test set. In the paper's protocol that differs from `accuracy`, and there may be none.
    pub test_accuracy: Estimate,
    /// On up to 5,000 of the samples that were trained on, as they are without augmentation.
    pub training_accuracy: Estimate,
    /// That less the accuracy on what the protocol scores.
    pub gap: Estimate,
    /// The mean time that picking the subset took.
    pub selection_seconds: f64,
    /// That of training on it, without scoring.
    pub training_seconds: f64,
    /// The means over the seeds, as training went on.
    pub epochs: Vec<Epoch>,
}

fn method_or_all<S: Serializer>(method: &Option<Method>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&method.map_or("all".into(), |method| method.to_string()))
}

impl Outcome {
    /// Its method, or `all`.
    pub fn name(&self) -> String {
        self.method.map_or("all".into(), |method| method.to_string())
    }

    /// As in `predictive 10%, lr=0.01`.
    pub fn full_name(&self) -> String {
        full_name(self.method.map(|method| (method, self.keep)), &self.variant)
    }
}

impl Comparison {
    pub(super) fn new(plan: &Plan) -> Self {
        let (setting, results) = Default::default();
        let caution = "each method is scored on other samples, so one that leaves the easy ones looks best; --protocol held-out is the fair test";
        let notes = Vec::from_iter((plan.protocol == Protocol::Remainder).then(|| caution.into()));
        let equal = plan.equal.unwrap_or(Equal::Steps);
        Self { protocol: plan.protocol, equal, seeds: plan.seeds, setting, results, reused: 0, notes }
    }

    fn note(&mut self, note: String) {
        self.notes.extend((!self.notes.contains(&note)).then_some(note));
    }

    pub(super) fn describe(&mut self, arena: &Arena, data: &Data, monitor: &dyn Monitor) -> Result<()> {
        data.all_notes().into_iter().for_each(|note| self.note(note));
        arena.cautions(data, monitor)?.into_iter().for_each(|note| self.note(note));
        let setting = Setting {
            data: data.training.origin().place(),
            split: data.training.origin().located.split().map(Into::into),
            samples: arena.pool.samples().len(),
            classes: arena.class_counts().len(),
            shape: Some(data.training.shape()),
            test_data: data.test.as_ref().map(|test| test.origin().place()),
            test_samples: arena.test.as_ref().map_or(0, |test| test.samples().len()),
        };
        if self.results.is_empty() {
            self.setting = setting;
        } else if (&setting.test_data, setting.test_samples)
            != (&self.setting.test_data, self.setting.test_samples)
        {
            self.note(
                "the variants are scored on different test sets, so a gain may only mean an easier one"
                    .into(),
            );
        }
        Ok(())
    }

    pub(super) fn add(&mut self, cell: &Cell, trials: &[Trial]) {
        trials.iter().find_map(|trial| trial.fallback).into_iter().for_each(|fallback| {
            let seeds = trials.iter().filter(|trial| trial.fallback.is_some()).count();
            self.note(format!("for {seeds} of {} seeds, {fallback}", trials.len()));
        });
        if trials.iter().any(|trial| trial.figures.is_none()) {
            self.note(format!("training with {} diverged; give a lower --lr", cell.name()));
        }
        trials
            .iter()
            .take(1)
            .flat_map(|trial| &trial.cautions)
            .for_each(|caution| self.note(caution.clone()));
        let estimate =
            |figure: fn(Figures) -> f64| Estimate::of(trials.iter().map(|trial| trial.figures.map(figure)));
        let mean = |figure: &dyn Fn(&Trial) -> Option<f64>| Estimate::mean_of(trials.iter().map(figure));
        let point = |(place, first): (usize, &Epoch)| {
            let mean = |figure: fn(&Epoch) -> Option<f64>| mean(&|trial| figure(trial.curve.get(place)?));
            Some(Epoch {
                loss: mean(|point| Some(point.loss))?,
                accuracy: mean(|point| Some(point.accuracy))?,
                validation_loss: mean(|point| point.validation_loss),
                validation_accuracy: mean(|point| point.validation_accuracy),
                learning_rate: mean(|point| Some(point.learning_rate))?,
                kernel_entropy_bits: mean(|point| point.kernel_entropy_bits),
                ..*first
            })
        };
        self.results.push(Outcome {
            method: cell.subset.map(|(method, _)| method),
            keep: cell.subset.map_or(Fraction::ALL, |(_, keep)| keep),
            kept: trials[0].kept,
            variant: cell.variant.clone(),
            model: cell.options.model.to_string(),
            steps: cell.options.steps.unwrap_or_default(),
            as_long_as: cell.as_long_as,
            baseline: None,
            accuracy: estimate(|figures| figures.accuracy),
            balanced_accuracy: estimate(|figures| figures.balanced_accuracy),
            loss: estimate(|figures| figures.loss),
            test_accuracy: Estimate::of(trials.iter().map(|trial| trial.test_accuracy)),
            training_accuracy: Estimate::of(trials.iter().map(|trial| trial.training_accuracy)),
            gap: Estimate::of(
                trials.iter().map(|trial| Some(trial.training_accuracy? - trial.figures?.accuracy)),
            ),
            selection_seconds: mean(&|trial| Some(trial.selection_seconds)).unwrap_or_default(),
            training_seconds: mean(&|trial| Some(trial.training_seconds)).unwrap_or_default(),
            epochs: trials[0].curve.iter().enumerate().map_while(point).collect(),
        });
    }

    /// A method is tested against `random` in its own variant. `random` and all the data are tested against the first variant.
    pub(super) fn test_against_baselines(&mut self, plan: &Plan) {
        self.results.sort_by_key(|own| plan.variants.iter().position(|variant| variant.name == own.variant));
        let (results, first) = (self.results.clone(), &plan.variants[0].name);
        for own in &mut self.results {
            let (name, method, variant) = match own.method {
                None | Some(Method::Random) if own.variant == *first => continue,
                None | Some(Method::Random) => (first.clone(), own.method, first),
                _ => (Some(Method::Random.to_string()), Some(Method::Random), &own.variant),
            };
            let wanted = (method, variant, own.keep, own.as_long_as);
            let is_wanted =
                |other: &&Outcome| (other.method, &other.variant, other.keep, other.as_long_as) == wanted;
            let Some(baseline) = results.iter().find(is_wanted) else { continue };
            own.baseline = name;
            own.accuracy.test_against(&baseline.accuracy);
            own.balanced_accuracy.test_against(&baseline.balanced_accuracy);
            own.loss.test_against(&baseline.loss);
            own.test_accuracy.test_against(&baseline.test_accuracy);
            own.training_accuracy.test_against(&baseline.training_accuracy);
            own.gap.test_against(&baseline.gap);
        }
    }
}
