//! One decoded image, and the ways in which it is made to match the others.

use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};

use crate::data::codec::Codec;
use crate::data::formats::Size;
use crate::data::transpose::transpose;
use crate::{Element, Scale, Shape};

pub struct Picture {
    pub shape: Shape,
    pub element: Element,
    pub bytes: Vec<u8>,
}

impl Picture {
    /// With the antialiased bilinear filter, which never overshoots the range of the values.
    pub fn scaled(self, size: Size) -> Self {
        let shape = size.with_channels(self.shape.channels);
        if shape == self.shape {
            return self;
        }
        let (one, three) = match self.element {
            Element::U8 => (PixelType::U8, PixelType::U8x3),
            Element::U16 => (PixelType::U16, PixelType::U16x3),
            Element::F32 => (PixelType::F32, PixelType::F32x3),
        };
        let resize = |bytes: &[u8], pixel| {
            let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Bilinear));
            let source = ImageRef::new(self.shape.width as u32, self.shape.height as u32, bytes, pixel);
            let mut target = Image::new(size.width as u32, size.height as u32, pixel);
            let resized =
                Resizer::new().resize(&source.expect("the bytes fit the shape"), &mut target, &options);
            resized.expect("both have the same pixels");
            target.into_vec()
        };
        let bytes = match shape.channels {
            1 => resize(&self.bytes, one),
            3 => resize(&self.bytes, three),
            channels => {
                let value_bytes = self.element.bytes();
                let (mut planes, mut bytes) =
                    (vec![0; self.bytes.len()], vec![0; shape.values() * value_bytes]);
                transpose(&self.bytes, self.shape.height * self.shape.width, value_bytes, &mut planes);
                let planes = planes.chunks(planes.len() / channels).flat_map(|plane| resize(plane, one));
                transpose(&Vec::from_iter(planes), channels, value_bytes, &mut bytes);
                bytes
            }
        };
        Self { shape, bytes, ..self }
    }

    /// In one channel, if all three are the same.
    pub fn grey_if_it_is(self) -> Self {
        self.as_grey().unwrap_or(self)
    }

    pub fn as_grey(&self) -> Option<Self> {
        let size = self.element.bytes();
        let pixels = || self.bytes.chunks_exact(3 * size);
        if self.shape.channels != 3
            || !pixels().all(|pixel| (size..3 * size).all(|byte| pixel[byte] == pixel[byte - size]))
        {
            return None;
        }
        let bytes = pixels().flat_map(|pixel| &pixel[..size]).copied().collect();
        Some(Self { shape: Shape { channels: 1, ..self.shape }, bytes, ..*self })
    }

    /// Grey in as many `channels`.
    pub fn with_channels(self, channels: usize) -> Self {
        if channels == self.shape.channels {
            return self;
        }
        let mut bytes = vec![0; channels * self.bytes.len()];
        transpose(&self.bytes.repeat(channels), channels, self.element.bytes(), &mut bytes);
        Self { shape: Shape { channels, ..self.shape }, bytes, ..self }
    }

    /// At a greater depth, with white staying white. Beside floats that are counts, values stay as they are.
    pub fn deepened(self, element: Element, floats_are_counts: bool) -> Self {
        let bytes = match (self.element, element) {
            _ if self.element == element => self.bytes,
            (Element::U8, Element::U16) => self.bytes.iter().flat_map(|&byte| [byte; 2]).collect(),
            _ => {
                let white = if floats_are_counts {
                    1.0
                } else {
                    Scale::pixels(8 * self.element.bytes() as u32).largest
                };
                let values = Codec::of_element(self.element).to_f64(&self.bytes);
                values.into_iter().flat_map(|value| ((value / white) as f32).to_le_bytes()).collect()
            }
        };
        Self { shape: self.shape, element, bytes }
    }
}
