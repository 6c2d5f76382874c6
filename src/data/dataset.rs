//! Samples of one shape, with their labels.

use std::fmt;

use rayon::prelude::*;

use super::codec::{Codec, Survey};
use super::store::Store;
use super::{Labels, Value};
use crate::error::ensure;
use crate::{Element, Error, Monitor, Result, Scale, Shape};

/// The most samples that a data set may hold. A device may allow fewer.
pub const MAX_SAMPLES: usize = 500_000_000;

/// What one thread reads at a time, which stays in its cache.
const PIECE_BYTES: usize = 1 << 18;

/// Samples of one shape, with their labels.
///
/// Whole numbers that are never negative are pixels, in whatever type they come: they are divided by
/// 2ᵇ − 1, for the smallest b that covers them. Other values are used as they are.
pub struct Dataset {
    store: Box<dyn Store>,
    codec: Codec,
    shape: Shape,
    element: Element,
    scale: Scale,
    labels: Labels,
}

impl Dataset {
    /// Copies samples that lie one after the other in `values`.
    pub fn from_values<T: Value>(values: &[T], shape: Shape, labels: Labels) -> Result<Self> {
        let samples = labels.classes().len();
        check_size(samples, shape)?;
        ensure!(
            values.len() == samples * shape.values(),
            "{samples} labels call for {} values in samples of {shape}, but there are {}",
            samples * shape.values(),
            values.len()
        );
        let store = Box::new(bytemuck::cast_slice::<T, u8>(values).to_vec());
        Self::new(store, Codec::of::<T, false>(), shape, labels, &())
    }

    pub(super) fn new(
        store: Box<dyn Store>,
        codec: Codec,
        shape: Shape,
        labels: Labels,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let (element, scale) = survey(&*store, codec, shape, labels.classes().len(), monitor)?.storage();
        Ok(Self { store, codec, shape, element, scale, labels })
    }

    /// The same samples, divided by another number.
    pub fn with_divisor(self, divisor: f64) -> Result<Self> {
        let scale = Scale { divisor, ..self.scale };
        scale.check()?;
        Ok(Self { scale, ..self })
    }

    /// The number of samples.
    #[allow(clippy::len_without_is_empty, reason = "a data set is never empty")]
    pub fn len(&self) -> usize {
        self.labels.classes().len()
    }

    /// The dimensions of each sample.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The type in which values reach the device.
    pub fn element(&self) -> Element {
        self.element
    }

    /// How values are scaled.
    pub fn scale(&self) -> Scale {
        self.scale
    }

    /// The class of each sample.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// Fills `target` with the samples from `first` on, as [`element`](Self::element)s, one every
    /// `stride` bytes. All cores take part.
    pub(crate) fn read(&self, first: usize, target: &mut [u8], stride: usize) -> Result<()> {
        let stored_bytes = self.shape.values() * self.codec.value_bytes;
        let row_bytes = self.shape.values() * self.element.bytes();
        let is_native = self.codec.element == Some(self.element);
        let piece_rows = PIECE_BYTES.div_ceil(stored_bytes);
        target.par_chunks_mut(piece_rows * stride).enumerate().try_for_each(|(piece, target)| {
            let start = (first + piece * piece_rows) * stored_bytes;
            if is_native && stride == row_bytes {
                return self.store.read(start, target);
            }
            let stored = self.store.to_vec(start, target.len() / stride * stored_bytes)?;
            for (row, padded) in stored.chunks_exact(stored_bytes).zip(target.chunks_exact_mut(stride)) {
                if is_native {
                    padded[..row_bytes].copy_from_slice(row);
                } else {
                    (self.codec.convert)(row, self.element, padded);
                }
            }
            Ok(())
        })
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dataset({} samples of {}, {:?})", self.len(), self.shape, self.element)
    }
}

pub(super) fn check_size(samples: usize, shape: Shape) -> Result<()> {
    ensure!(
        (1..=MAX_SAMPLES).contains(&samples),
        "a data set must hold 1 to {MAX_SAMPLES} samples, not {samples}"
    );
    shape.check()
}

fn survey(
    store: &dyn Store,
    codec: Codec,
    shape: Shape,
    samples: usize,
    monitor: &dyn Monitor,
) -> Result<Survey> {
    let row_bytes = shape.values() * codec.value_bytes;
    let piece_rows = PIECE_BYTES.div_ceil(row_bytes);
    let mut survey = Survey::EMPTY;
    for first in (0..samples).step_by(piece_rows) {
        monitor.checkpoint("checking", first, samples)?;
        let piece = store.to_vec(first * row_bytes, piece_rows.min(samples - first) * row_bytes)?;
        survey = survey.merge((codec.survey)(&piece));
        if !survey.fits_f32() {
            let sound = piece.chunks(row_bytes).take_while(|row| (codec.survey)(row).fits_f32()).count();
            return Err(Error::Invalid(format!(
                "sample {} holds NaN, infinity or a value beyond 3e38; repair or remove it",
                first + sound
            )));
        }
        // Ordinary images end here at once: nothing later can change their depth.
        if codec
            .element
            .is_some_and(|element| element != Element::F32 && survey.bits() as usize == 8 * element.bytes())
        {
            break;
        }
    }
    Ok(survey)
}
