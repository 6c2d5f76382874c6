//! Picks the small part of a validation set that can stand for the whole, after Nguyen and Watkins.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::stages::first_of_each_class;
use super::streaming::{check_samples, download_kept, few_images, indices_of};
use super::{Fraction, Keep, quotas};
use crate::data::{Dataset, Labels};
use crate::error::ensure;
use crate::gpu::{Buffer, Gpu, Recording};
use crate::kernels::{self, ClassGroups, Order, Pairs, Segmented};
use crate::measure::total_surprisals;
use crate::{Monitor, Result};

/// Which samples of a class to keep, by their surprisal s and the data's entropy H.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Rule {
    /// Evenly spaced ranks of surprisal, which conserves the entropy.
    #[default]
    Spread,
    /// Those whose surprisal is nearest to the entropy: the paper's Theorem 1.
    Typical,
    /// The least surprising: the paper's Theorem 2.
    Probable,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The options of [`validation_set`]. The defaults are the command line's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ValidationOptions {
    /// How much to keep.
    pub keep: Keep,
    /// Which samples of a class to keep.
    pub rule: Rule,
    /// In place of `keep`, for [`Rule::Probable`]: keep samples of any class until their share of the
    /// probability passes this.
    pub mass: Option<Fraction>,
    /// Reach the total by capping every class at one size, so that rare classes stay whole.
    pub balance: bool,
    /// Centre each image before it is measured.
    pub center: bool,
}

impl Default for ValidationOptions {
    fn default() -> Self {
        Self {
            keep: Keep::Fraction(Fraction(0.1)),
            rule: Rule::default(),
            mass: None,
            balance: false,
            center: false,
        }
    }
}

/// The result of [`validation_set`]. What it has for each sample follows the data set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ValidationSet {
    /// The positions of the kept samples in the source, ascending.
    pub indices: Vec<u32>,
    /// Whether each sample is kept.
    pub selected: Vec<bool>,
    /// That of each sample, in bits for each feature.
    pub surprisals: Vec<f64>,
    /// The mean surprisal of all the samples, and of the kept ones.
    pub overall: Entropies,
    /// The same for each class, with its label.
    pub classes: Vec<(String, Entropies)>,
}

/// The entropy for each feature, of some samples and of those that are kept of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entropies {
    /// The number of samples.
    pub samples: usize,
    /// How many are kept.
    pub kept: usize,
    /// The mean surprisal of the samples.
    pub entropy_bits: f64,
    /// That of the kept ones, if there are any.
    pub subset_entropy_bits: Option<f64>,
}

impl Entropies {
    fn add(&mut self, surprisal: f64, is_kept: bool) {
        self.samples += 1;
        self.entropy_bits += (surprisal - self.entropy_bits) / self.samples as f64;
        if is_kept {
            self.kept += 1;
            let mean = self.subset_entropy_bits.get_or_insert(0.0);
            *mean += (surprisal - *mean) / self.kept as f64;
        }
    }
}

/// Measures every sample's surprisal, and picks the subset.
pub fn validation_set(
    gpu: &Gpu,
    dataset: &Dataset,
    options: &ValidationOptions,
    monitor: &dyn Monitor,
) -> Result<ValidationSet> {
    let (ValidationOptions { keep, rule, mass, balance, center }, labels) =
        (options.clone(), dataset.labels());
    ensure!(mass.is_none() || rule == Rule::Probable, "--mass is for the rule `probable`; leave out --rule");
    check_samples(gpu, dataset.len(), size_of::<u64>())?;
    let quotas = if mass.is_none() { quotas(labels.counts(), keep, balance)? } else { Vec::new() };

    let totals = total_surprisals(gpu, dataset, center, monitor)?;
    let surprisals = Vec::from_iter(totals.iter().map(|total| total / dataset.shape().values() as f64));
    let selected = match mass {
        Some(mass) => most_probable(&totals, mass.into()),
        None => {
            let kept =
                gpu.submit_recorded(|recording| choose(recording, &surprisals, labels, rule, &quotas))?;
            download_kept(gpu, &kept, dataset.len())?
        }
    };

    let mut overall = Entropies::default();
    let mut classes = Vec::from_iter(labels.names().iter().map(|label| (label.clone(), overall)));
    for ((&surprisal, &is_kept), &class) in surprisals.iter().zip(&selected).zip(labels.classes()) {
        overall.add(surprisal, is_kept);
        classes[class as usize].1.add(surprisal, is_kept);
    }
    classes.retain(|(_, class)| class.samples > 0);
    Ok(ValidationSet { indices: indices_of(&selected, dataset), selected, surprisals, overall, classes })
}

/// Does for [`validation_set`] what [`warm_up`](super::warm_up) does for a selection.
pub fn warm_up_validation(gpu: &Gpu, options: &ValidationOptions) -> Result<()> {
    let options = ValidationOptions { keep: ValidationOptions::default().keep, ..options.clone() };
    validation_set(gpu, &few_images()?, &options, &()).map(drop)
}

fn choose(
    recording: &mut Recording,
    surprisals: &[f64],
    labels: &Labels,
    rule: Rule,
    quotas: &[u32],
) -> Result<Buffer<u32>> {
    let (gpu, samples) = (recording.gpu().clone(), surprisals.len());
    // As a distance from the entropy, a key spends its few digits on what differs.
    let entropy = surprisals.iter().sum::<f64>() / samples as f64;
    let key = |surprisal: &f64| match rule {
        Rule::Typical => (surprisal - entropy).abs() as f32,
        Rule::Spread | Rule::Probable => (surprisal - entropy) as f32,
    };
    let keys = gpu.upload(&Vec::from_iter(surprisals.iter().map(key)))?;
    let (classes, lengths) = (gpu.upload(labels.classes())?, labels.counts());
    let members = ClassGroups::record(recording, &classes, lengths.len(), &[samples as u32])?.members;
    let keys = &kernels::gather(recording, &keys, &members)?;
    let by_key = Segmented { keys, values: Some(&members), lengths, order: Order::Ascending };
    if rule != Rule::Spread {
        return first_of_each_class(recording, by_key, quotas);
    }
    let sorted = Pairs::new(&gpu, samples)?;
    kernels::sort(recording, by_key, &sorted)?;
    kernels::spread(recording, &sorted.values, lengths, quotas)
}

/// Whether each sample is among the most probable, up to the first with which their share passes `mass`.
fn most_probable(total_bits: &[f64], mass: f64) -> Vec<bool> {
    let mut order = Vec::from_iter(0..total_bits.len());
    order.sort_by(|&one, &other| total_bits[one].total_cmp(&total_bits[other]));
    // The probabilities themselves lie far below the smallest f64.
    let odds = |&sample: &usize| (total_bits[order[0]] - total_bits[sample]).exp2();
    let wanted = mass * order.iter().map(odds).sum::<f64>();
    let (mut selected, mut held) = (vec![false; order.len()], 0.0);
    for sample in &order {
        selected[*sample] = held <= wanted;
        held += odds(sample);
    }
    selected
}
