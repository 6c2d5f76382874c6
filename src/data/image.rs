//! One image of any size.

use std::fmt;

use twox_hash::XxHash3_128;

use super::Value;
use super::codec::Codec;
use crate::error::ensure;
use crate::{Element, Levels, Result, Shape};

/// The most values that an [`Image`] may hold.
pub const MAX_IMAGE_VALUES: usize = 1 << 30;

/// One image of any size, line by line with its channels last.
#[derive(Clone)]
pub struct Image {
    pub(crate) shape: Shape,
    pub(crate) element: Element,
    pub(crate) levels: Levels,
    pub(crate) bytes: Vec<u8>,
}

impl Image {
    /// Copies the values, as f32 unless they are pixels of up to 16 bits. Their grey levels follow from them as those of a [`Dataset`](super::Dataset) do.
    pub fn from_values<T: Value>(values: &[T], shape: Shape) -> Result<Self> {
        let (len, codec, source) = (values.len(), Codec::of::<T>(), bytemuck::cast_slice(values));
        ensure!(len == shape.values(), "an image of {shape} has {} values, not {len}", shape.values());
        ensure!(
            (1..=MAX_IMAGE_VALUES).contains(&len),
            "an image must hold 1 to {MAX_IMAGE_VALUES} values, not {len}"
        );
        let survey = codec.survey(source);
        ensure!(survey.fits_f32(), "the image holds NaN, infinity or a value beyond 3e38");
        let (element, _) = survey.storage();
        let mut bytes = vec![0; len * element.bytes()];
        codec.convert(source, element, &mut bytes);
        Ok(Self { shape, element, levels: survey.levels(1.0), bytes })
    }

    /// Its dimensions.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// How its values become grey levels.
    pub fn levels(&self) -> Levels {
        self.levels
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({}, {:?})", self.shape, self.element)
    }
}

/// A hash of 128 bits, so that equal ones mean equal samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Fingerprint(pub [u8; 16]);

impl Fingerprint {
    pub(super) fn of(shape: Shape, bytes: &[u8]) -> Self {
        let sizes = [shape.height, shape.width, shape.channels];
        let hash =
            XxHash3_128::oneshot(bytes) ^ XxHash3_128::oneshot(bytemuck::bytes_of(&sizes)).rotate_left(1);
        Self(hash.to_le_bytes())
    }

    pub(super) fn of_numbers(shape: Shape, mut values: Vec<f64>) -> Self {
        // This turns −0 into 0.
        values.iter_mut().for_each(|value| *value += 0.0);
        Self::of(shape, bytemuck::cast_slice(&values))
    }
}
