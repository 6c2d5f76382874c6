//! The samples of a data set that are trained on or scored.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rustc_hash::FxHashSet;

use super::Options;
use crate::data::{Dataset, Fingerprint};
use crate::error::ensure;
use crate::gpu::Gpu;
use crate::measure::{Radius, Statistics, Tally, measure_rows};
use crate::nn::{Input, Model};
use crate::{Monitor, Result};

/// Some samples of a data set.
#[derive(Clone, Debug)]
pub struct Examples<'a> {
    dataset: &'a Dataset,
    samples: Vec<u32>,
}

/// Random numbers for one purpose. Stream 0 is that of the first weights, and each later one an epoch's.
/// Draws of samples count down from the last.
pub(crate) fn random_stream(seed: u64, stream: u64) -> ChaCha8Rng {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    random.set_stream(stream);
    random
}

impl<'a> Examples<'a> {
    /// Every sample.
    pub fn all(dataset: &'a Dataset) -> Self {
        Self { dataset, samples: (0..dataset.len() as u32).collect() }
    }

    /// These samples, which must ascend.
    pub fn new(dataset: &'a Dataset, samples: Vec<u32>) -> Result<Self> {
        let fit = samples.is_sorted_by(|a, b| a < b)
            && samples.last().is_some_and(|&last| (last as usize) < dataset.len());
        ensure!(fit, "examples must be some of the {} samples, in ascending order", dataset.len());
        Ok(Self { dataset, samples })
    }

    /// The data set.
    pub fn dataset(&self) -> &'a Dataset {
        self.dataset
    }

    /// Their places in it.
    pub fn samples(&self) -> &[u32] {
        &self.samples
    }

    pub(crate) fn fingerprints(&self, monitor: &dyn Monitor) -> Result<Vec<Fingerprint>> {
        self.dataset.fingerprints_of(&self.samples, monitor)
    }

    /// A hash of the values and the labels of all these examples.
    #[cfg(feature = "formats")]
    pub(crate) fn digest(all: impl IntoIterator<Item = &'a Self>, monitor: &dyn Monitor) -> Result<String> {
        use std::hash::Hasher;
        let mut hasher = twox_hash::XxHash3_64::new();
        for examples in all {
            for (&sample, fingerprint) in examples.samples.iter().zip(examples.fingerprints(monitor)?) {
                hasher.write(&fingerprint.0);
                hasher.write(&examples.dataset.labels().classes()[sample as usize].to_le_bytes());
            }
        }
        Ok(format!("{:016x}", hasher.finish()))
    }

    /// The model that these options train on them.
    pub(crate) fn model(&self, options: &Options) -> Result<Model> {
        let input = Input::fit(self.dataset, &self.samples, options.center)?;
        Ok(Model {
            architecture: options.model.clone(),
            input,
            classes: self.dataset.labels().names().to_vec(),
        })
    }

    /// Up to so many of them, drawn at random.
    pub fn drawn(&self, most: usize, seed: u64) -> Self {
        let mut random = random_stream(seed, u64::MAX - 3);
        let mut draws = Vec::from_iter(self.samples.iter().map(|&sample| (random.next_u64(), sample)));
        draws.sort_unstable();
        let mut samples = Vec::from_iter(draws.into_iter().take(most).map(|(_, sample)| sample));
        samples.sort_unstable();
        Self { dataset: self.dataset, samples }
    }

    /// Of these images, at radius 1.
    pub(crate) fn statistics(&self, gpu: &Gpu, center: bool, monitor: &dyn Monitor) -> Result<Statistics> {
        let (part, mut tally) = (self.dataset.part(&self.samples), Tally::default());
        let (measures, _) = measure_rows(gpu, &part, (Some(Radius::default()), center), None, monitor)?;
        measures.iter().for_each(|measures| tally.add(measures));
        Ok(tally.statistics())
    }

    /// How many of these have the same values as one of `others`.
    pub fn copies_in(&self, others: &Self, monitor: &dyn Monitor) -> Result<usize> {
        let others = FxHashSet::from_iter(others.fingerprints(monitor)?);
        Ok(self.fingerprints(monitor)?.iter().filter(|own| others.contains(own)).count())
    }

    /// Refuses samples that the model would misread. `role` says what they are for.
    #[cfg(feature = "formats")]
    pub(crate) fn check_fit(&self, role: &str, model: &Model) -> Result<()> {
        let divisor = model.input.divisor_for(self.dataset);
        divisor
            .map(drop)
            .map_err(|error| crate::Error::Invalid(format!("the {role} data does not fit: {error}")))
    }

    /// For test samples: a warning, if over 1% of them are in the `training` data. Public data sets have the odd repeat.
    pub fn leak_note(&self, training: &Self, monitor: &dyn Monitor) -> Result<Option<String>> {
        let (copies, len) = (self.copies_in(training, monitor)?, self.samples.len());
        Ok((100 * copies > len).then(|| {
            format!("{copies} of the {len} test samples were also trained on, so the test flatters the model")
        }))
    }

    /// For the validation samples of a run that picks its best epoch: refuses those that are the `test` samples too.
    #[cfg(feature = "formats")]
    pub(crate) fn check_apart_from(&self, test: &Self, monitor: &dyn Monitor) -> Result<()> {
        let copies = test.copies_in(self, monitor)?;
        ensure!(
            10 * copies <= self.samples.len().min(test.samples.len()),
            "MELTER picks its best epoch on the validation data, which holds {copies} of the test samples; \
             give another --validation, such as 0.05"
        );
        Ok(())
    }

    /// Sets a share of each class aside, rounded down, and returns it unless that is nothing.
    ///
    /// Samples of the data set that are not among these come first. These give up only what that leaves of their own share.
    pub fn hold_out(&mut self, share: f64, seed: u64) -> Option<Self> {
        let labels = self.dataset.labels();
        let (mut is_own, mut counts) = (vec![false; self.dataset.len()], vec![0u32; labels.names().len()]);
        for &sample in &self.samples {
            is_own[sample as usize] = true;
            counts[labels.classes()[sample as usize] as usize] += 1;
        }
        // The nudge makes 0.29 of 100 the 29 that it is in decimals.
        let quota = |&count: &u32| ((share * f64::from(count) + 1e-6) as u32).min(count.saturating_sub(1));
        // For each class, what is still wanted: of any samples, and even of these.
        let mut quotas =
            Vec::from_iter(labels.counts().iter().zip(&counts).map(|(all, own)| [quota(all), quota(own)]));

        let mut random = random_stream(seed, u64::MAX);
        let mut draws =
            Vec::from_iter((0..).zip(&is_own).map(|(sample, &is_own)| (is_own, random.next_u32(), sample)));
        draws.sort_unstable();
        let mut held = Vec::new();
        for (is_of_these, _, sample) in draws {
            let quotas = &mut quotas[labels.classes()[sample as usize] as usize];
            if quotas[usize::from(is_of_these)] > 0 {
                (*quotas, is_own[sample as usize]) = (quotas.map(|quota| quota.saturating_sub(1)), false);
                held.push(sample);
            }
        }
        held.sort_unstable();
        self.samples.retain(|&sample| is_own[sample as usize]);
        (!held.is_empty()).then_some(Self { dataset: self.dataset, samples: held })
    }
}
