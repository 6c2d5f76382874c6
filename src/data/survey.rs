//! What a source's values are like, which decides how they are stored and scaled.

use rayon::prelude::*;

use super::codec::Kind;
use super::rows::Rows;
use crate::{Element, Error, Levels, Monitor, Result, Scale};

/// What has been seen of a source's values.
#[derive(Clone, Copy, Debug)]
pub struct Survey {
    /// If there is a NaN, one of these two is infinite.
    pub lowest: f64,
    pub highest: f64,
    pub fractional: bool,
}

impl Default for Survey {
    fn default() -> Self {
        Self { lowest: f64::INFINITY, highest: f64::NEG_INFINITY, fractional: false }
    }
}

impl Survey {
    /// Reads as much of the rows as it takes to be sure, and refuses values that no f32 can hold.
    pub(super) fn of(rows: &Rows, monitor: &dyn Monitor) -> Result<Self> {
        const BATCH_PIECES: usize = 256;
        let piece_rows = rows.piece_rows();
        let mut survey = Self::default();
        let mut batch = 0..piece_rows.min(rows.len());
        while !batch.is_empty() {
            monitor.checkpoint("checking", batch.start, rows.len())?;
            let pieces = batch.clone().into_par_iter().step_by(piece_rows);
            let pieces = pieces.map(|first| Self::of_piece(rows, first..batch.end.min(first + piece_rows)));
            for piece in pieces.collect::<Vec<_>>() {
                survey = survey.merge(piece?);
            }
            // Ordinary images end here at once: nothing later can change their depth.
            let codec = rows.codec();
            if codec.kind == Kind::Unsigned
                && codec.value_bytes <= 4
                && survey.bits() as usize == 8 * codec.value_bytes
            {
                break;
            }
            batch = batch.end..rows.len().min(batch.end + BATCH_PIECES * piece_rows);
        }
        Ok(survey)
    }

    fn of_piece(rows: &Rows, piece: std::ops::Range<usize>) -> Result<Self> {
        let (mut survey, mut sample) = (Self::default(), piece.start);
        rows.visit(&Vec::from_iter(piece.map(|row| row as u32)), |codec, row| {
            survey = survey.merge(codec.survey(row));
            sample += usize::from(survey.fits_f32());
        })?;
        if !survey.fits_f32() {
            return Err(Error::Invalid(format!(
                "sample {sample} holds NaN, infinity or a value beyond 3e38; repair or remove it"
            )));
        }
        Ok(survey)
    }

    pub(super) fn merge(self, other: Self) -> Self {
        Self {
            lowest: self.lowest.min(other.lowest),
            highest: self.highest.max(other.highest),
            fractional: self.fractional || other.fractional,
        }
    }

    /// That of the same values times a positive factor.
    #[cfg(feature = "formats")]
    pub(super) fn times(self, factor: f64) -> Self {
        let fractional = self.fractional || factor.fract() != 0.0 && self.largest() > 0.0;
        Self { lowest: self.lowest * factor, highest: self.highest * factor, fractional }
    }

    /// The largest magnitude.
    pub(super) fn largest(self) -> f64 {
        self.highest.max(-self.lowest).max(0.0)
    }

    pub(super) fn fits_f32(self) -> bool {
        self.largest() <= f32::MAX.into()
    }

    pub(super) fn is_pixels(self) -> bool {
        self.lowest >= 0.0 && !self.fractional
    }

    /// Whether floats are whole numbers, and so not shares of white.
    #[cfg(feature = "formats")]
    pub(super) fn is_counts(self) -> bool {
        !self.fractional && self.largest() > 1.0
    }

    /// Whether the values lie in 0..=1 once they are divided.
    pub(super) fn is_shares(self, divisor: f64) -> bool {
        self.lowest >= 0.0 && self.highest <= divisor
    }

    /// The divisor has no say in the levels of pixels.
    pub(super) fn levels(self, divisor: f64) -> Levels {
        if self.is_pixels() && self.bits() <= 64 {
            Levels::Pixels { bits: self.bits() }
        } else if self.is_shares(divisor) {
            Levels::Shares { white: divisor }
        } else {
            Levels::Bins { lowest: self.lowest, highest: self.highest }
        }
    }

    /// The smallest depth that covers the values.
    fn bits(self) -> u32 {
        (u128::BITS - (self.largest() as u128).leading_zeros()).max(1)
    }

    /// The narrowest element for the values, and their scale. The type that they came in plays no part.
    pub(super) fn storage(self) -> (Element, Scale) {
        match (self.is_pixels(), self.bits()) {
            (true, bits @ ..=8) => (Element::U8, Scale::pixels(bits)),
            (true, bits @ ..=16) => (Element::U16, Scale::pixels(bits)),
            (true, bits @ ..=64) => (Element::F32, Scale::pixels(bits)),
            _ => (Element::F32, Scale::unit(self.largest())),
        }
    }
}
