//! The surprisal of each sample of a data set.

use super::rows::Passes;
use crate::data::Dataset;
use crate::gpu::Gpu;
use crate::kernels::Surprisal;
use crate::{Monitor, Result};

/// −Σₖ log₂ pₖ(xₖ) of each sample, in bits. Data too large for the device is read twice.
pub(crate) fn total_surprisals(
    gpu: &Gpu,
    dataset: &Dataset,
    center: bool,
    monitor: &dyn Monitor,
) -> Result<Vec<f64>> {
    let mut passes = Passes::new(gpu, dataset, center, usize::MAX, 2)?;
    let surprisal = Surprisal::new(gpu, passes.format, passes.levels, dataset.len())?;
    gpu.submit_recorded(|recording| {
        surprisal.clear(recording);
        Ok(())
    })?;
    passes.run("counting", monitor, |recording, window| surprisal.count(recording, window))?;
    gpu.submit_recorded(|recording| surprisal.finish_counts(recording))?;
    passes.run("measuring", monitor, |recording, window| surprisal.add(recording, window))?;
    let totals = gpu.download(surprisal.totals())?;
    Ok(totals.into_iter().map(|steps| steps as f64 / Surprisal::BIT_STEPS).collect())
}
