//! What a network's logits say of a sample's label, and what all of those say together.

use super::Check;

/// Of one sample. A network is taken to find all classes equally common, or it would doubt the rare ones.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Verdict {
    /// The label's logit less the highest other one.
    pub margin: f32,
    pub predicted: u32,
    pub confidence: f32,
    /// With classes as common as they are, if that gives more.
    pub label_probability: f32,
    /// Whether the label is among the least probable third of the classes.
    pub is_far_fetched: bool,
}

fn far_fetched_classes(classes: usize) -> usize {
    (classes / 3).max(1)
}

impl Verdict {
    /// `log_counts` has the logarithm of the samples of each class that the network was trained on.
    pub fn new(logits: &[f32], log_counts: &[f32], label: usize) -> Self {
        let even = || logits.iter().zip(log_counts).map(|(logit, log_count)| logit - log_count);
        let own = logits[label] - log_counts[label];
        let (mut rival, mut highest_other) = (0, f32::MIN);
        for (class, logit) in even().enumerate().filter(|&(class, _)| class != label) {
            if logit > highest_other {
                (rival, highest_other) = (class, logit);
            }
        }
        let (top, plain_top) = (own.max(highest_other), logits.iter().copied().fold(f32::MIN, f32::max));
        let confidence = even().map(|logit| (logit - top).exp()).sum::<f32>().recip();
        let plain_confidence = logits.iter().map(|logit| (logit - plain_top).exp()).sum::<f32>().recip();
        let plain_probability = (logits[label] - plain_top).exp() * plain_confidence;
        let less_probable = even().filter(|&logit| logit < own).count();
        Self {
            margin: own - highest_other,
            predicted: if own > highest_other { label } else { rival } as u32,
            confidence,
            label_probability: ((own - top).exp() * confidence).max(plain_probability),
            is_far_fetched: less_probable < far_fetched_classes(logits.len()),
        }
    }

    pub fn is_finite(&self) -> bool {
        self.margin.is_finite() && self.confidence.is_finite()
    }
}

/// Scores the `unseen` samples of each class, and says whether guessing could not have done as well.
pub fn check(verdicts: &[Verdict], unseen: &[Vec<u32>]) -> (Check, bool) {
    const STANDARD_ERRORS: f64 = 2.0;
    let predicted = |&sample: &u32| verdicts[sample as usize].predicted as usize;
    let (mut named, samples) = (vec![0.0; unseen.len()], unseen.iter().map(Vec::len).sum::<usize>());
    unseen.iter().flatten().for_each(|sample| named[predicted(sample)] += 1.0);

    // A network that ignores the samples gets each class right as often as it names it.
    let (mut recalls, mut guessed, mut variance, mut classes) = (0.0, 0.0, 0.0, 0.0);
    for (class, members) in unseen.iter().enumerate().filter(|(_, members)| !members.is_empty()) {
        let (count, share) = (members.len() as f64, named[class] / samples as f64);
        recalls += members.iter().filter(|sample| predicted(sample) == class).count() as f64 / count;
        guessed += share;
        variance += share * (1.0 - share) / count;
        classes += 1.0;
    }
    let check = Check { samples, balanced_accuracy: recalls / classes, chance: 1.0 / classes };
    (check, recalls > guessed + STANDARD_ERRORS * f64::sqrt(variance) + 1e-9)
}

/// A network is surer of what it was trained on. Each `seen` sample gets the margin that has its rank among the `unseen` ones.
pub fn as_if_unseen(verdicts: &mut [Verdict], seen: &[u32], unseen: &[u32]) {
    let mut honest = Vec::from_iter(unseen.iter().map(|&sample| verdicts[sample as usize].margin));
    honest.sort_by(f32::total_cmp);
    let mut ascending = seen.to_vec();
    ascending.sort_by(|&a, &b| verdicts[a as usize].margin.total_cmp(&verdicts[b as usize].margin));
    for (rank, sample) in ascending.into_iter().enumerate() {
        let place = ((rank as f64 + 0.5) * honest.len() as f64 / seen.len() as f64 - 0.5).max(0.0);
        let [below, above] = [0, 1].map(|next| honest[(place as usize + next).min(honest.len() - 1)]);
        verdicts[sample as usize].margin = below + place.fract() as f32 * (above - below);
    }
}

/// Whether each sample's label is so improbable that it is more likely a mistake than a hard case.
///
/// Wrong labels teach a network that any label is possible, so the bar rises with their share. That share shows
/// where the network is surest: a hard case is then seldom far-fetched, and a wrong label as often as any class.
/// A class that the network has hardly learnt is judged by what its own samples usually get.
pub fn suspects(verdicts: &[Verdict], members: &[Vec<u32>]) -> Vec<bool> {
    let classes = members.len();
    let usual_confidence = median(verdicts.iter().map(|verdict| verdict.confidence));
    let surest = || verdicts.iter().filter(|verdict| verdict.confidence >= usual_confidence);
    let far_fetched =
        surest().filter(|verdict| verdict.is_far_fetched).count() as f32 / surest().count() as f32;
    let wrong = far_fetched * (classes - 1) as f32 / far_fetched_classes(classes) as f32;
    let at_least_ten = classes.max(10) as f32;
    let bar = (0.1 / at_least_ten + 6.0 * wrong / classes as f32).min(0.8 / at_least_ten);

    let mut suspects = vec![false; verdicts.len()];
    let probability = |&sample: &u32| verdicts[sample as usize].label_probability;
    for members in members {
        let bar = bar.min(median(members.iter().map(probability)) / 4.0);
        members.iter().for_each(|sample| suspects[*sample as usize] = probability(sample) < bar);
    }
    suspects
}

fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values = Vec::from_iter(values);
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f32::total_cmp).1
}
