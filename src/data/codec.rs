//! Numbers as a source holds them, and the elements that they become.

use bytemuck::Pod;

use crate::{Element, Scale};

/// A numeric type that samples may come in: any integer of up to 64 bits, `f32` or `f64`.
pub trait Value: Pod + sealed::Number {}

mod sealed {
    pub trait Number: Sized {
        /// The element that has this type's bytes.
        const ELEMENT: Option<crate::Element>;
        fn swap_bytes(self) -> Self;
        fn to_f64(self) -> f64;
        fn survey(values: impl Iterator<Item = Self> + Clone) -> super::Survey;
    }
}

macro_rules! integers {
    ($($type:ty => $element:expr),+) => {$(
        impl Value for $type {}

        impl sealed::Number for $type {
            const ELEMENT: Option<Element> = $element;

            fn swap_bytes(self) -> Self {
                <$type>::swap_bytes(self)
            }

            fn to_f64(self) -> f64 {
                self as f64
            }

            fn survey(values: impl Iterator<Item = Self> + Clone) -> Survey {
                let (low, high) = values.fold((0, 0), |(low, high), value| (value.min(low), value.max(high)));
                Survey { largest: (high as f64).max(-(low as f64)), pixels: low == 0 }
            }
        }
    )+};
}
integers!(u8 => Some(Element::U8), u16 => Some(Element::U16), u32 => None, u64 => None);
integers!(i8 => None, i16 => None, i32 => None, i64 => None);

macro_rules! floats {
    ($($type:ty => $element:expr),+) => {$(
        impl Value for $type {}

        impl sealed::Number for $type {
            const ELEMENT: Option<Element> = $element;

            fn swap_bytes(self) -> Self {
                Self::from_bits(self.to_bits().swap_bytes())
            }

            fn to_f64(self) -> f64 {
                self.into()
            }

            fn survey(mut values: impl Iterator<Item = Self> + Clone) -> Survey {
                // As bits, magnitudes keep their order and NaN is the largest.
                let largest = values.clone().fold(0, |largest, value| value.abs().to_bits().max(largest));
                let largest = Self::from_bits(largest);
                Survey {
                    largest: if largest.is_nan() { f64::INFINITY } else { largest.into() },
                    pixels: values.all(|value| value >= 0.0 && value.fract() == 0.0),
                }
            }
        }
    )+};
}
floats!(f32 => Some(Element::F32), f64 => None);

/// What has been seen of a source's values.
#[derive(Clone, Copy, Debug)]
pub struct Survey {
    /// The largest magnitude, which is infinite if there is a NaN.
    pub largest: f64,
    /// Whether all are whole and none is negative.
    pub pixels: bool,
}

impl Survey {
    pub const EMPTY: Self = Self { largest: 0.0, pixels: true };

    pub fn merge(self, other: Self) -> Self {
        Self { largest: self.largest.max(other.largest), pixels: self.pixels && other.pixels }
    }

    pub fn fits_f32(self) -> bool {
        self.largest <= f32::MAX.into()
    }

    /// The smallest depth that covers the values.
    pub fn bits(self) -> u32 {
        (u128::BITS - (self.largest as u128).leading_zeros()).max(1)
    }

    /// The narrowest element for the values, and their scale. The type that they came in plays no part.
    pub fn storage(self) -> (Element, Scale) {
        match (self.pixels, self.bits()) {
            (true, bits @ ..=8) => (Element::U8, Scale::pixels(bits)),
            (true, bits @ ..=16) => (Element::U16, Scale::pixels(bits)),
            (true, bits @ ..=64) => (Element::F32, Scale::pixels(bits)),
            _ => (Element::F32, Scale::unit(self.largest)),
        }
    }
}

/// Reads one numeric type in one byte order.
#[derive(Clone, Copy, Debug)]
pub(super) struct Codec {
    pub value_bytes: usize,
    /// The element that these bytes already are.
    pub element: Option<Element>,
    pub survey: fn(&[u8]) -> Survey,
    pub convert: fn(&[u8], Element, &mut [u8]),
    #[cfg(feature = "formats")]
    pub to_f64: fn(&[u8]) -> Vec<f64>,
}

impl Codec {
    /// The codec for `T`, with its bytes `SWAPPED` against this machine's order or not.
    pub fn of<T: Value, const SWAPPED: bool>() -> Self {
        Self {
            value_bytes: size_of::<T>(),
            element: T::ELEMENT.filter(|_| !SWAPPED || size_of::<T>() == 1),
            survey: |bytes| T::survey(decode::<T, SWAPPED>(bytes)),
            convert: |bytes, element, target| {
                let values = decode::<T, SWAPPED>(bytes).map(T::to_f64);
                match element {
                    Element::U8 => encode(values.map(|value| [value as u8]), target),
                    Element::U16 => encode(values.map(|value| (value as u16).to_le_bytes()), target),
                    Element::F32 => encode(values.map(|value| (value as f32).to_le_bytes()), target),
                }
            },
            #[cfg(feature = "formats")]
            to_f64: |bytes| decode::<T, SWAPPED>(bytes).map(T::to_f64).collect(),
        }
    }
}

fn decode<T: Value, const SWAPPED: bool>(bytes: &[u8]) -> impl Iterator<Item = T> + Clone {
    let values = bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>);
    values.map(|value| if SWAPPED { value.swap_bytes() } else { value })
}

fn encode<const N: usize>(values: impl Iterator<Item = [u8; N]>, target: &mut [u8]) {
    target.as_chunks_mut().0.iter_mut().zip(values).for_each(|(place, value)| *place = value);
}
