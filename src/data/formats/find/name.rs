//! What the name of a file, a folder or an array says: `train-images-idx3-ubyte.gz`, `y_test`, `seg_train`.

use std::ops::Range;
use std::path::{Path, PathBuf};

const SPLITS: [(&str, &[&str]); 3] = [
    ("train", &["train", "training"]),
    ("test", &["test", "testing", "t10k"]),
    ("val", &["val", "valid", "validation", "dev"]),
];
const SAMPLES: [&str; 11] =
    ["images", "image", "imgs", "img", "x", "data", "features", "feats", "inputs", "embeddings", "pixels"];
const LABELS: [&str; 6] = ["labels", "label", "lbls", "y", "targets", "target"];
const IDX_TYPES: [&str; 6] = ["ubyte", "byte", "short", "int", "float", "double"];
const EXTENSIONS: [&str; 14] =
    ["idx", "npy", "npz", "csv", "tsv", "txt", "parquet", "pq", "bin", "tar", "tgz", "pkl", "pickle", "pt"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Samples,
    Labels,
}

#[derive(Clone, Default)]
pub struct Name {
    /// In lower case, with one spelling for each split, and without those that name the format.
    pub words: Vec<String>,
    /// One that is known, behind any `.gz`. A name that ends like `-idx3-ubyte` has `idx`.
    pub extension: String,
    pub is_hidden: bool,
}

impl Name {
    pub fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (stem, extension) = split_extension(&name);
        let mut words = lower_case_words(stem);
        let ends_as_idx = words.last().is_some_and(|word| word == "ubyte" || is_idx(word))
            || words
                .iter()
                .rev()
                .nth(1)
                .is_some_and(|word| is_idx(word) && IDX_TYPES.contains(&&*words[words.len() - 1]));
        words.retain(|word| !is_idx(word) && !IDX_TYPES.contains(&&**word));
        let extension = if ends_as_idx && extension.is_empty() { "idx".into() } else { extension };
        Self { words, extension, is_hidden: name.starts_with('.') }
    }

    /// For what has no extension.
    pub fn parse(text: &str) -> Self {
        Self { words: lower_case_words(text), ..Self::default() }
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    pub fn role(&self) -> Option<Role> {
        let has_any = |words: &[&str]| words.iter().any(|word| self.has(word));
        if has_any(&LABELS) { Some(Role::Labels) } else { has_any(&SAMPLES).then_some(Role::Samples) }
    }

    /// The words that samples and their labels share.
    pub fn set(&self) -> Vec<String> {
        self.words.iter().filter(|word| !is_role(word)).cloned().collect()
    }

    /// `train`, `test` or `val`, whichever comes last.
    pub fn split(&self) -> Option<&'static str> {
        self.words.iter().rev().find_map(|word| split(word))
    }

    /// The words before the first number that follows any split: `train` of `train-00000-of-00002`.
    pub fn without_shard(&self) -> Vec<String> {
        let start = self.words.iter().position(|word| split(word).is_some()).unwrap_or(0);
        let len = self.words[start..]
            .iter()
            .take_while(|word| !word.contains(|c: char| c.is_ascii_digit()))
            .count();
        self.words[..start + len].iter().filter(|word| !is_role(word)).cloned().collect()
    }

    /// The 2 of `train-00000-of-00002`.
    #[cfg(feature = "parquet")]
    pub fn shard_count(&self) -> Option<usize> {
        self.words.iter().skip_while(|word| *word != "of").nth(1)?.parse().ok()
    }

    /// The name for the labels of a file of samples.
    pub fn labels_beside(samples: &Path) -> PathBuf {
        let mut name = samples.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let words = word_places(split_extension(&name).0);
        let words =
            Vec::from_iter(words.into_iter().map(|place| (name[place.clone()].to_lowercase(), place)));
        let format = words.iter().find(|(word, _)| is_idx(word) || word == "ubyte");
        if let Some((_, place)) = format.filter(|(word, _)| is_idx(word)) {
            name.replace_range(place.clone(), "idx1");
        }
        let own_words = || words.iter().take_while(|word| Some(*word) != format);
        match own_words().find(|(word, _)| SAMPLES.contains(&&**word)) {
            Some((word, place)) => {
                name.replace_range(place.clone(), if word == "x" { "y" } else { "labels" })
            }
            None => match own_words().last() {
                Some((_, place)) => name.insert_str(place.end, "-labels"),
                None => name.insert_str(0, "labels-"),
            },
        }
        samples.with_file_name(name)
    }
}

