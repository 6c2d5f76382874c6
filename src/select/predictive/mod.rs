//! The method `predictive`: a weighted, evenly spread draw, guided by a briefly trained network.

mod draw;
mod order;
mod proxy;
mod split;
mod verdict;

#[cfg(test)]
mod tests;

use std::fmt;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::data::Dataset;
use crate::gpu::Gpu;
use crate::kernels::total;
use crate::{Error, Monitor, Result};
use proxy::{Proxy, Study};

/// The longest side of the images that the networks see.
const SIDE: usize = 32;
/// The share of each quota that is drawn before the student is asked, and the most samples that a student learns.
const FIRST_SHARE: f64 = 0.5;
const MOST_FOR_STUDENT: usize = 8000;

/// Why `predictive` could not help, so that `spread` chose.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", tag = "reason")]
#[non_exhaustive]
pub enum Fallback {
    /// The data has no labels, or one class.
    OneClass,
    /// Fewer than two classes can spare a sample to check the proxy on.
    TooFewSamples,
    /// The proxy does not fit the device, or overflows on these values.
    NoProxy,
    /// It did no better than chance.
    Chance(Check),
}

/// How the proxy did on samples that it had not been trained on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Check {
    /// How many there were.
    pub samples: usize,
    /// The mean recall of their classes.
    pub balanced_accuracy: f64,
    /// What guessing would give.
    pub chance: f64,
}

impl fmt::Display for Fallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::OneClass => write!(f, "predictive needs labels of at least two classes"),
            Self::TooFewSamples => {
                write!(f, "predictive needs two classes of at least four different samples")
            }
            Self::NoProxy => {
                write!(f, "predictive's network is too large for this device or overflows on these values")
            }
            Self::Chance(Check { samples, balanced_accuracy, chance }) => write!(
                f,
                "predictive's network did not clearly beat chance on {samples} unseen samples ({:.1}% balanced \
                 accuracy, against {:.1}%)",
                100.0 * balanced_accuracy,
                100.0 * chance
            ),
        }?;
        write!(f, ", so spread chose, which is about as good as random")
    }
}

/// What the proxy made of the data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Guidance {
    /// How it did on unseen samples.
    pub check: Check,
    /// How much it wants each sample, from 0 to 1. Those of a class add up to its quota.
    pub weights: Vec<f32>,
    /// The class that it gives each sample, if all classes are taken to be equally common.
    pub predicted: Vec<u32>,
    /// The probability that it gives each sample's label.
    pub label_probabilities: Vec<f32>,
    /// Whether it confidently contradicts that label.
    pub suspects: Vec<bool>,
}

/// All that is learnt of a data set before the size of a subset matters.
pub(crate) struct Guide {
    /// What the networks see, if that is not the data set itself.
    shrunk: Option<Dataset>,
    center: bool,
    seed: u64,
    study: Study,
    suspects: Vec<bool>,
    /// The samples of each class, so ordered that neighbours are alike.
    classes: Vec<Vec<u32>>,
}

impl Guide {
    pub fn new(
        gpu: &Gpu,
        dataset: &Dataset,
        center: bool,
        seed: u64,
        monitor: &dyn Monitor,
    ) -> Result<Result<Self, Fallback>> {
        let shrunk = dataset.shrunk(SIDE)?;
        let proxy = Proxy { gpu, dataset: shrunk.as_ref().unwrap_or(dataset), center, seed, monitor };
        let mut study = match unless_unfit(proxy.study())?.unwrap_or(Err(Fallback::NoProxy)) {
            Ok(study) => study,
            Err(fallback) => return Ok(Err(fallback)),
        };
        let classes = order::by_leaf(dataset.labels(), &std::mem::take(&mut study.leaves));
        let suspects = verdict::suspects(&study.verdicts, &classes);
        Ok(Ok(Self { shrunk, center, seed, study, suspects, classes }))
    }

