//! Takes data of any size through the device, a window of rows at a time.

use std::ops::Range;

use wgpu::{BufferUsages, Features};

use super::{Buffer, DeviceKind, Gpu, Recording};
use crate::Result;

/// Device memory for windows of rows. Data that fits is uploaded once and stays; the windows of
/// larger data take turns, and the host fills one while the device works on another.
pub(crate) struct Windows {
    gpu: Gpu,
    ranges: Vec<Range<usize>>,
    stride: usize,
    slots: Vec<Slot>,
    /// Windows that may be submitted and not yet done, which bounds the staging memory too.
    in_flight: usize,
}

struct Slot {
    buffer: Buffer<u8>,
    window: Option<usize>,
    last_use: Option<wgpu::SubmissionIndex>,
}

impl Windows {
    /// Plans windows for `rows` rows that lie `stride` bytes apart on the device.
    pub fn new(gpu: &Gpu, rows: usize, stride: usize) -> Result<Self> {
        // A software adapter shares the host's cores and cache, so the two take turns on one small
        // window. Page faults would make resident data cost it more than a second upload does.
        let (window_bytes, resident_bytes, in_flight) = match gpu.info().kind {
            DeviceKind::Software => (12 << 20, 0, 1),
            _ => (64 << 20, 1 << 30, 2),
        };
        let window_rows = (gpu.binding_limit().min(window_bytes) / stride).clamp(1, rows.max(1));
        let ranges: Vec<_> =
            (0..rows).step_by(window_rows).map(|first| first..rows.min(first + window_rows)).collect();
        let slots = if rows * stride <= resident_bytes { ranges.len() } else { ranges.len().min(in_flight) };

        let mappable = gpu.info().kind == DeviceKind::Software
            && gpu.device().features().contains(Features::MAPPABLE_PRIMARY_BUFFERS);
        let usage = if mappable { BufferUsages::MAP_WRITE } else { BufferUsages::empty() };
        let slot = |_| {
            Ok(Slot { buffer: gpu.buffer_with(window_rows * stride, usage)?, window: None, last_use: None })
        };
        let slots = (0..slots).map(slot).collect::<Result<_>>()?;
        Ok(Self { gpu: gpu.clone(), ranges, stride, slots, in_flight })
    }

    /// The rows of each window.
    pub fn ranges(&self) -> &[Range<usize>] {
        &self.ranges
    }

    /// Brings each window to the device, with `read` filling in the rows from a given one on, and submits what `record`
    /// records for it.
    pub fn pass(
        &mut self,
        mut read: impl FnMut(usize, &mut [u8]) -> Result<()>,
        mut record: impl FnMut(&mut Recording, &Buffer<u8>, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let slots = self.slots.len();
        for (window, rows) in self.ranges.iter().enumerate() {
            if let Some(oldest) = self.slots[(window + (slots - 1) * self.in_flight) % slots].last_use.take()
            {
                self.gpu.wait(Some(oldest))?;
            }
            let slot = &mut self.slots[window % slots];
            let buffer = slot.buffer.first(rows.len() * self.stride)?;
            if slot.window != Some(window) {
                self.gpu.fill(&buffer, |target| read(rows.start, target))?;
                slot.window = Some(window);
            }
            let mut recording = Recording::new(&self.gpu);
            record(&mut recording, &buffer, rows.clone())?;
            slot.last_use = Some(self.gpu.submit(&recording)?);
        }
        Ok(())
    }
}
