//! Which samples the proxy is trained on, and which it is checked on.

use rand_chacha::rand_core::Rng;
use rustc_hash::FxHashMap;

use crate::data::Dataset;
use crate::select::{Keep, quotas};
use crate::train::random_stream;
use crate::{Monitor, Result};

const STREAM: u64 = u64::MAX - 1;

pub struct Split {
    /// Ascending.
    pub seen: Vec<u32>,
    /// How many of those are no copy of an earlier one.
    pub different: usize,
    /// For each class. None has the values of another, or of a seen sample.
    pub unseen: Vec<Vec<u32>>,
}

impl Split {
    /// Of about `most` samples at most. None, unless two classes have samples on each side.
    pub fn new(dataset: &Dataset, most: usize, seed: u64, monitor: &dyn Monitor) -> Result<Option<Self>> {
        let (labels, [seen, unseen]) = (dataset.labels(), draw(dataset, most, seed)?);
        let (drawn, unseen) = (ascending(seen.iter().chain(&unseen)), ascending(&unseen));

        // Copies go where the first of them does, and only that one is checked on.
        let (mut is_unseen_by_values, mut seen, mut checked) = (FxHashMap::default(), Vec::new(), Vec::new());
        for (&sample, fingerprint) in drawn.iter().zip(dataset.fingerprints_of(&drawn, monitor)?) {
            let is_unseen = *is_unseen_by_values.entry(fingerprint).or_insert_with(|| {
                let is_unseen = unseen.binary_search(&sample).is_ok();
                checked.extend(is_unseen.then_some(sample));
                is_unseen
            });
            seen.extend((!is_unseen).then_some(sample));
        }
        let (different, unseen) = (is_unseen_by_values.len() - checked.len(), labels.members(checked));
        let sides = labels.members(seen.iter().copied()).into_iter().zip(&unseen);
        let on_both_sides = sides.filter(|(seen, unseen)| !seen.is_empty() && !unseen.is_empty()).count();
        Ok((on_both_sides >= 2).then_some(Self { seen, different, unseen }))
    }
}

/// The seen and the unseen samples of each class. Rare classes stay whole.
fn draw(dataset: &Dataset, most: usize, seed: u64) -> Result<[Vec<Vec<u32>>; 2]> {
    let (labels, mut random) = (dataset.labels(), random_stream(seed, STREAM));
    let drawn = dataset.len().min(most.max(4 * labels.counts().len()));
    // Small data sets and rare classes give more than 5%, since a few samples would prove nothing.
    let share = (200.0 / drawn as f64).clamp(0.05, 0.25);
    let (mut seen, mut unseen) = (labels.members(0..dataset.len() as u32), Vec::new());
    for (members, count) in seen.iter_mut().zip(quotas(labels.counts(), Keep::Count(drawn as u64), true)?) {
        let count = count as usize;
        for place in 0..count {
            let other = place + (random.next_u64() % (members.len() - place) as u64) as usize;
            members.swap(place, other);
        }
        members.truncate(count);
        unseen.push(members.split_off(count - ((share * count as f64) as usize).max((count / 4).min(5))));
    }
    Ok([seen, unseen])
}

pub fn ascending<'a>(classes: impl IntoIterator<Item = &'a Vec<u32>>) -> Vec<u32> {
    let mut samples = Vec::from_iter(classes.into_iter().flatten().copied());
    samples.sort_unstable();
    samples
}
