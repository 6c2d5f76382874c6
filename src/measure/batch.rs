//! Measures images of many sizes together.

use super::meter::{Meter, values_at_a_time};
use super::{Measures, Radius, measure_image};
use crate::data::Image;
use crate::gpu::Gpu;
use crate::kernels::{Histograms, ImageRun, Images};
use crate::{Monitor, Result};

/// Enough to be worth a submission.
pub(crate) const BATCH_BYTES: usize = 4 << 20;
pub(crate) const BATCH_IMAGES: usize = 4096;

/// The measures of each image. Images of one sort share a buffer, as far as they fit.
///
/// An image takes the same way through the kernels whatever others there are, so those change no digit.
pub(crate) fn measure_batch(
    gpu: &Gpu,
    images: &[&Image],
    radius: Radius,
    monitor: &dyn Monitor,
) -> Result<Vec<Measures>> {
    let sort =
        |image: &Image| (image.element as usize, Histograms::is_small(image.shape), image.shape.channels);
    let mut order = Vec::from_iter(0..images.len());
    order.sort_by_key(|&place| sort(images[place]));
    let sorted = Vec::from_iter(order.iter().map(|&place| images[place]));

    let (mut measures, mut done) = (vec![Measures::default(); images.len()], 0);
    while let Some(&first) = sorted.get(done) {
        let mut room = Some(values_at_a_time(gpu, radius).min(gpu.binding_limit()));
        let joins = |image: &&&Image| {
            // Each may need a histogram too.
            room = room.and_then(|room| room.checked_sub(padded_bytes(image).max(size_of::<[u32; 256]>())));
            room.is_some() && (sort(image), image.levels) == (sort(first), first.levels)
        };
        let found = match sorted[done..].iter().take_while(joins).count() {
            0 => vec![measure_image(gpu, first, radius, monitor)?],
            count => measure_together(gpu, &sorted[done..][..count], radius)?,
        };
        order[done..].iter().zip(&found).for_each(|(&place, &found)| measures[place] = found);
        done += found.len();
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
    gpu.submit_recorded(|recording| Meter::record(recording, &images, Some(radius)))?.download(gpu, 0.0)
}

fn padded_bytes(image: &Image) -> usize {
    image.bytes.len().next_multiple_of(16)
}
