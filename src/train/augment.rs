//! The ways in which training samples are varied. `shaders/train/batch_samples.wgsl` applies them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::{Error, Result};

/// One way to vary the training samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Augmentation {
    /// Adds the negative of each image, which doubles an epoch.
    Negative,
    /// Replaces each image by its negative.
    NegativeOnly,
    /// Shifts it by up to an eighth of each side, and fills in zeros.
    Crop,
    /// Mirrors half of the images from left to right.
    Flip,
    /// Sets a box to zero in half of them.
    Erase,
    /// Mixes each sample and its target with another, by an evenly drawn share.
    Mixup,
    /// Adds Gaussian noise.
    Noise,
}

/// In the order in which they are applied.
const NAMED: [(Augmentation, &str); 7] = [
    (Augmentation::Negative, "negative"),
    (Augmentation::NegativeOnly, "negative-only"),
    (Augmentation::Crop, "crop"),
    (Augmentation::Flip, "flip"),
    (Augmentation::Erase, "erase"),
    (Augmentation::Mixup, "mixup"),
    (Augmentation::Noise, "noise"),
];

/// Any number of [`Augmentation`]s. As text they are `none`, or their names with commas or `+` between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Augment(u8);

impl Augment {
    /// These and one more.
    pub fn with(self, one: Augmentation) -> Self {
        Self(self.0 | 1 << one as u8)
    }

    /// Whether that is one of them.
    pub fn has(self, one: Augmentation) -> bool {
        self.with(one) == self
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// How often an epoch takes each sample.
    pub(crate) fn copies(self) -> usize {
        1 + usize::from(self.has(Augmentation::Negative))
    }

    pub(super) fn check(self, are_images: bool) -> Result<()> {
        ensure!(
            !(self.has(Augmentation::Negative) && self.has(Augmentation::NegativeOnly)),
            "give --augment negative or negative-only, not both"
        );
        let needs_images = |one| !matches!(one, Augmentation::Mixup | Augmentation::Noise);
        match NAMED.iter().find(|&&(one, _)| self.has(one) && needs_images(one) && !are_images) {
            Some((_, name)) => Err(Error::Invalid(format!(
                "--augment {name} needs images, but these samples are vectors; give their --shape, or noise or mixup"
            ))),
            None => Ok(()),
        }
    }
}

impl FromStr for Augment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().to_lowercase().replace('_', "-");
        let add = |all: Self, word: &str| {
            let found = NAMED.iter().find(|(_, name)| *name == word.trim());
            found.map(|&(one, _)| all.with(one)).ok_or_else(|| {
                Error::Invalid(format!("give none, or some of {}", NAMED.map(|(_, name)| name).join(", ")))
            })
        };
        if text == "none" {
            Ok(Self::default())
        } else {
            text.split([',', '+']).try_fold(Self::default(), add)
        }
    }
}

impl fmt::Display for Augment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Vec::from_iter(NAMED.iter().filter(|&&(one, _)| self.has(one)).map(|&(_, name)| name));
        if names.is_empty() { write!(f, "none") } else { write!(f, "{}", names.join(",")) }
    }
}

impl TryFrom<String> for Augment {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Augment> for String {
    fn from(augment: Augment) -> Self {
        augment.to_string()
    }
}
