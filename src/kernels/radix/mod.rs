//! Segmented radix sort and radix select, eight bits a pass.
//!
//! Long segments are cut into blocks, and each pass counts, scans and then acts, in separate dispatches,
//! so no workgroup ever waits for another. Short segments take one dispatch for all of them.

pub(super) mod passes;
mod plan;
pub(super) mod sort;
pub(super) mod top_k;

use bytemuck::Pod;

pub use sort::sort;
pub(super) use sort::sort_low_bits;
pub use top_k::top_k;

use crate::Result;
use crate::gpu::{Buffer, Gpu};

/// A type that can be sorted: `u32`, `i32` or `f32`.
///
/// Floats are ordered as by [`f32::total_cmp`]: −0 comes before +0, and NaNs lie at the ends by their sign.
pub trait Key: Pod + sealed::Bits {}

mod sealed {
    /// The bits to flip for a key to ascend as an unsigned integer.
    pub trait Bits {
        const FLIP: u32;
        /// Flipped too where the key's top bit is set.
        const FLIP_NEGATIVE: u32 = 0;
    }

    impl Bits for u32 {
        const FLIP: u32 = 0;
    }

    impl Bits for i32 {
        const FLIP: u32 = 1 << 31;
    }

    impl Bits for f32 {
        const FLIP: u32 = 1 << 31;
        const FLIP_NEGATIVE: u32 = u32::MAX >> 1;
    }
}

impl Key for u32 {}
impl Key for i32 {}
impl Key for f32 {}

/// Which keys come first. Either way, equal keys keep their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The smallest first.
    Ascending,
    /// The largest first.
    Descending,
}

/// Key-value pairs in consecutive segments: the input of [`sort()`] and [`top_k()`]. It is left unchanged.
#[derive(Clone, Copy, Debug)]
pub struct Segmented<'a, K> {
    /// The keys of all segments.
    pub keys: &'a Buffer<K>,
    /// A value for each key. With `None`, a key's value is its position in `keys`.
    pub values: Option<&'a Buffer<u32>>,
    /// The number of keys in each segment, which may be zero.
    pub lengths: &'a [u32],
    /// Which keys come first.
    pub order: Order,
}

/// Room for key-value pairs.
#[derive(Clone, Debug)]
pub struct Pairs<K> {
    /// The keys.
    pub keys: Buffer<K>,
    /// The value of each key.
    pub values: Buffer<u32>,
}

impl<K: Key> Pairs<K> {
    /// Allocates `len` pairs.
    pub fn new(gpu: &Gpu, len: usize) -> Result<Self> {
        Ok(Self { keys: gpu.buffer(len)?, values: gpu.buffer(len)? })
    }

    /// The first `len` pairs, with the keys as the bits that the shaders see.
    fn first_bits(&self, len: usize) -> Result<Pairs<u32>> {
        Ok(Pairs { keys: self.keys.first(len)?.cast(), values: self.values.first(len)? })
    }
}
