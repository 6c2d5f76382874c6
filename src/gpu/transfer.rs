//! Moves data between the host and the device.

use std::sync::mpsc;

use bytemuck::Pod;
use wgpu::{BufferUsages, COPY_BUFFER_ALIGNMENT, Features, MapMode, WriteOnly};

use super::device::device_error;
use super::{Buffer, DeviceKind, Gpu};
use crate::Result;

/// A copy on its way to the host.
pub(crate) struct Download<T> {
    gpu: Gpu,
    staging: Buffer<T>,
    submission: wgpu::SubmissionIndex,
}

impl<T: Pod> Download<T> {
    /// Waits for it, but not for work that was submitted later.
    pub fn finish(self) -> Result<Vec<T>> {
        let Self { gpu, staging, submission } = self;
        gpu.wait(Some(submission))?;
        if staging.is_empty() {
            return Ok(Vec::new());
        }
        gpu.map(staging.raw(), MapMode::Read)?;
        let bytes = staging.raw().get_mapped_range(..).map_err(device_error)?;
        Ok(bytemuck::pod_collect_to_vec(&bytes[..staging.bytes() as usize]))
    }
}

impl Gpu {
    /// Copies `data` into a new buffer.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let buffer = self.buffer(data.len())?;
        self.write(&buffer, data).map(|()| buffer)
    }

    /// Copies the `parts` into a new buffer, each padded to a multiple of 16 bytes.
    pub(crate) fn upload_padded<'a>(
        &self,
        parts: impl Iterator<Item = &'a [u8]> + Clone,
    ) -> Result<Buffer<u8>> {
        let padded = |part: &[u8]| part.len().next_multiple_of(16);
        let buffer = self.buffer_with(parts.clone().map(padded).sum(), self.direct_upload())?;
        self.fill(&buffer, |target| {
            let mut start = 0;
            for part in parts {
                target[start..][..part.len()].copy_from_slice(part);
                start += padded(part);
            }
            Ok(())
        })?;
        Ok(buffer)
    }

    /// The usage that lets the host write a buffer itself, where the device's memory is the host's.
    pub(super) fn direct_upload(&self) -> BufferUsages {
        let can_map = self.device().features().contains(Features::MAPPABLE_PRIMARY_BUFFERS);
        if can_map && self.info().kind == DeviceKind::Software {
            BufferUsages::MAP_WRITE
        } else {
            BufferUsages::empty()
        }
    }

    /// For a binding marked `/* table */`, which some profiles read as a uniform buffer.
    pub(crate) fn upload_table(&self, table: &[u32]) -> Result<Buffer<u32>> {
        let buffer = self.buffer_with(table.len(), BufferUsages::UNIFORM)?;
        self.write(&buffer, table).map(|()| buffer)
    }

    /// Copies `data` to the start of the buffer, after the work submitted so far and before any more.
    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, data: &[T]) -> Result<()> {
        self.fill(&buffer.first(data.len())?, |target| {
            target.copy_from_slice(bytemuck::cast_slice(data));
            Ok(())
        })
    }

    /// Waits for the work submitted so far, and copies the buffer to the host.
    pub fn download<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        self.start_download(buffer)?.finish()
    }

    /// Copies the buffer as it is after the work submitted so far, and does not wait.
    pub(crate) fn start_download<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Download<T>> {
        buffer.require(BufferUsages::COPY_SRC, COPY_BUFFER_ALIGNMENT)?;
        let size = buffer.bytes().next_multiple_of(COPY_BUFFER_ALIGNMENT);
        let staging = self.allocate(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST)?;
        let submission = self.submit_with(|encoder| {
            encoder.copy_buffer_to_buffer(buffer.raw(), buffer.offset(), &staging, 0, size);
        })?;
        Ok(Download { gpu: self.clone(), staging: Buffer::wrap(&staging, 0, buffer.len())?, submission })
    }

    /// Lets `write` fill one of our own buffers, directly if it is mappable and else through staging
    /// memory. The bytes arrive before the next submission. `write` must not read them.
    pub(crate) fn fill<T: Pod>(
        &self,
        buffer: &Buffer<T>,
        write: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let Some(size) = wgpu::BufferSize::new(buffer.bytes().next_multiple_of(COPY_BUFFER_ALIGNMENT)) else {
            return Ok(());
        };
        let write = |mut mapped: WriteOnly<[u8]>| {
            // SAFETY: `mapped` is the only reference to this driver memory. It may be slow to read, but
            // `write` only writes. A plain slice lets a file be read straight into it.
            let bytes = unsafe { mapped.as_raw_ptr().as_mut() };
            write(&mut bytes[..buffer.bytes() as usize])
        };
        let (raw, offset) = (buffer.raw(), buffer.offset());
        if raw.usage().contains(BufferUsages::MAP_WRITE) {
            self.map(raw, MapMode::Write)?;
            let written =
                write(raw.get_mapped_range_mut(offset..offset + size.get()).map_err(device_error)?.slice(..));
            return self.checked(|| raw.unmap()).and(written);
        }
        self.checked(|| {
            self.queue().write_buffer_with(raw, offset, size).map(|mut staging| write(staging.slice(..)))
        })?
        .ok_or_else(|| device_error("it has no staging memory left"))?
    }

    /// Memory for [`fill_through`](Self::fill_through). Reusing it spares an allocation for each upload.
    pub(super) fn staging(&self, bytes: usize) -> Result<Buffer<u8>> {
        Buffer::wrap(
            &self.allocate(bytes as u64, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC)?,
            0,
            bytes,
        )
    }

    /// Lets `write` fill `staging`, and submits its copy to `buffer`.
    pub(super) fn fill_through(
        &self,
        staging: &Buffer<u8>,
        buffer: &Buffer<u8>,
        write: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        self.fill(&staging.first(buffer.len())?, write)?;
        self.submit_with(|encoder| {
            encoder.copy_buffer_to_buffer(staging.raw(), 0, buffer.raw(), buffer.offset(), buffer.bytes())
        })
        .map(drop)
    }

    fn map(&self, buffer: &wgpu::Buffer, mode: MapMode) -> Result<()> {
        let (sender, receiver) = mpsc::channel();
        // A poll without waiting maps an idle buffer, and leaves other work running.
        let _ = self.checked(|| {
            buffer.map_async(mode, .., move |result| drop(sender.send(result)));
            self.device().poll(wgpu::PollType::Poll)
        })?;
        let mapped = match receiver.try_recv() {
            Ok(mapped) => mapped,
            Err(_) => {
                self.wait(None)?;
                receiver.recv().map_err(device_error)?
            }
        };
        mapped.map_err(device_error)
    }
}
