//! Samples as the kernels read them: rows of 16-byte chunks.

use std::ops::Range;

use crate::error::ensure;
use crate::gpu::{Buffer, Switch};
use crate::{BufferError, Element, Result, Shape};

pub(super) const CHUNK_BYTES: usize = 16;

/// The switch that `lib/element.wgsl` needs, in the order of [`Element`].
pub(crate) const ELEMENT: Switch = Switch { name: "ELEMENT", values: &["U8", "U16", "F32"] };

/// What a row holds: one sample, flattened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowFormat {
    /// How each value is stored.
    pub element: Element,
    /// The sample's dimensions.
    pub shape: Shape,
}

impl RowFormat {
    /// The size of a row without padding.
    pub fn bytes(self) -> usize {
        self.shape.values() * self.element.bytes()
    }

    /// The smallest stride that a [`Window`] can have.
    pub fn stride(self) -> usize {
        self.chunks() * CHUNK_BYTES
    }

    pub(super) fn chunks(self) -> usize {
        self.bytes().div_ceil(CHUNK_BYTES)
    }

    pub(super) fn chunk_values(self) -> usize {
        CHUNK_BYTES / self.element.bytes()
    }
}

/// Consecutive rows of a data set in one buffer. Data too large for one binding is several windows.
#[derive(Clone, Debug)]
pub struct Window {
    /// The rows, each padded to `stride`. The padding may hold anything.
    pub data: Buffer<u8>,
    /// Bytes from one row to the next: a multiple of 16.
    pub stride: usize,
    /// Which rows of the data set these are.
    pub rows: Range<usize>,
}

impl Window {
    /// The part of the buffer that the rows take up, once it is known that they fit.
    pub(super) fn checked_data(&self, format: RowFormat) -> Result<Buffer<u8>> {
        format.shape.check()?;
        if !self.stride.is_multiple_of(CHUNK_BYTES) {
            let (bytes, alignment) = (self.stride as u64, CHUNK_BYTES as u64);
            return Err(BufferError::Misaligned { bytes, alignment }.into());
        }
        let (stride, bytes) = (self.stride, format.bytes());
        ensure!(stride >= bytes, "a stride of {stride} bytes is too small for rows of {bytes}");
        self.data.first(self.rows.len().saturating_mul(stride))
    }

    pub(super) fn stride_chunks(&self) -> u32 {
        (self.stride / CHUNK_BYTES) as u32
    }
}
