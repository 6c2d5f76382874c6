//! Measures one image of any size, a band of lines at a time.

use super::meter::{Meter, values_at_a_time};
use super::{EntropyMap, Measures, Radius};
use crate::data::Image;
use crate::error::ensure;
use crate::gpu::Gpu;
use crate::kernels::{Histograms, ImageRun, Images};
use crate::{Monitor, Result, Shape};

/// The local entropy, Shannon entropy and SNR of an image.
pub fn measure_image(gpu: &Gpu, image: &Image, radius: Radius, monitor: &dyn Monitor) -> Result<Measures> {
    in_bands(gpu, image, radius, false, monitor).map(|(measures, _)| measures)
}

/// The local entropy at each pixel and channel, as scikit-image's `rank.entropy` with a disk gives it for a plane.
pub fn entropy_map(gpu: &Gpu, image: &Image, radius: Radius, monitor: &dyn Monitor) -> Result<EntropyMap> {
    in_bands(gpu, image, radius, true, monitor).map(|(_, map)| map)
}

/// Both at once. The map is empty unless it is wanted.
pub(crate) fn in_bands(
    gpu: &Gpu,
    image: &Image,
    radius: Radius,
    wants_map: bool,
    monitor: &dyn Monitor,
) -> Result<(Measures, EntropyMap)> {
    let (shape, reach) = (image.shape, radius.get());
    let Shape { height, width, channels } = shape;
    let most_lines = gpu.binding_limit() / size_of::<f32>() / shape.line();
    if most_lines < height.min(4 * reach) && height < width {
        // A disk is the same on its side, and so is its entropy.
        let bytes = turned(&image.bytes, height, width);
        let on_its_side = Image { shape: Shape { height: width, width: height, channels }, bytes, ..*image };
        let (measures, map) = in_bands(gpu, &on_its_side, radius, wants_map, monitor)?;
        return Ok((measures, EntropyMap { shape, radius, bits: turned(&map.bits, width, height) }));
    }
    let fitting_lines = if height <= most_lines { height } else { most_lines.saturating_sub(2 * reach) };
    ensure!(
        fitting_lines > 0,
        "this device cannot hold the lines of {shape} that a disk spans; try another --device"
    );
    let band_lines = (values_at_a_time(gpu, radius) / shape.line()).max(2 * reach).min(fitting_lines);
    let band_lines = height.div_ceil(height.div_ceil(band_lines));

    let histograms = Histograms::new(gpu, 1)?;
    let mut meter = gpu.submit_recorded(|recording| Meter::start(recording, Some(radius), histograms))?;
    let map = wants_map.then(|| gpu.buffer(band_lines * shape.line())).transpose()?;
    let mut bits = Vec::with_capacity(if wants_map { shape.values() } else { 0 });
    for top in (0..height).step_by(band_lines) {
        let lines = top..height.min(top + band_lines);
        let band = upload_band(gpu, image, lines.clone(), reach)?;
        // The band before this one is worked on during the upload.
        gpu.wait(None)?;
        monitor.checkpoint("measuring", top, height)?;
        gpu.submit_recorded(|recording| meter.add(recording, &band, map.as_ref()))?;
        if let Some(map) = &map {
            bits.extend(gpu.download(&map.first(lines.len() * shape.line())?)?);
        }
    }
    let measures = gpu.submit_recorded(|recording| meter.finish(recording))?.download(gpu, 0.0)?;
    Ok((measures[0], EntropyMap { shape, radius, bits }))
}

/// The `lines`, and those within `reach` of them.
fn upload_band(gpu: &Gpu, image: &Image, lines: std::ops::Range<usize>, reach: usize) -> Result<Images> {
    let Image { shape, element, levels, ref bytes } = *image;
    let (first, end) = (lines.start.saturating_sub(reach), shape.height.min(lines.end + reach));
    let line_bytes = shape.line() * element.bytes();
    let data = gpu.upload_padded([&bytes[first * line_bytes..end * line_bytes]].into_iter())?;
    let stored = ImageRun::single(Shape { height: end - first, ..shape }, 0, 0);
    let run = ImageRun { lines: lines.start - first..lines.end - first, ..stored };
    Ok(Images { data, element, levels, runs: vec![run] })
}

/// With lines for columns.
fn turned<T: Copy>(values: &[T], height: usize, width: usize) -> Vec<T> {
    let pixel = values.len() / (height * width);
    let places = (0..width).flat_map(|x| (0..height).map(move |y| (y * width + x) * pixel));
    places.flat_map(|place| &values[place..][..pixel]).copied().collect()
}
