//! Numbers as a source holds them, and the elements that they become.

use bytemuck::Pod;
use half::f16;
use multiversion::multiversion;

use super::survey::Survey;
use crate::Element;

/// A numeric type that samples may come in: any integer of up to 64 bits, `half::f16`, `f32` or `f64`.
pub trait Value: Pod + sealed::Number {}

mod sealed {
    pub trait Number: Sized {
        const KIND: super::Kind;
        fn swap_bytes(self) -> Self;
        fn to_f64(self) -> f64;
        fn to_f32(self) -> f32;
        /// Exact for whole numbers from 0 to 65,535.
        fn to_pixel(self) -> u16;
        fn survey(values: impl Iterator<Item = Self>) -> super::Survey;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
}

macro_rules! integers {
    ($kind:expr; $($type:ty),+) => {$(
        impl Value for $type {}

        impl sealed::Number for $type {
            const KIND: Kind = $kind;

            fn swap_bytes(self) -> Self {
                <$type>::swap_bytes(self)
            }

            fn to_f64(self) -> f64 {
                self as f64
            }

            fn to_f32(self) -> f32 {
                self as f32
            }

            fn to_pixel(self) -> u16 {
                self as u16
            }

            #[inline(always)]
            fn survey(values: impl Iterator<Item = Self>) -> Survey {
                let widen = |(low, high), value: Self| (value.min(low), value.max(high));
                let (low, high) = values.fold((Self::MAX, Self::MIN), widen);
                Survey { lowest: low as f64, highest: high as f64, fractional: false }
            }
        }
    )+};
}
integers!(Kind::Unsigned; u8, u16, u32, u64);
integers!(Kind::Signed; i8, i16, i32, i64);

macro_rules! floats {
    ($($type:ty as $signed:ty),+) => {$(
        impl Value for $type {}

        // Adding 1 / EPSILON rounds to a whole number, which then stands in the lowest bits. Unlike
        // `fract` and `as`, that compiles to vector instructions on any CPU.
        impl sealed::Number for $type {
            const KIND: Kind = Kind::Float;

            fn swap_bytes(self) -> Self {
                Self::from_bits(self.to_bits().swap_bytes())
            }

            fn to_f64(self) -> f64 {
                self.into()
            }

            fn to_f32(self) -> f32 {
                self as f32
            }

            fn to_pixel(self) -> u16 {
                (self + 1.0 / Self::EPSILON).to_bits() as u16
            }

            #[inline(always)]
            fn survey(values: impl Iterator<Item = Self>) -> Survey {
                const ROUNDER: $type = 1.0 / <$type>::EPSILON;
                // As these integers, floats keep their order and NaNs lie at the ends. Twice undoes it.
                let ordered = |bits: $signed| bits ^ (bits >> (<$signed>::BITS - 1) & <$signed>::MAX);
                let (mut low, mut high, mut fractional) = (<$signed>::MAX, <$signed>::MIN, false);
                for value in values {
                    let (size, place) = (value.abs(), ordered(value.to_bits().cast_signed()));
                    (low, high) = (place.min(low), place.max(high));
                    fractional |= (size < ROUNDER) & (size + ROUNDER - ROUNDER != size);
                }
                let [lowest, highest] = [low, high].map(|place| {
                    let value = f64::from(Self::from_bits(ordered(place).cast_unsigned()));
                    if value.is_nan() { f64::INFINITY * place.signum() as f64 } else { value }
                });
                Survey { lowest, highest, fractional }
            }
        }
    )+};
}
floats!(f32 as i32, f64 as i64);

impl Value for f16 {}

impl sealed::Number for f16 {
    const KIND: Kind = Kind::Float;

    fn swap_bytes(self) -> Self {
        Self::from_bits(self.to_bits().swap_bytes())
    }

    fn to_f64(self) -> f64 {
        self.into()
    }

    fn to_f32(self) -> f32 {
        self.into()
    }

    fn to_pixel(self) -> u16 {
        f32::from(self).to_pixel()
    }

    fn survey(values: impl Iterator<Item = Self>) -> Survey {
        f32::survey(values.map(f32::from))
    }
}

/// One numeric type in one byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Codec {
    pub kind: Kind,
    pub value_bytes: usize,
    pub big_endian: bool,
}

/// Calls a function that is generic over the codec's type and byte order.
macro_rules! dispatch {
    ($codec:expr, $function:ident($($argument:expr),*)) => {
        dispatch!($codec, $function, ($($argument),*), Unsigned: u8 u16 u32 u64, Signed: i8 i16 i32 i64, Float: f16 f32 f64)
    };
    ($codec:expr, $function:ident, $arguments:tt, $($kind:ident: $($type:ty)+),+) => {
        match $codec {
            $($(
                codec if (codec.kind, codec.value_bytes) == (Kind::$kind, size_of::<$type>()) => {
                    if codec.big_endian { $function::<$type, true> $arguments } else { $function::<$type, false> $arguments }
                }
            )+)+
            codec => unreachable!("no reader makes {codec:?}"),
        }
    };
}

