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

    /// The number of values in a line.
    pub fn line(self) -> usize {
        self.width.saturating_mul(self.channels)
    }

    pub(crate) fn check(self) -> Result<()> {
        ensure!(
            (1..=MAX_VALUES).contains(&self.values()),
            "a sample must hold 1 to {MAX_VALUES} values, but these are {self}"
        );
        Ok(())
    }
}

/// `{:#}` shows one line of grey pixels as an image, and not as a vector.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { height: 1, width, channels: 1 } if !f.alternate() => write!(f, "{width}"),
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

/// How stored values become the 256 grey levels that entropy counts. Values beyond the ends get 0 or 255.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", tag = "rule")]
pub enum Levels {
    /// A pixel itself, or its top 8 bits if it has more.
    Pixels {
        /// The depth of the pixels.
        bits: u32,
    },
    /// round(255 · value / `white`).
    Shares {
        /// The value that gets level 255.
        white: f64,
    },
    /// 256 equal bins. If the ends are equal, every value gets 0.
    Bins {
        /// Where the first starts.
        lowest: f64,
        /// Where the last ends.
        highest: f64,
    },
}

impl Levels {
    /// Where stored values of this kind may lie.
    pub(crate) fn range(self) -> [f64; 2] {
        match self {
            Self::Pixels { bits } => [0.0, f64::from(bits).exp2() - 1.0],
            Self::Shares { white } => [0.0, white],
            Self::Bins { lowest, highest } => [lowest, highest],
        }
    }

    /// Gain, offset and step, such that a level is ⌊(value · gain − offset) / step⌋.
    pub(crate) fn coefficients(self) -> Result<[f32; 3]> {
        let coefficients = match self {
            Self::Pixels { bits } => [0.5f64.powi(bits.clamp(8, 128) as i32 - 8), 0.0, 1.0],
            Self::Shares { white } => [255.0 / white, -0.5, 1.0],
            Self::Bins { lowest, highest } => {
                // The ends are rounded as the values at them are.
                let (gain, [lowest, highest]) =
                    (self.unit_for(1.0), [lowest, highest].map(|end| f64::from(end as f32)));
                if lowest == highest {
                    [0.0, 0.0, 1.0]
                } else {
                    [gain, lowest * gain, (highest - lowest) * gain / 256.0]
                }
            }
        };
        let coefficients @ [gain, _, step] = coefficients.map(|coefficient| coefficient as f32);
        let are_finite = coefficients.iter().all(|coefficient| coefficient.is_finite());
        ensure!(are_finite && gain >= 0.0 && step > 0.0, "{self:?} gives no grey levels");
        Ok(coefficients)
    }

    /// The same levels, for values from which `origin` has been subtracted.
    pub(crate) fn less(self, origin: f64) -> Self {
        let (lowest, highest) = match self {
            _ if origin == 0.0 => return self,
            Self::Pixels { bits } => (0.0, f64::from(bits.max(8)).exp2()),
            Self::Shares { white } => (-0.5 * white / 255.0, 255.5 * white / 255.0),
            Self::Bins { lowest, highest } => (lowest, highest),
        };
        Self::Bins { lowest: lowest - origin, highest: highest - origin }
    }

    /// A power of two that brings the largest magnitude near to `wanted`, and so rounds no value.
    pub(crate) fn unit_for(self, wanted: f64) -> f64 {
        let largest = match self {
            Self::Pixels { bits } => f64::from(bits).exp2(),
            Self::Shares { white } => white,
            Self::Bins { lowest, highest } => lowest.abs().max(highest.abs()),
        };
        (wanted / largest).log2().floor().clamp(-120.0, 120.0).exp2()
    }
}

impl fmt::Display for Levels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Pixels { bits: ..=8 } => write!(f, "the values themselves"),
            Self::Pixels { bits } => write!(f, "the top 8 of {bits} bits"),
            Self::Shares { white } => write!(f, "256 steps from 0 to {white}"),
            Self::Bins { lowest, highest } if lowest as f32 != highest as f32 => {
                write!(f, "256 bins from {:?} to {:?}", lowest as f32, highest as f32)
            }
            Self::Bins { lowest, highest } => write!(f, "256 bins from {lowest:?} to {highest:?}"),
        }
    }
}
