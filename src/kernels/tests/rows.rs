//! Rows of random samples, and their way to the device.

use fastrand::Rng;
use proptest::prelude::*;

use crate::gpu::Gpu;
use crate::kernels::{RowFormat, Window};
use crate::{Element, Levels, Scale, Shape};

pub const ELEMENTS: [Element; 3] = [Element::U8, Element::U16, Element::F32];

pub fn any_element() -> impl Strategy<Value = Element> {
    proptest::sample::select(&ELEMENTS)
}

/// Samples, as the numbers that are stored.
pub struct Rows {
    pub format: RowFormat,
    pub scale: Scale,
    pub values: Vec<f64>,
}

impl Rows {
    /// Pixels of the element's full depth, or floats within ±4. Each row has a brightness of its own.
    pub fn random(rng: &mut Rng, element: Element, shape: Shape, count: usize) -> Self {
        let scale = if element == Element::F32 {
            Scale::unit(4.0)
        } else {
            Scale::pixels(8 * element.bytes() as u32)
        };
        let mut values = Vec::new();
        for _ in 0..count {
            let brightness = scale.largest * (0.2 + 0.8 * rng.f64());
            values.extend((0..shape.values()).map(|_| match element {
                Element::F32 => f64::from((brightness * (2.0 * rng.f64() - 1.0)) as f32),
                _ => (brightness * rng.f64()).round(),
            }));
        }
        Self { format: RowFormat { element, shape }, scale, values }
    }

    /// Values of a few `shades`, or of up to 256, and the levels that they have. Some rows are constant.
    /// No float lies near the edge of a bin, where an f32 and an f64 could disagree.
    pub fn shaded(
        rng: &mut Rng,
        element: Element,
        shape: Shape,
        count: usize,
        shades: usize,
    ) -> (Self, Levels) {
        let (scale, levels) = match element {
            Element::U8 => (Scale::pixels(8), Levels::Pixels { bits: 8 }),
            Element::U16 => (Scale::pixels(16), Levels::Pixels { bits: 16 }),
            Element::F32 => (Scale::unit(6.0), Levels::Bins { lowest: -1.0, highest: 6.0 }),
        };
        let shade = |rng: &mut Rng| match element {
            Element::F32 => f64::from((f32::from(rng.u8(..)) + 0.1 + 0.8 * rng.f32()) * 7.0 / 256.0 - 1.0),
            _ => rng.u32(..=scale.largest as u32).into(),
        };
        let palette = Vec::from_iter((0..shades).map(|_| shade(rng)));
        let mut values = Vec::new();
        for row in 0..count {
            let used = if row % 5 == 4 { 1 } else { shades };
            values.extend((0..shape.values()).map(|_| palette[rng.usize(..used)]));
        }
        (Self { format: RowFormat { element, shape }, scale, values }, levels)
    }

    pub fn scaled(&self) -> Vec<f64> {
        self.values.iter().map(|value| value / self.scale.divisor).collect()
    }

    /// Uploads the rows with garbage between them, `padding` bytes of it beyond what alignment needs.
    pub fn windows(&self, gpu: &Gpu, window_rows: usize, padding: usize) -> Vec<Window> {
        let (width, stride) = (self.format.shape.values(), self.format.stride() + padding);
        let window_rows = window_rows.min(gpu.binding_limit() / stride);
        let window = |(index, values): (usize, &[f64])| {
            let mut bytes = Vec::new();
            for row in values.chunks(width) {
                row.iter().for_each(|&value| self.encode(value, &mut bytes));
                bytes.resize(bytes.len().next_multiple_of(stride), 0xff);
            }
            let first = index * window_rows;
            Window { data: gpu.upload(&bytes).unwrap(), stride, rows: first..first + values.len() / width }
        };
        self.values.chunks(window_rows * width).enumerate().map(window).collect()
    }

    fn encode(&self, value: f64, bytes: &mut Vec<u8>) {
        match self.format.element {
            Element::U8 => bytes.push(value as u8),
            Element::U16 => bytes.extend((value as u16).to_le_bytes()),
            Element::F32 => bytes.extend((value as f32).to_le_bytes()),
        }
    }

    /// The numbers that a window holds.
    pub fn download(&self, gpu: &Gpu, window: &Window) -> Vec<f64> {
        let bytes = gpu.download(&window.data).unwrap();
        let rows = bytes.chunks(window.stride).map(|row| &row[..self.format.bytes()]);
        let decode = |value: &[u8]| match *value {
            [a] => f64::from(a),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            _ => f32::from_le_bytes(value.try_into().unwrap()).into(),
        };
        rows.flat_map(|row| row.chunks(self.format.element.bytes())).map(decode).collect()
    }
}

pub fn random_labels(rng: &mut Rng, count: usize, classes: u32) -> Vec<u32> {
    (0..count).map(|_| rng.u32(..classes)).collect()
}

pub fn class_counts(labels: &[u32]) -> Vec<u32> {
    let mut counts = vec![0; labels.iter().max().map_or(0, |&last| last as usize + 1)];
    labels.iter().for_each(|&label| counts[label as usize] += 1);
    counts
}
