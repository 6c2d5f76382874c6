//! The class of each sample.

use rustc_hash::{FxHashMap, FxHashSet};

/// The class of each sample. Classes are numbered from 0 in the order of their labels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    names: Vec<String>,
    classes: Vec<u32>,
    counts: Vec<u32>,
}

impl Labels {
    /// One class for each distinct number.
    pub fn from_numbers(numbers: &[i64]) -> Self {
        let mut distinct = FxHashSet::default();
        numbers.iter().for_each(|&number| _ = distinct.insert(number));
        let mut distinct = Vec::from_iter(distinct);
        distinct.sort_unstable();

        let class_of: FxHashMap<_, _> = distinct.iter().copied().zip(0..).collect();
        let classes: Vec<u32> = numbers.iter().map(|number| class_of[number]).collect();
        let mut counts = vec![0; distinct.len()];
        classes.iter().for_each(|&class| counts[class as usize] += 1);
        Self { names: distinct.iter().map(i64::to_string).collect(), classes, counts }
    }

    /// For samples without labels: one class, whose name is empty.
    pub fn none(samples: usize) -> Self {
        Self { names: vec![String::new()], classes: vec![0; samples], counts: vec![samples as u32] }
    }

    /// The label of each class.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The class of each sample.
    pub fn classes(&self) -> &[u32] {
        &self.classes
    }

    /// The number of samples in each class.
    pub fn counts(&self) -> &[u32] {
        &self.counts
    }
}
