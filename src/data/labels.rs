//! The class of each sample.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// The class of each sample. Classes are numbered from 0 in the order of their labels: by number if
/// all are whole numbers, and else by code points.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    names: Vec<String>,
    classes: Vec<u32>,
    counts: Vec<u32>,
}

impl Labels {
    /// One class for each distinct number.
    pub fn from_numbers(numbers: &[i64]) -> Self {
        Self::from_keys(numbers.iter())
    }

    /// One class for each distinct name.
    pub fn from_names(names: &[impl AsRef<str>]) -> Self {
        Self::from_keys(names.iter().map(AsRef::as_ref))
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

    /// The label of a sample.
    pub fn name_of(&self, sample: usize) -> &str {
        &self.names[self.classes[sample] as usize]
    }

    /// Sorts `samples` into their classes, and keeps their order within each.
    pub fn members(&self, samples: impl IntoIterator<Item = u32>) -> Vec<Vec<u32>> {
        let mut classes = vec![Vec::new(); self.names.len()];
        samples.into_iter().for_each(|sample| classes[self.classes[sample as usize] as usize].push(sample));
        classes
    }

    /// Whether these are the labels of [`none`](Self::none).
    pub fn is_none(&self) -> bool {
        self.names == [""]
    }

    /// For each class, the place of its label among `names`, if it is there.
    pub fn places_in(&self, names: &[String]) -> Vec<Option<u32>> {
        let place_of: FxHashMap<_, _> = names.iter().zip(0..).collect();
        self.names.iter().map(|name| place_of.get(name).copied()).collect()
    }

    pub(super) fn from_keys<K: Hash + Eq + ToString>(keys: impl Iterator<Item = K>) -> Self {
        let (mut class_of, mut names) = (FxHashMap::default(), Vec::new());
        let class = |key| {
            *class_of.entry(key).or_insert_with_key(|key: &K| {
                names.push(key.to_string());
                names.len() as u32 - 1
            })
        };
        let classes = keys.map(class).collect();
        Self::ordered(names, classes)
    }

    /// From places in any list of names. Equal names become one class, and unused ones go.
    pub(super) fn ordered(mut names: Vec<String>, mut classes: Vec<u32>) -> Self {
        let uses = count(&classes, names.len());
        let mut used: Vec<_> = (0..names.len()).filter(|&place| uses[place] > 0).collect();
        let are_numbers = used.iter().all(|&place| names[place].parse::<i128>().is_ok());
        used.sort_by_cached_key(|&place| {
            (names[place].parse::<i128>().ok().filter(|_| are_numbers), &names[place])
        });

        let (mut ordered, mut counts, mut class_of) = (Vec::new(), Vec::new(), vec![0; names.len()]);
        for place in used {
            if ordered.last() != Some(&names[place]) {
                ordered.push(std::mem::take(&mut names[place]));
                counts.push(0);
            }
            class_of[place] = ordered.len() as u32 - 1;
            counts[ordered.len() - 1] += uses[place];
        }
        classes.iter_mut().for_each(|class| *class = class_of[*class as usize]);
        Self { names: ordered, classes, counts }
    }

    /// Those of some samples.
    pub(super) fn pick(&self, samples: &[u32]) -> Self {
        Self::ordered(
            self.names.clone(),
            samples.iter().map(|&sample| self.classes[sample as usize]).collect(),
        )
    }
}

#[cfg(feature = "formats")]
impl Labels {
    /// One after the other, matched by name.
    pub(super) fn concat(parts: Vec<Self>) -> Self {
        let parts = match <[Self; 1]>::try_from(parts) {
            Ok([only]) => return only,
            Err(parts) => parts,
        };
        let (mut names, mut classes) = (Vec::new(), Vec::new());
        for part in parts {
            classes.extend(part.classes.iter().map(|class| class + names.len() as u32));
            names.extend(part.names);
        }
        Self::ordered(names, classes)
    }

    /// The labels as numbers, if each is a number as it would be printed.
    pub(super) fn numbers(&self) -> Option<Vec<i64>> {
        self.names
            .iter()
            .map(|name| name.parse().ok().filter(|number: &i64| number.to_string() == *name))
            .collect()
    }
}

fn count(classes: &[u32], class_count: usize) -> Vec<u32> {
    let mut counts = vec![0; class_count];
    classes.iter().for_each(|&class| counts[class as usize] += 1);
    counts
}

#[cfg(test)]
mod tests {
    use super::Labels;

    #[test]
    fn classes_go_by_number_or_by_code_points() {
        assert_eq!(Labels::from_names(&["10", "9", "-1", "09", "9"]).names(), ["-1", "09", "9", "10"]);
        let labels = Labels::from_names(&["é", "10", "b", "9", "B", "b"]);
        assert_eq!(labels.names(), ["10", "9", "B", "b", "é"]);
        assert_eq!((labels.classes(), labels.counts()), (&[4, 0, 3, 1, 2, 3][..], &[1, 1, 1, 2, 1][..]));
    }

    #[test]
    fn a_test_split_that_lacks_a_class_gets_the_numbers_of_the_training_split() {
        let training = Labels::from_names(&["cat", "bird", "dog"]);
        let test = Labels::from_names(&["fox", "dog", "cat", "dog"]);
        assert_eq!(test.places_in(training.names()), [Some(1), Some(2), None]);
    }
}
