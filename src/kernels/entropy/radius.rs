//! The size of the disk around each pixel.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::{Error, Result};

/// The radius of a disk, from 1 to 64 pixels. The disk holds the offsets with dx² + dy² ≤ r².
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct Radius(u32);

impl Radius {
    const MAX: u32 = 64;

    /// The radius in pixels.
    pub fn get(self) -> usize {
        self.0 as usize
    }

    /// The pixels in a disk that no border cuts.
    pub fn disk_pixels(self) -> usize {
        let radius = self.get();
        let column = |place: usize| 2 * (radius.pow(2) - place.abs_diff(radius).pow(2)).isqrt() + 1;
        (0..=2 * radius).map(column).sum()
    }

    /// No pixel's local entropy is higher.
    pub fn most_bits(self) -> f64 {
        (self.disk_pixels().min(256) as f64).log2()
    }
}

impl Default for Radius {
    fn default() -> Self {
        Self(1)
    }
}

impl TryFrom<u32> for Radius {
    type Error = Error;

    fn try_from(radius: u32) -> Result<Self> {
        ensure!((1..=Self::MAX).contains(&radius), "give a radius from 1 to {} whole pixels", Self::MAX);
        Ok(Self(radius))
    }
}

impl From<Radius> for u32 {
    fn from(radius: Radius) -> Self {
        radius.0
    }
}

impl FromStr for Radius {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse().unwrap_or(0_u32).try_into()
    }
}

impl fmt::Display for Radius {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