fn split(word: &str) -> Option<&'static str> {
    SPLITS.iter().find(|(_, spellings)| spellings.contains(&word)).map(|&(split, _)| split)
}

fn is_role(word: &str) -> bool {
    SAMPLES.contains(&word) || LABELS.contains(&word)
}

fn is_idx(word: &str) -> bool {
    word.strip_prefix("idx").is_some_and(|rest| rest.len() == 1 && rest.parse::<u8>().is_ok())
}

fn split_extension(name: &str) -> (&str, String) {
    let without_gz = name.rsplit_once('.').filter(|(_, end)| end.eq_ignore_ascii_case("gz"));
    let name = without_gz.map_or(name, |(stem, _)| stem);
    match name.rsplit_once('.') {
        Some((stem, end)) if EXTENSIONS.contains(&&*end.to_lowercase()) => (stem, end.to_lowercase()),
        _ => (name, String::new()),
    }
}

fn lower_case_words(text: &str) -> Vec<String> {
    let words = word_places(text).into_iter().map(|place| text[place].to_lowercase());
    words.map(|word| split(&word).map_or(word, str::to_owned)).collect()
}

/// Words end at punctuation, at a capital, and where a split is joined to a role or a year, as in `Xtrain`.
fn word_places(text: &str) -> Vec<Range<usize>> {
    let mut places: Vec<Range<usize>> = Vec::new();
    let mut previous = ' ';
    for (place, letter) in text.char_indices() {
        let goes_on = previous.is_alphanumeric() && !(previous.is_lowercase() && letter.is_uppercase());
        match places.last_mut() {
            _ if !letter.is_alphanumeric() => {}
            Some(word) if goes_on => word.end = place + letter.len_utf8(),
            _ => places.push(place..place + letter.len_utf8()),
        }
        previous = letter;
    }
    let parted = |place: Range<usize>| {
        let word = text[place.clone()].to_ascii_lowercase();
        let is_joint = |&joint: &usize| {
            word.split_at_checked(joint).is_some_and(|(left, right)| {
                split(left).is_some() && (is_role(right) || right.parse::<u32>().is_ok())
                    || is_role(left) && split(right).is_some()
            })
        };
        match (1..word.len()).find(is_joint) {
            Some(joint) => vec![place.start..place.start + joint, place.start + joint..place.end],
            None => vec![place],
        }
    };
    places.into_iter().flat_map(parted).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn written_labels_are_found_again() {
        let pairs = [
            ("t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"),
            ("kept.idx3-ubyte", "kept-labels.idx1-ubyte"),
            ("kept-ubyte", "kept-labels-ubyte"),
            ("idx3-ubyte", "labels-idx1-ubyte"),
            ("kept.idx", "kept-labels.idx"),
            ("Xtrain.npy", "ytrain.npy"),
            ("trainImages.npy", "trainlabels.npy"),
            ("größte 10%.npy", "größte 10-labels%.npy"),
        ];
        for (samples, labels) in pairs.map(|(samples, labels)| (Path::new(samples), Path::new(labels))) {
            assert_eq!(Name::labels_beside(samples), labels);
            assert_eq!(Name::of(samples).set(), Name::of(labels).set());
            assert!(Name::of(labels).role() == Some(Role::Labels));
        }
    }
}
