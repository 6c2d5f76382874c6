//! What one sample looks like, in terms that the host and the kernels share.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::ensure;

/// The most values that one sample may hold.
pub const MAX_VALUES: usize = 1 << 22;

/// How one value is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// An 8-bit pixel.
    U8,
    /// A 16-bit pixel.
    U16,
    /// A finite float.
    F32,
}

impl Element {
    /// The size of one value.
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 => 2,
            Self::F32 => 4,
        }
    }
}

/// The dimensions of a sample, stored channels last. A feature vector is 1 × n × 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// Lines of pixels.
    pub height: usize,
    /// Pixels in a line.
    pub width: usize,
    /// Values in a pixel.
    pub channels: usize,
}

impl Shape {
    /// The shape of a feature vector.
    pub fn vector(values: usize) -> Self {
        Self { height: 1, width: values, channels: 1 }
    }

    /// The number of values in a sample.
    pub fn values(self) -> usize {
        self.height.saturating_mul(self.width).saturating_mul(self.channels)
    }

    pub(crate) fn check(self) -> Result<()> {
        ensure!(
            (1..=MAX_VALUES).contains(&self.values()),
            "a sample must hold 1 to {MAX_VALUES} values, but these are {self}"
        );
        Ok(())
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { height: 1, width, channels: 1 } => write!(f, "{width}"),
            Self { height, width, channels: 1 } => write!(f, "{height}×{width}"),
            Self { height, width, channels } => write!(f, "{height}×{width}×{channels}"),
        }
    }
}

/// How stored values become the numbers that are measured: x = value / `divisor`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// What each stored value is divided by.
    pub divisor: f64,
    /// No stored value is larger than this in magnitude. It places the fixed point of float sums.
    pub largest: f64,
}

impl Scale {
    /// Leaves room in an f32 for a sum of [`MAX_VALUES`] such numbers.
    const LIMIT: f64 = 1e30;

    /// Pixels of the given depth, which come to lie in 0..=1.
    pub fn pixels(bits: u32) -> Self {
        let largest = 2f64.powi(bits as i32) - 1.0;
        Self { divisor: largest, largest }
    }

    /// Values that are used as they are.
    pub fn unit(largest: f64) -> Self {
        Self { divisor: 1.0, largest }
    }

    /// The largest magnitude after scaling.
    pub(crate) fn reach(self) -> f64 {
        self.largest / self.divisor
    }

    pub(crate) fn check(self) -> Result<()> {
        let Self { divisor, largest } = self;
        ensure!(
            (1.0 / Self::LIMIT..=Self::LIMIT).contains(&divisor),
            "cannot divide the values by {divisor:?}; give --scale a positive number from 1e-30 to 1e30"
        );
        ensure!(
            (0.0..=f64::from(f32::MAX)).contains(&largest) && self.reach() <= Self::LIMIT,
            "the values reach {:.1e} after scaling, and the limit is 1e30; divide them with --scale",
            self.reach()
        );
        Ok(())
    }
}
