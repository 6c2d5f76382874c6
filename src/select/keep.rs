//! How much of a data set to keep.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::{Error, Result};

/// The size of a subset.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Keep {
    /// A share of the samples, rounded half up.
    Fraction(Fraction),
    /// A number of samples.
    Count(u64),
}

impl Keep {
    /// The share of `samples` to keep, as an exact numerator and denominator.
    pub(super) fn ratio(self, samples: u64) -> (u128, u128) {
        match self {
            Self::Fraction(fraction) => fraction.ratio(),
            Self::Count(count) => (count.into(), samples.into()),
        }
    }
}

/// A share above 0 and up to 1. It stands for the decimal that it prints as, so 0.29 of 100 is 29.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Fraction(pub(super) f64);

impl Fraction {
    /// 100%.
    pub const ALL: Self = Self(1.0);

    fn ratio(self) -> (u128, u128) {
        // What lies beyond cannot amount to a sample, and would overflow.
        const MAX_PLACES: usize = 27;
        let decimal = self.0.to_string();
        let digits = decimal.bytes().filter(u8::is_ascii_digit).take(1 + MAX_PLACES);
        let (numerator, denominator) =
            digits.fold((0, 1), |(number, unit), digit| (10 * number + u128::from(digit - b'0'), 10 * unit));
        (numerator, denominator / 10)
    }
}

/// As a percentage, in the fewest digits that are exact.
impl fmt::Display for Fraction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", format!("{}e2", self.0).parse::<f64>().map_err(|_| fmt::Error)?)
    }
}

const EXPECTED: &str = "give a share above 0 and up to 1, such as 0.3 or 30%";

impl TryFrom<f64> for Fraction {
    type Error = Error;

    fn try_from(share: f64) -> Result<Self> {
        ensure!(share > 0.0, "that keeps nothing; {EXPECTED}");
        ensure!(
            share <= 1.0,
            "that is more than all the data; {EXPECTED}, or a number of samples with --count"
        );
        Ok(Self(share))
    }
}

impl From<Fraction> for f64 {
    fn from(fraction: Fraction) -> Self {
        fraction.0
    }
}

impl FromStr for Fraction {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // Moving the point in the text is exact, where dividing by 100 would round.
        let number = match text.trim().strip_suffix('%') {
            Some(percent) => format!("{}e-2", percent.trim()),
            None => text.trim().to_owned(),
        };
        let share = number.parse::<f64>().ok().filter(|share| !share.is_nan());
        share.ok_or_else(|| Error::Invalid(format!("that is not a number; {EXPECTED}")))?.try_into()
    }
}
