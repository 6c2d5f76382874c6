//! Takes data of any size through the device, a window of rows at a time.

use std::ops::{Deref, Range};

use wgpu::{BufferUsages, Features};

use super::{Buffer, DeviceKind, Gpu, Recording};
use crate::Result;

/// Device memory for windows of rows. Data that fits is uploaded once and stays; the windows of
/// larger data take turns, and the host fills one while the device works on another.
pub(crate) struct Windows {
    gpu: Gpu,
    ranges: Vec<Range<usize>>,
    row_bytes: usize,
    stride: usize,
    slots: Vec<Slot>,
}

struct Slot {
    buffer: Buffer<u8>,
    window: Option<usize>,
    last_use: Option<wgpu::SubmissionIndex>,
}

/// Windows in flight at once, which bounds the staging memory too.
const IN_FLIGHT: usize = 2;

impl Windows {
    /// Plans windows for `rows` rows of `row_bytes` each, which lie `stride` bytes apart on the device.
    pub fn new(gpu: &Gpu, rows: usize, row_bytes: usize, stride: usize) -> Result<Self> {
        // A software adapter reads a small window while it is still in the CPU's cache, and
        // would spend longer on the page faults of resident data than on a second upload.
        let (window_bytes, resident_bytes) = match gpu.info().kind {
            DeviceKind::Software => (16 << 20, 0),
            _ => (64 << 20, 1 << 30),
        };
        let window_rows = (gpu.binding_limit().min(window_bytes) / stride).clamp(1, rows.max(1));
        let ranges: Vec<_> =
            (0..rows).step_by(window_rows).map(|first| first..rows.min(first + window_rows)).collect();
        let slots = if rows * stride <= resident_bytes { ranges.len() } else { ranges.len().min(IN_FLIGHT) };

        let mappable = gpu.info().kind == DeviceKind::Software
            && gpu.device().features().contains(Features::MAPPABLE_PRIMARY_BUFFERS);
        let usage = if mappable { BufferUsages::MAP_WRITE } else { BufferUsages::empty() };
        let slot = |_| {
            Ok(Slot { buffer: gpu.buffer_with(window_rows * stride, usage)?, window: None, last_use: None })
        };
        let slots = (0..slots).map(slot).collect::<Result<_>>()?;
        Ok(Self { gpu: gpu.clone(), ranges, row_bytes, stride, slots })
    }

    /// The rows of each window.
    pub fn ranges(&self) -> &[Range<usize>] {
        &self.ranges
    }

    /// Brings each window to the device, with packed rows from `read`, and submits what `record`
    /// records for it.
    pub fn pass<B: Deref<Target = [u8]>>(
        &mut self,
        mut read: impl FnMut(Range<usize>) -> Result<B>,
        mut record: impl FnMut(&mut Recording, &Buffer<u8>, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let slots = self.slots.len();
        for (window, rows) in self.ranges.iter().enumerate() {
            if let Some(oldest) = self.slots[(window + slots * IN_FLIGHT - IN_FLIGHT) % slots].last_use.take()
            {
                self.gpu.wait(Some(oldest))?;
            }
            let slot = &mut self.slots[window % slots];
            let buffer = slot.buffer.first(rows.len() * self.stride)?;
            if slot.window != Some(window) {
                let packed = read(rows.clone())?;
                self.gpu.fill(&buffer, |target| spread_rows(&packed, self.row_bytes, target, self.stride))?;
                slot.window = Some(window);
            }
            let mut recording = Recording::new(&self.gpu);
            record(&mut recording, &buffer, rows.clone())?;
            slot.last_use = Some(self.gpu.submit(&recording)?);
        }
        Ok(())
    }
}

fn spread_rows(packed: &[u8], row_bytes: usize, mut target: wgpu::WriteOnly<[u8]>, stride: usize) {
    if row_bytes == stride {
        return target.copy_from_slice(packed);
    }
    for (index, row) in packed.chunks_exact(row_bytes).enumerate() {
        target.slice(index * stride..index * stride + row_bytes).copy_from_slice(row);
    }
}