    /// Whether each sample is kept.
    pub fn pick(
        &self,
        gpu: &Gpu,
        dataset: &Dataset,
        quotas: &[u32],
        monitor: &dyn Monitor,
    ) -> Result<Vec<bool>> {
        let weigher = self.weigher(quotas);
        let mut selected = vec![false; dataset.len()];
        let first =
            Vec::from_iter(quotas.iter().map(|&quota| (FIRST_SHARE * f64::from(quota)).ceil() as u32));
        if total(&first) > MOST_FOR_STUDENT || first == quotas || total(quotas) == dataset.len() {
            self.draw(&mut selected, quotas, |sample| weigher.alone(sample));
            return Ok(selected);
        }

        // What a network that knows only the first part gets wrong, and the proxy right, is what that part lacks.
        self.draw(&mut selected, &first, |sample| weigher.alone(sample));
        let (dataset, &Self { center, seed, .. }) = (self.shrunk.as_ref().unwrap_or(dataset), self);
        let margins = unless_unfit(Proxy { gpu, dataset, center, seed, monitor }.student_margins(&selected))?;
        let rest = Vec::from_iter(quotas.iter().zip(&first).map(|(quota, first)| quota - first));
        self.draw(&mut selected, &rest, |sample| match &margins {
            Some(margins) => weigher.beside_student(sample, margins[sample]),
            None => weigher.alone(sample),
        });
        Ok(selected)
    }

    pub fn into_guidance(self, quotas: &[u32]) -> Guidance {
        let (weigher, verdicts) = (self.weigher(quotas), &self.study.verdicts);
        let mut weights = vec![0.0; verdicts.len()];
        for (members, &quota) in self.classes.iter().zip(quotas) {
            let own = members.par_iter().map(|&sample| weigher.alone(sample as usize)).collect::<Vec<_>>();
            members
                .iter()
                .zip(draw::chances(&own, quota))
                .for_each(|(&sample, chance)| weights[sample as usize] = chance);
        }
        Guidance {
            check: self.study.check,
            weights,
            predicted: verdicts.iter().map(|verdict| verdict.predicted).collect(),
            label_probabilities: verdicts.iter().map(|verdict| verdict.label_probability).collect(),
            suspects: self.suspects,
        }
    }

    fn weigher(&self, quotas: &[u32]) -> Weigher<'_> {
        Weigher { guide: self, share: total(quotas) as f64 / self.suspects.len() as f64 }
    }

    /// Adds so many samples of each class to the `selected` ones.
    fn draw(&self, selected: &mut [bool], counts: &[u32], weight: impl Fn(usize) -> f64 + Sync) {
        let of_class = |(members, &count): (&Vec<u32>, &u32)| {
            let left = Vec::from_iter(
                members.iter().map(|&sample| sample as usize).filter(|&sample| !selected[sample]),
            );
            let weights = Vec::from_iter(left.iter().map(|&sample| weight(sample)));
            Vec::from_iter(draw::evenly(&weights, count).map(|place| left[place]))
        };
        let drawn: Vec<_> = self.classes.par_iter().zip(counts).map(of_class).collect();
        drawn.into_iter().flatten().for_each(|sample| selected[sample] = true);
    }
}

/// None if a network was too large for the device, or overflowed.
fn unless_unfit<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Invalid(_) | Error::Buffer(_) | Error::Diverged { .. }) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// How much a sample is worth to a subset that keeps this `share` of the data. No weight is above 1.
struct Weigher<'a> {
    guide: &'a Guide,
    share: f64,
}

impl Weigher<'_> {
    fn alone(&self, sample: usize) -> f64 {
        self.trust(sample) * doubt(self.margin(sample))
    }

    fn beside_student(&self, sample: usize, students_margin: f32) -> f64 {
        let margin = self.margin(sample);
        let lead = (sigmoid(margin) - sigmoid(students_margin.into())).max(0.0);
        self.trust(sample) * (lead * lead + 0.03 * doubt(margin)).min(1.0)
    }

    /// Samples on the wrong side of the proxy's boundary mislead a small subset, and help a large one.
    fn trust(&self, sample: usize) -> f64 {
        let beyond_reach = (self.margin(sample) + 6.0 * self.share).min(0.0);
        (8.0 * beyond_reach).exp() * if self.guide.suspects[sample] { 1e-4 } else { 1.0 }
    }

    fn margin(&self, sample: usize) -> f64 {
        self.guide.study.verdicts[sample].margin.into()
    }
}

fn sigmoid(margin: f64) -> f64 {
    1.0 / (1.0 + (-margin).exp())
}

/// The entropy of the choice between a sample's label and its strongest rival, and never quite 0.
fn doubt(margin: f64) -> f64 {
    let distance = margin.abs();
    (-distance).exp().ln_1p() + distance * sigmoid(-distance) + 1e-4
}
