//! Orders each class so that neighbours are alike, by halving it again and again along its widest feature.

use rayon::prelude::*;

use crate::data::Labels;

/// The units of the proxy's last hidden layer.
pub const FEATURES: usize = 128;
/// The most samples that are looked at to find the widest feature.
const GLANCE: usize = 256;

pub type Features = [f32; FEATURES];

#[derive(Clone, Copy, Default)]
struct Split {
    feature: usize,
    median: f32,
}

/// The splits of one class. The halves of node n are 2n and 2n + 1, from 1.
pub struct Tree(Vec<Split>);

impl Tree {
    pub fn fit(samples: &mut [&Features]) -> Self {
        let mut tree = Self(vec![Split::default(); samples.len().next_power_of_two()]);
        tree.split(1, samples);
        tree
    }

    fn split(&mut self, node: usize, samples: &mut [&Features]) {
        if node >= self.0.len() || samples.len() < 2 {
            return;
        }
        let (feature, middle) = (widest(samples), (samples.len() - 1) / 2);
        let median =
            samples.select_nth_unstable_by(middle, |a, b| a[feature].total_cmp(&b[feature])).1[feature];
        self.0[node] = Split { feature, median };
        // Samples that equal the median must go where `leaf` will send them.
        samples.sort_by_key(|sample| sample[feature] > median);
        let (lower, upper) =
            samples.split_at_mut(samples.partition_point(|sample| sample[feature] <= median));
        self.split(2 * node, lower);
        self.split(2 * node + 1, upper);
    }

    pub fn leaf(&self, sample: &Features) -> u32 {
        let mut node = 1;
        while let Some(split) = self.0.get(node) {
            node = 2 * node + usize::from(sample[split.feature] > split.median);
        }
        node as u32
    }
}

/// The feature with the largest variance.
fn widest(samples: &[&Features]) -> usize {
    let (mut sums, mut squares, mut count) = ([0f32; FEATURES], [0f32; FEATURES], 0.0);
    for sample in samples.iter().step_by(samples.len().div_ceil(GLANCE)) {
        for feature in 0..FEATURES {
            let difference = sample[feature] - samples[0][feature];
            sums[feature] += difference;
            squares[feature] += difference * difference;
        }
        count += 1.0;
    }
    let spread = |&feature: &usize| squares[feature] - sums[feature] * sums[feature] / count;
    (0..FEATURES).max_by(|a, b| spread(a).total_cmp(&spread(b))).unwrap_or_default()
}

/// The samples of each class, by their leaves and then by their indices.
pub fn by_leaf(labels: &Labels, leaves: &[u32]) -> Vec<Vec<u32>> {
    let mut classes = labels.members(0..leaves.len() as u32);
    classes.par_iter_mut().for_each(|members| members.par_sort_by_key(|&sample| leaves[sample as usize]));
    classes
}
