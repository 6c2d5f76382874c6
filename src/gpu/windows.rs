//! Takes data of any size through the device, a window of rows at a time.

use std::collections::VecDeque;
use std::ops::{Range, RangeInclusive};

use super::{Buffer, Gpu, Profile, Recording};
use crate::Result;

/// Device memory for windows of rows. Data that fits is uploaded once and stays for later passes. Other
/// windows take turns, and the host fills one while a GPU works on another.
pub(crate) struct Windows {
    gpu: Gpu,
    ranges: Vec<Range<usize>>,
    stride: usize,
    slots: Vec<Slot>,
    /// One for each submission in flight, unless the host can write the slots themselves.
    staging: Vec<Buffer<u8>>,
    /// Submissions that may not be done yet.
    in_flight: VecDeque<wgpu::SubmissionIndex>,
    most_in_flight: usize,
}

struct Slot {
    buffer: Buffer<u8>,
    window: Option<usize>,
}

const LARGEST_WINDOW: usize = 128 << 20;

impl Windows {
    /// Plans windows for `rows` rows that lie `stride` bytes apart on the device. Within limits, a
    /// window's size lies in `wanted_bytes`, for work that costs much for each window or for each row.
    pub fn new(
        gpu: &Gpu,
        rows: usize,
        stride: usize,
        wanted_bytes: RangeInclusive<usize>,
        passes: usize,
    ) -> Result<Self> {
        // A software adapter shares the host's cores and cache, so the two take turns on one small
        // window. Page faults would make resident data cost it more than a second upload does.
        let (usual_bytes, resident_windows, most_in_flight) = match gpu.profile() {
            Profile::Software { .. } => (12 << 20, 1, 1),
            _ => (64 << 20, 16, 2),
        };
        let (least, most) = wanted_bytes.into_inner();
        let window_bytes = least.clamp(usual_bytes, LARGEST_WINDOW).min(most).min(gpu.binding_limit());
        let window_rows = (window_bytes / stride).clamp(1, rows.max(1));
        let ranges: Vec<_> =
            (0..rows).step_by(window_rows).map(|first| first..rows.min(first + window_rows)).collect();
        let stays = passes > 1 && rows * stride <= resident_windows * usual_bytes.min(window_bytes);

        let usage = gpu.direct_upload();
        let slot = |_| Ok(Slot { buffer: gpu.buffer_with(window_rows * stride, usage)?, window: None });
        let allocate = |slots: usize| (0..slots.min(ranges.len())).map(slot).collect::<Result<Vec<_>>>();
        // wgpu cannot tell how much memory is free, except by running out of it.
        let resident = if stays { allocate(ranges.len()).ok() } else { None };
        let slots = resident.map_or_else(|| allocate(most_in_flight), Ok)?;
        let staging_count = if usage.is_empty() { most_in_flight.min(ranges.len()) } else { 0 };
        let staging = (0..staging_count).map(|_| gpu.staging(window_rows * stride)).collect::<Result<_>>()?;
        Ok(Self {
            gpu: gpu.clone(),
            ranges,
            stride,
            slots,
            staging,
            in_flight: VecDeque::new(),
            most_in_flight,
        })
    }

    /// The rows of each window.
    pub fn ranges(&self) -> &[Range<usize>] {
        &self.ranges
    }

    /// Brings each window to the device, and submits what `record` records for it. `read` fills a
    /// window with the rows from a given one on.
    pub fn pass(
        &mut self,
        mut read: impl FnMut(usize, &mut [u8]) -> Result<()>,
        mut record: impl FnMut(&mut Recording, &Buffer<u8>, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let slots = self.slots.len();
        for (window, rows) in self.ranges.iter().enumerate() {
            if self.in_flight.len() == self.most_in_flight {
                self.gpu.wait(self.in_flight.pop_front())?;
            }
            let slot = &mut self.slots[window % slots];
            let buffer = slot.buffer.first(rows.len() * self.stride)?;
            if slot.window != Some(window) {
                let write = |target: &mut [u8]| read(rows.start, target);
                match self.staging.get(window % self.most_in_flight) {
                    Some(staging) => self.gpu.fill_through(staging, &buffer, write)?,
                    None => self.gpu.fill(&buffer, write)?,
                }
                slot.window = Some(window);
            }
            let mut recording = Recording::new(&self.gpu);
            record(&mut recording, &buffer, rows.clone())?;
            self.in_flight.push_back(self.gpu.submit(&recording)?);
        }
        Ok(())
    }
}
