//! Smaller copies of images, in which each pixel is the mean of a box.

use std::sync::Arc;

use super::Dataset;
use super::codec::Codec;
use super::rows::{Block, Rows};
use super::samples::Samples;
use super::store::Store;
use super::survey::Survey;
use crate::{Element, Result, Shape};

/// The same proportions, with no side above `side`.
pub(super) fn within(shape: Shape, side: usize) -> Shape {
    let longest = shape.height.max(shape.width).max(side);
    let [height, width] =
        [shape.height, shape.width].map(|own| ((own * side + longest / 2) / longest).max(1));
    Shape { height, width, ..shape }
}

/// `line` gives the values of a line of the image, whose shape is `from`.
pub(super) fn shrink(from: Shape, to: Shape, mut line: impl FnMut(usize, &mut [f32])) -> Vec<f32> {
    let span = |place: usize, own: usize, wanted: usize| place * own / wanted..(place + 1) * own / wanted;
    let (mut values, mut sums) = (vec![0.0; from.line()], vec![0.0; from.line()]);
    let mut small = Vec::with_capacity(to.values());
    for y in 0..to.height {
        let lines = span(y, from.height, to.height);
        let share = 1.0 / lines.len() as f32;
        sums.fill(0.0);
        for y in lines {
            line(y, &mut values);
            sums.iter_mut().zip(&values).for_each(|(sum, value)| *sum += share * value);
        }
        for columns in (0..to.width).map(|x| span(x, from.width, to.width)) {
            let share = 1.0 / columns.len() as f32;
            let mean =
                |channel| columns.clone().map(|x| share * sums[x * from.channels + channel]).sum::<f32>();
            small.extend((0..from.channels).map(mean));
        }
    }
    small
}

/// The same for an image in any type.
pub(super) fn shrink_stored(codec: Codec, image: &[u8], from: Shape, to: Shape) -> Vec<f32> {
    let line_bytes = from.line() * codec.value_bytes;
    shrink(from, to, |y, line| {
        codec.convert(&image[y * line_bytes..][..line_bytes], Element::F32, bytemuck::cast_slice_mut(line));
    })
}

/// Shrinks samples whenever they are read, and so takes no memory.
struct Shrunk {
    samples: Samples,
    shape: Shape,
    element: Element,
}

impl Store for Shrunk {
    fn read(&self, start: usize, target: &mut [u8]) -> Result<()> {
        let row = self.shape.values() * self.element.bytes();
        let (wanted, mut targets) = (start / row..(start + target.len()) / row, target.chunks_exact_mut(row));
        self.samples.visit(wanted, |codec, sample| {
            let mut small = shrink_stored(codec, sample, self.samples.shape, self.shape);
            if self.element != Element::F32 {
                small.iter_mut().for_each(|pixel| *pixel = pixel.round());
            }
            let bytes = bytemuck::cast_slice(&small);
            targets
                .next()
                .into_iter()
                .for_each(|target| Codec::of::<f32>().convert(bytes, self.element, target));
        })
    }
}

impl Dataset {
    /// The same images and labels with no side above `side`, unless they are that small already.
    pub(crate) fn shrunk(&self, side: usize) -> Result<Option<Self>> {
        let shape = within(self.shape(), side);
        if !self.has_images || shape == self.shape() {
            return Ok(None);
        }
        // Rounding to a few levels would lose thin strokes.
        let survey =
            Survey { fractional: self.survey.fractional || self.survey.largest() < 32.0, ..self.survey };
        let element = survey.storage().0;
        let store = Arc::new(Shrunk { samples: self.samples.clone(), shape, element });
        let rows = Rows::new(
            shape.values(),
            vec![Block { store, codec: Codec::of_element(element), len: self.len() }],
        );
        let shrunk = Self::new(Samples::new(rows, shape), survey, self.labels().clone())?;
        shrunk.with_divisor(self.scale().divisor).map(Some)
    }
}

#[cfg(test)]
mod tests {
    use crate::Shape;
    use crate::data::{Dataset, Labels};

    #[test]
    fn each_pixel_is_the_mean_of_its_box() {
        let shape = Shape { height: 2, width: 5, channels: 2 };
        let image = [[0u8, 1, 2, 1, 3, 0, 3, 0, 3, 1], [4, 1, 6, 0, 0, 0, 0, 0, 9, 2]].concat();
        let shrunk = |gain: u8| {
            let values = [vec![0; 20], image.iter().map(|value| gain * value).collect()].concat();
            let dataset = Dataset::from_values(&values, shape, Labels::none(2)).unwrap();
            assert!(dataset.shrunk(5).unwrap().is_none());
            let shrunk = dataset.shrunk(2).unwrap().unwrap();
            assert_eq!(
                (shrunk.shape(), shrunk.scale().divisor),
                (Shape { height: 1, width: 2, ..shape }, dataset.scale().divisor)
            );
            shrunk.values_of(1).unwrap()
        };
        // Pixels of few levels are not rounded.
        assert!(shrunk(1).iter().zip([3.0, 0.75, 3.0, 0.5]).all(|(value, mean)| (value - mean).abs() < 1e-6));
        assert_eq!(shrunk(22), [66.0, 17.0, 66.0, 11.0]);
    }
}
