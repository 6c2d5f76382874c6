//! Images as the kernels that measure them read them: in runs that each have one shape.

use std::ops::Range;

use super::window::{CHUNK_BYTES, ELEMENT};
use super::{RowFormat, Window};
use crate::error::ensure;
use crate::gpu::{Buffer, Gpu, Kernel, Recording, params, wgsl};
use crate::{Element, Levels, Result, Shape};

/// Images in one buffer, each line by line with its channels last. They may differ in shape.
#[derive(Clone, Debug)]
pub struct Images {
    /// The values, and then padding up to a multiple of 16 bytes.
    pub data: Buffer<u8>,
    /// How each value is stored.
    pub element: Element,
    /// How values become grey levels. Bytes are grey levels already.
    pub levels: Levels,
    /// Where the images are.
    pub runs: Vec<ImageRun>,
}

/// Images of one shape at even steps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageRun {
    /// The dimensions of each.
    pub shape: Shape,
    /// The number of values before the first.
    pub start: usize,
    /// The number of values from one to the next.
    pub stride: usize,
    /// Their places among the results.
    pub images: Range<usize>,
    /// The lines to measure. An image too large for one buffer comes as bands, and each band has some
    /// lines above and below that are only there as neighbours.
    pub lines: Range<usize>,
}

impl ImageRun {
    /// One whole image.
    pub fn single(shape: Shape, start: usize, image: usize) -> Self {
        Self { shape, start, stride: 0, images: image..image + 1, lines: 0..shape.height }
    }

    /// The values in the measured lines of one image.
    pub(super) fn measured(&self) -> usize {
        self.lines.len() * self.shape.line()
    }
}

params! {
    pub(super) struct Run {
        first_task: u32,
        parts: u32,
        start: u32,
        stride: u32,
        height: u32,
        line: u32,
        channels: u32,
        first_line: u32,
        lines: u32,
        first_image: u32,
        first_output: u32,
    }
}

/// The work on some images, as `lib/runs.wgsl` reads it.
pub(super) struct Tasks {
    pub runs: Buffer<Run>,
    pub count: usize,
    /// The values that are measured.
    pub values: usize,
}

params! {
    pub(super) struct LevelParams { chunks: u32, gain: f32, offset: f32, step: f32 }
}

pub(super) const GREY_LEVELS: Kernel<LevelParams> =
    Kernel::new("grey_levels", wgsl!("lib/element", "lib/bytes", "lib/levels", "grey_levels"), &[ELEMENT]);

impl Images {
    /// The rows of a window, whose results start at place 0.
    pub fn of_window(window: &Window, format: RowFormat, levels: Levels) -> Result<Self> {
        let RowFormat { element, shape } = format;
        let (stride, images) = (window.stride / element.bytes(), 0..window.rows.len());
        let run = ImageRun { stride, images, ..ImageRun::single(shape, 0, 0) };
        Ok(Self { data: window.checked_data(format)?, element, levels, runs: vec![run] })
    }

    /// Records the conversion to grey levels, unless these are bytes. Each value keeps its place.
    pub(super) fn to_levels(&self, recording: &mut Recording) -> Result<Buffer<u8>> {
        let data = self.chunks()?;
        if self.element == Element::U8 {
            return Ok(data);
        }
        let levels = recording.gpu().buffer(data.len() / self.element.bytes())?;
        let (chunks, [gain, offset, step]) = (data.len() / CHUNK_BYTES, self.levels.coefficients()?);
        recording
            .dispatch(&GREY_LEVELS, LevelParams { chunks: chunks as u32, gain, offset, step })
            .choose([self.element as usize])
            .read(&data)
            .write(&levels)
            .threads(chunks)?;
        Ok(levels)
    }

    /// The part of the buffer that the images take up, once it is known that they fit.
    pub(super) fn chunks(&self) -> Result<Buffer<u8>> {
        let mut end = 0;
        for run in self.runs.iter().filter(|run| !run.images.is_empty()) {
            let (shape, lines) = (run.shape, &run.lines);
            ensure!(
                shape.values() > 0 && !lines.is_empty() && lines.end <= shape.height,
                "an image of {shape} has no lines {lines:?} to measure"
            );
            let last = (run.images.len() - 1).saturating_mul(run.stride).saturating_add(run.start);
            end = end.max(last.saturating_add(shape.values()).saturating_mul(self.element.bytes()));
        }
        self.data.first(end.checked_next_multiple_of(CHUNK_BYTES).unwrap_or(end))
    }

    /// Cuts each image into as many tasks as `parts` says, for results that have so many `places`.
    pub(super) fn tasks(
        &self,
        gpu: &Gpu,
        places: usize,
        parts: impl Fn(&ImageRun) -> usize,
    ) -> Result<Tasks> {
        gpu.check_binding(self.chunks()?.bytes())?;
        let (mut runs, mut count, mut values) = (Vec::new(), 0, 0);
        for run in self.runs.iter().filter(|run| !run.images.is_empty()) {
            ensure!(
                run.images.end <= places,
                "there are results for {places} images, not {}",
                run.images.end
            );
            runs.push(Run {
                first_task: count as u32,
                parts: parts(run) as u32,
                start: run.start as u32,
                stride: run.stride as u32,
                height: run.shape.height as u32,
                line: run.shape.line() as u32,
                channels: run.shape.channels as u32,
                first_line: run.lines.start as u32,
                lines: run.lines.len() as u32,
                first_image: run.images.start as u32,
                first_output: values as u32,
            });
            count += run.images.len() * parts(run);
            values += run.images.len() * run.measured();
        }
        Ok(Tasks { runs: gpu.upload(&runs)?, count, values })
    }
}
