//! Trains the two small networks of `predictive`, and has them judge every sample.

use rand_chacha::rand_core::Rng;
use rayon::prelude::*;

use super::order::{FEATURES, Features, Tree};
use super::split::{Split, ascending};
use super::verdict::{self, Verdict};
use super::{Check, Fallback};
use crate::data::Dataset;
use crate::error::ensure;
use crate::gpu::Gpu;
use crate::monitor::AsStage;
use crate::train::{Examples, Options, Training, random_stream};
use crate::{Monitor, Result};

const BATCH: usize = 128;
/// Longer training would learn a small data set by heart, wrong labels and all.
const PROXY: Effort =
    Effort { stage: "training the proxy", epochs: 8, most_steps: 1400, stream: u64::MAX - 9 };
const STUDENT: Effort =
    Effort { stage: "training the student", epochs: 20, most_steps: 400, stream: u64::MAX - 16 };
const FEWEST_STEPS: usize = 50;

struct Effort {
    stage: &'static str,
    epochs: usize,
    most_steps: usize,
    /// Gives the network a seed of its own, or one that is later trained on the subset would start from the same weights.
    stream: u64,
}

/// The proxy's findings, with one verdict and one leaf for each sample.
pub struct Study {
    pub check: Check,
    pub verdicts: Vec<Verdict>,
    pub leaves: Vec<u32>,
}

pub struct Proxy<'a> {
    pub gpu: &'a Gpu,
    pub dataset: &'a Dataset,
    pub center: bool,
    pub seed: u64,
    pub monitor: &'a dyn Monitor,
}

/// A trained network, and the logarithm of the samples of each class that it learnt from.
struct Judge<'a> {
    training: Training<'a>,
    log_counts: Vec<f32>,
}

impl<'a> Proxy<'a> {
    pub fn study(&self) -> Result<Result<Study, Fallback>> {
        let (labels, len) = (self.dataset.labels(), self.dataset.len());
        if labels.counts().len() < 2 {
            return Ok(Err(Fallback::OneClass));
        }
        // More than that many would never be in a batch.
        let Some(Split { seen, different, unseen }) =
            Split::new(self.dataset, PROXY.most_steps * BATCH, self.seed, self.monitor)?
        else {
            return Ok(Err(Fallback::TooFewSamples));
        };
        let studied = ascending(unseen.iter().chain([&seen]));
        let judge = self.train(seen.clone(), different, &PROXY)?;

        let (mut verdicts, mut features) = (vec![Verdict::default(); len], Vec::with_capacity(studied.len()));
        self.judge(&judge, studied.clone(), |sample, verdict, own| {
            verdicts[sample] = verdict;
            features.push(*own);
        })?;
        let (check, beats_chance) = verdict::check(&verdicts, &unseen);
        if !beats_chance {
            return Ok(Err(Fallback::Chance(check)));
        }
        verdict::as_if_unseen(&mut verdicts, &seen, &ascending(&unseen));

        let class_of = |sample: usize| labels.classes()[sample] as usize;
        let mut by_class = vec![Vec::new(); unseen.len()];
        studied
            .iter()
            .zip(&features)
            .for_each(|(&sample, own)| by_class[class_of(sample as usize)].push(own));
        let trees: Vec<_> = by_class.par_iter_mut().map(|members| Tree::fit(members)).collect();
        let mut leaves = vec![0; len];
        for (&sample, own) in studied.iter().zip(features) {
            leaves[sample as usize] = trees[class_of(sample as usize)].leaf(&own);
        }
        // No leaf is 0, so those are the samples that were not studied.
        let others = (0..len as u32).filter(|&sample| leaves[sample as usize] == 0).collect();
        self.judge(&judge, others, |sample, verdict, own| {
            (verdicts[sample], leaves[sample]) = (verdict, trees[class_of(sample)].leaf(own));
        })?;
        Ok(Ok(Study { check, verdicts, leaves }))
    }

    /// The margin of each sample in a network that is trained on the `selected` ones.
    pub fn student_margins(&self, selected: &[bool]) -> Result<Vec<f32>> {
        let (known, others): (Vec<_>, _) =
            (0..selected.len() as u32).partition(|&sample| selected[sample as usize]);
        let (student, mut margins) =
            (self.train(known.clone(), known.len(), &STUDENT)?, vec![0.0; selected.len()]);
        self.judge(&student, others, |sample, verdict, _| margins[sample] = verdict.margin)?;
        Ok(margins)
    }

    /// Copies among the `samples` count once towards an epoch, so that they are not learnt by heart.
    fn train(&self, samples: Vec<u32>, different: usize, effort: &Effort) -> Result<Judge<'a>> {
        let by_class = self.dataset.labels().members(samples.iter().copied());
        let log_counts = by_class.iter().map(|members| (members.len().max(1) as f32).ln()).collect();
        let steps = (effort.epochs * different.div_ceil(BATCH)).clamp(FEWEST_STEPS, effort.most_steps);
        let seed = random_stream(self.seed, effort.stream).next_u64();
        let options = Options { steps: Some(steps as u32), seed, center: self.center, ..Options::default() };
        let mut training = Training::new(self.gpu, &Examples::new(self.dataset, samples)?, None, &options)?;
        while training.next_epoch(&AsStage(effort.stage, self.monitor))?.is_some() {}
        Ok(Judge { training, log_counts })
    }

    fn judge(
        &self,
        judge: &Judge,
        samples: Vec<u32>,
        mut take: impl FnMut(usize, Verdict, &Features),
    ) -> Result<()> {
        if samples.is_empty() {
            return Ok(());
        }
        let (examples, labels) = (Examples::new(self.dataset, samples)?, self.dataset.labels().classes());
        let (mut left, mut are_finite) = (examples.samples(), true);
        judge.training.scan_features(&examples, "judging", self.monitor, |rows, row| {
            let samples = left.split_off(..rows.len() / row).unwrap_or_default();
            let verdict = |(row, &sample): (&[f32], &u32)| {
                let logits = &row[FEATURES..][..judge.log_counts.len()];
                Verdict::new(logits, &judge.log_counts, labels[sample as usize] as usize)
            };
            let verdicts: Vec<_> =
                rows.par_chunks(row).zip(samples).with_min_len((1 << 15) / row + 1).map(verdict).collect();
            for ((row, &sample), verdict) in rows.chunks(row).zip(samples).zip(verdicts) {
                are_finite &= verdict.is_finite();
                take(sample as usize, verdict, &row.as_chunks().0[0]);
            }
        })?;
        ensure!(are_finite, "the network overflows on these values; divide them with --scale");
        Ok(())
    }
}