impl Codec {
    /// `T` as it lies in memory. Like wgpu, this crate is for little-endian machines.
    pub const fn of<T: Value>() -> Self {
        Self { kind: T::KIND, value_bytes: size_of::<T>(), big_endian: false }
    }

    pub fn of_element(element: Element) -> Self {
        match element {
            Element::U8 => Self::of::<u8>(),
            Element::U16 => Self::of::<u16>(),
            Element::F32 => Self::of::<f32>(),
        }
    }

    /// A type that holds the values of both.
    pub fn wider(self, other: Self) -> Self {
        if self.kind == other.kind {
            std::cmp::max_by_key(self, other, |codec| codec.value_bytes)
        } else {
            Self::of::<f64>()
        }
    }

    pub fn survey(self, bytes: &[u8]) -> Survey {
        #[multiversion(targets("x86_64+avx2"))]
        fn survey<T: Value, const SWAPPED: bool>(bytes: &[u8]) -> Survey {
            T::survey(decode::<T, SWAPPED>(bytes))
        }
        dispatch!(self, survey(bytes))
    }

    pub fn to_f64(self, bytes: &[u8]) -> Vec<f64> {
        fn to_f64<T: Value, const SWAPPED: bool>(bytes: &[u8]) -> Vec<f64> {
            decode::<T, SWAPPED>(bytes).map(T::to_f64).collect()
        }
        dispatch!(self, to_f64(bytes))
    }

    /// Writes the values as an `element` that their survey allows.
    pub fn convert(self, bytes: &[u8], element: Element, target: &mut [u8]) {
        #[multiversion(targets("x86_64+avx2"))]
        fn convert<T: Value, const SWAPPED: bool>(bytes: &[u8], element: Element, target: &mut [u8]) {
            let values = decode::<T, SWAPPED>(bytes);
            match element {
                Element::U8 => encode(values.map(|value| [value.to_pixel() as u8]), target),
                Element::U16 => encode(values.map(|value| value.to_pixel().to_le_bytes()), target),
                Element::F32 => encode(values.map(|value| value.to_f32().to_le_bytes()), target),
            }
        }
        if self == Self::of_element(element) {
            target[..bytes.len()].copy_from_slice(bytes);
        } else {
            dispatch!(self, convert(bytes, element, target))
        }
    }
}

#[cfg(feature = "formats")]
impl Codec {
    /// `None` if there is no such type.
    pub fn new(kind: Kind, value_bytes: usize, big_endian: bool) -> Option<Self> {
        let exists = matches!((kind, value_bytes), (_, 2 | 4 | 8) | (Kind::Unsigned | Kind::Signed, 1));
        exists.then_some(Self { kind, value_bytes, big_endian: big_endian && value_bytes > 1 })
    }

    /// The values of an integer type, without the rounding of an f64.
    pub fn to_integers(self, bytes: &[u8]) -> impl Iterator<Item = i128> {
        bytes.chunks_exact(self.value_bytes).map(move |value| {
            let push = |number: i128, &byte: &u8| number << 8 | i128::from(byte);
            let number =
                if self.big_endian { value.iter().fold(0, push) } else { value.iter().rfold(0, push) };
            let unused = if self.kind == Kind::Signed { 128 - 8 * self.value_bytes } else { 0 };
            number << unused >> unused
        })
    }

    /// Appends the values in another type, which must hold them.
    pub fn recode(self, bytes: &[u8], to: Self, target: &mut Vec<u8>) {
        let start = target.len();
        let mut reverse = to.big_endian;
        if (self.kind, self.value_bytes) == (to.kind, to.value_bytes) {
            target.extend_from_slice(bytes);
            reverse ^= self.big_endian;
        } else {
            let values = self.to_f64(bytes).into_iter();
            match (to.kind, to.value_bytes) {
                (Kind::Float, 4) => target.extend(values.flat_map(|value| (value as f32).to_le_bytes())),
                (Kind::Float, _) => target.extend(values.flat_map(f64::to_le_bytes)),
                (_, size) => values.for_each(|value| target.extend(&(value as i64).to_le_bytes()[..size])),
            }
        }
        if reverse {
            target[start..].chunks_exact_mut(to.value_bytes).for_each(<[u8]>::reverse);
        }
    }
}

fn decode<T: Value, const SWAPPED: bool>(bytes: &[u8]) -> impl Iterator<Item = T> {
    let values = bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>);
    values.map(|value| if SWAPPED { value.swap_bytes() } else { value })
}

#[inline(always)]
fn encode<const N: usize>(values: impl Iterator<Item = [u8; N]>, target: &mut [u8]) {
    target.as_chunks_mut().0.iter_mut().zip(values).for_each(|(place, value)| *place = value);
}
