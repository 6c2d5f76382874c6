//! Typed views of device memory.

use std::marker::PhantomData;

use bytemuck::Pod;
use wgpu::BufferUsages;

use super::Gpu;
use crate::{BufferError, Result};

/// A run of `T` on the device: a `wgpu::Buffer`, an offset and a length. Clones share the memory.
#[derive(Clone, Debug)]
pub struct Buffer<T> {
    raw: wgpu::Buffer,
    offset: u64,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// Views `len` elements of an application's buffer, from `offset` bytes on.
    ///
    /// Kernels need the `STORAGE` usage, and an offset that is a multiple of the device's
    /// `min_storage_buffer_offset_alignment`.
    pub fn wrap(raw: &wgpu::Buffer, offset: u64, len: usize) -> Result<Self> {
        let needs = offset.saturating_add(byte_count::<T>(len));
        if needs > raw.size() {
            return Err(BufferError::TooShort { holds: raw.size(), needs }.into());
        }
        Ok(Self { raw: raw.clone(), offset, len, element: PhantomData })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The buffer that this views.
    pub fn raw(&self) -> &wgpu::Buffer {
        &self.raw
    }

    /// Where the view starts in [`raw`](Self::raw), in bytes.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The first `len` elements.
    pub fn first(&self, len: usize) -> Result<Self> {
        if len > self.len {
            return Err(BufferError::TooShort { holds: self.bytes(), needs: byte_count::<T>(len) }.into());
        }
        Ok(Self { len, ..self.clone() })
    }

    /// The same memory as another type. A partial last element is left out.
    pub fn cast<U: Pod>(&self) -> Buffer<U> {
        let len = self.bytes() as usize / size_of::<U>();
        Buffer { raw: self.raw.clone(), offset: self.offset, len, element: PhantomData }
    }

    pub(crate) fn bytes(&self) -> u64 {
        byte_count::<T>(self.len)
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.raw == other.raw
            && self.offset < other.offset + other.bytes()
            && other.offset < self.offset + self.bytes()
    }

    /// Checks that the view has the usage and the alignment that an operation needs.
    pub(super) fn require(&self, usage: BufferUsages, alignment: u64) -> Result<(), BufferError> {
        if !self.raw.usage().contains(usage) {
            return Err(BufferError::Usage(usage));
        }
        if !self.offset.is_multiple_of(alignment) {
            return Err(BufferError::Misaligned { bytes: self.offset, alignment });
        }
        Ok(())
    }
}

fn byte_count<T>(len: usize) -> u64 {
    (len as u64).saturating_mul(size_of::<T>() as u64)
}

impl Gpu {
    /// Allocates room for `len` elements that kernels can read and write.
    pub fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.buffer_with(len, BufferUsages::empty())
    }

    pub(super) fn buffer_with<T: Pod>(&self, len: usize, extra: BufferUsages) -> Result<Buffer<T>> {
        let bytes = self.check_binding(byte_count::<T>(len))?;
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST | extra;
        let size = bytes.next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT);
        #[cfg(test)]
        let (raw, offset) = super::guards::allocate(self, size, usage)?;
        #[cfg(not(test))]
        let (raw, offset) = (self.allocate(size, usage)?, 0);
        Buffer::wrap(&raw, offset, len)
    }

    pub(super) fn allocate(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.checked(|| self.device().create_buffer(&descriptor))
    }

    pub(crate) fn check_binding(&self, bytes: u64) -> Result<u64, BufferError> {
        let limit = self.binding_limit() as u64;
        if bytes > limit { Err(BufferError::TooLarge { needs: bytes, limit }) } else { Ok(bytes) }
    }
}
