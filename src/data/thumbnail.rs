//! A small picture of a sample, for a person.

use super::codec::Codec;
use super::shrink::{shrink, shrink_stored, within};
use super::{Dataset, Image};
use crate::{Levels, Result, Shape};

/// An image with its channels last, and its values from 0 for black to 1 for white.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Thumbnail {
    /// Its dimensions.
    pub shape: Shape,
    /// Line by line.
    pub values: Vec<f32>,
}

impl Thumbnail {
    /// Of `values` that lie in a `range`, with no side above `side`. A vector is folded into a square.
    pub(crate) fn new(values: &[f32], mut shape: Shape, range: [f64; 2], side: usize) -> Self {
        if shape == Shape::vector(values.len()) {
            let width = (values.len() - 1).isqrt() + 1;
            shape = Shape { height: values.len().div_ceil(width), width, channels: 1 };
        }
        Self::of_image(values, shape, range, side)
    }

    /// Likewise, in this shape whatever it is.
    pub(crate) fn of_image(values: &[f32], shape: Shape, range: [f64; 2], side: usize) -> Self {
        let small = within(shape, side);
        let line = |y: usize, line: &mut [f32]| {
            let own = values[y * shape.line()..].iter().copied().chain(std::iter::repeat(range[0] as f32));
            line.iter_mut().zip(own).for_each(|(place, value)| *place = value);
        };
        Self::scaled(shrink(shape, small, line), small, range)
    }

    fn scaled(mut values: Vec<f32>, shape: Shape, [low, high]: [f64; 2]) -> Self {
        let gain = if high > low { (high - low).recip() } else { 0.0 };
        values
            .iter_mut()
            .for_each(|value| *value = ((f64::from(*value) - low) * gain).clamp(0.0, 1.0) as f32);
        Self { shape, values }
    }
}

impl Image {
    pub(crate) fn thumbnail(&self, side: usize) -> Thumbnail {
        let small = within(self.shape, side);
        let values = shrink_stored(Codec::of_element(self.element), &self.bytes, self.shape, small);
        Thumbnail::scaled(values, small, self.levels.range())
    }
}

impl Dataset {
    /// A sample as a picture with no side above `side`. A feature vector is folded into a square.
    pub fn thumbnail(&self, sample: usize, side: usize) -> Result<Thumbnail> {
        Ok(self.thumbnail_of(&self.values_of(sample)?, side))
    }

    /// Of any values like a sample's. Unless they are an ordinary image they get their own scale, which no outlier can flatten.
    pub(crate) fn thumbnail_of(&self, values: &[f32], side: usize) -> Thumbnail {
        let mut range = self.levels().range();
        if !self.has_images || !matches!(self.levels(), Levels::Pixels { bits: ..=8 } | Levels::Shares { .. })
        {
            let mut ascending = values.to_vec();
            ascending.sort_by(f32::total_cmp);
            let ends = |left_out: usize| {
                [left_out, values.len() - 1 - left_out].map(|place| f64::from(ascending[place]))
            };
            range = [ends(values.len() / 50), ends(0)]
                .into_iter()
                .find(|[low, high]| low < high)
                .unwrap_or(range);
        }
        Thumbnail::new(values, self.shape(), range, side)
    }

    /// A sample with the grey levels that it has in the data set.
    pub(crate) fn image(&self, sample: usize) -> Result<Image> {
        let (shape, element) = (self.shape(), self.element());
        let mut bytes = vec![0; shape.values() * element.bytes()];
        self.gather(&[sample as u32], element, &mut bytes, shape.values() * element.bytes())?;
        Ok(Image { shape, element, levels: self.levels(), bytes })
    }
}
