//! Measures images of many sizes together.

use super::meter::{Meter, values_at_a_time};
use super::{Measures, Radius, measure_image};
use crate::data::Image;
use crate::gpu::Gpu;
use crate::kernels::{ImageRun, Images};
use crate::{Monitor, Result};

/// Enough to be worth a submission.
pub(crate) const BATCH_BYTES: usize = 4 << 20;
pub(crate) const BATCH_IMAGES: usize = 4096;

/// The measures of each image. Neighbours with the same grey levels share a buffer, as far as they fit.
pub(crate) fn measure_batch(
    gpu: &Gpu,
    mut images: &[&Image],
    radius: Radius,
    monitor: &dyn Monitor,
) -> Result<Vec<Measures>> {
    let mut measures = Vec::new();
    while let Some(&first) = images.first() {
        let mut room = values_at_a_time(gpu, radius).min(gpu.binding_limit());
        let joins = |image: &&&Image| {
            // Each may need a histogram too.
            let left = room.checked_sub(padded_bytes(image).max(size_of::<[u32; 256]>()));
            room = left.unwrap_or(0);
            left.is_some() && (image.element, image.levels) == (first.element, first.levels)
        };
        let (together, rest) = images.split_at(images.iter().take_while(joins).count().max(1));
        match together {
            [only] => measures.push(measure_image(gpu, only, radius, monitor)?),
            _ => measures.extend(measure_together(gpu, together, radius)?),
        }
        images = rest;
    }
    Ok(measures)
}

fn measure_together(gpu: &Gpu, images: &[&Image], radius: Radius) -> Result<Vec<Measures>> {
    let Image { element, levels, .. } = *images[0];
    let (mut runs, mut start, mut first) = (Vec::new(), 0, 0);
    for alike in images.chunk_by(|one, other| one.shape == other.shape) {
        let (stride, end) = (padded_bytes(alike[0]) / element.bytes(), first + alike.len());
        runs.push(ImageRun { stride, images: first..end, ..ImageRun::single(alike[0].shape, start, first) });
        (start, first) = (start + alike.len() * stride, end);
    }
    let data = gpu.upload_padded(images.iter().map(|image| &image.bytes[..]))?;
    let images = Images { data, element, levels, runs };
    gpu.submit_recorded(|recording| Meter::record(recording, &images, Some(radius)))?.download(gpu)
}

fn padded_bytes(image: &Image) -> usize {
    image.bytes.len().next_multiple_of(16)
}
