//! Takes a data set through the device, a window at a time, and measures each sample.

use super::meter::{Meter, values_at_a_time};
use super::{EntropyMap, Measures, Radius};
use crate::data::Dataset;
use crate::error::ensure;
use crate::gpu::{Buffer, Gpu, Recording, Windows};
use crate::kernels::{self, ImageRun, Images, LocalEntropy, RowFormat, Window};
use crate::{Levels, Monitor, Result};

/// Passes over the samples of a data set, which are centred first if that is asked for.
pub(super) struct Passes<'a> {
    dataset: &'a Dataset,
    pub format: RowFormat,
    /// What is subtracted from each value, and the levels of what is left.
    origin: f64,
    pub levels: Levels,
    windows: Windows,
    centered: Option<Buffer<u8>>,
}

impl<'a> Passes<'a> {
    pub fn new(
        gpu: &Gpu,
        dataset: &'a Dataset,
        center: bool,
        most_bytes: usize,
        passes: usize,
    ) -> Result<Self> {
        let format = RowFormat { element: dataset.element(), shape: dataset.shape() };
        let windows = Windows::new(gpu, dataset.len(), format.stride(), 0..=most_bytes, passes)?;
        let centered = center.then(|| kernels::room_to_center(gpu, format, windows.ranges()[0].len()));
        // Centring tells pixels from the background by their being zero.
        let origin = if center { 0.0 } else { dataset.common_offset() };
        let levels = dataset.levels().less(origin);
        Ok(Self { dataset, format, origin, levels, windows, centered: centered.transpose()? })
    }

    pub fn run(
        &mut self,
        stage: &'static str,
        monitor: &dyn Monitor,
        mut record: impl FnMut(&mut Recording, &Window) -> Result<()>,
    ) -> Result<()> {
        let (dataset, stride) = (self.dataset, self.format.stride());
        self.windows.pass(
            |first, target| dataset.read_less(self.origin, first, target, stride),
            |recording, data, rows| {
                monitor.checkpoint(stage, rows.start, dataset.len())?;
                let mut window = Window { data: data.clone(), stride, rows };
                if let Some(centered) = &self.centered {
                    window = kernels::center(recording, &window, self.format, centered)?;
                }
                record(recording, &window)
            },
        )
    }
}

/// The measures of each sample, and the map of the sample `mapped`. Local entropy needs a `radius`.
pub(crate) fn measure_rows(
    gpu: &Gpu,
    dataset: &Dataset,
    (radius, center): (Option<Radius>, bool),
    mapped: Option<usize>,
    monitor: &dyn Monitor,
) -> Result<(Vec<Measures>, Option<EntropyMap>)> {
    ensure!(radius.is_some() || mapped.is_none(), "a map needs a radius");
    let work_bytes = values_at_a_time(gpu, radius.unwrap_or_default()) * dataset.element().bytes();
    // The sums of the shortest rows take more room than the rows do.
    let mut passes = Passes::new(gpu, dataset, center, work_bytes.min(gpu.binding_limit() / 2), 1)?;
    let Passes { format, origin, levels, .. } = passes;
    let (mut readings, mut map) = (Vec::new(), None);
    passes.run("measuring", monitor, |recording, window| {
        let images = Images::of_window(window, format, levels)?;
        readings.push(Meter::record(recording, &images, radius)?);
        if let Some((sample, radius)) = mapped.filter(|sample| window.rows.contains(sample)).zip(radius) {
            let start = (sample - window.rows.start) * images.runs[0].stride;
            let one = Images { runs: vec![ImageRun::single(format.shape, start, 0)], ..images };
            let bits = map.insert(gpu.buffer(format.shape.values())?);
            LocalEntropy::new(gpu, radius, 1)?.add(recording, &one, Some(bits))?;
        }
        Ok(())
    })?;

    let mut measures = Vec::with_capacity(dataset.len());
    for readings in readings {
        measures.extend(readings.download(gpu, origin)?);
    }
    let map = map.map(|bits| gpu.download(&bits)).transpose()?.zip(radius);
    Ok((measures, map.map(|(bits, radius)| EntropyMap { shape: format.shape, radius, bits })))
}
