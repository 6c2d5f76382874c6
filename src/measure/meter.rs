//! All the measures of some images, from their recording to their results.

use serde::{Deserialize, Serialize};

use super::Radius;
use crate::gpu::{Buffer, DeviceKind, Gpu, Recording};
use crate::kernels::{Histograms, Images, LocalEntropy, Moments, ValueSums};
use crate::{Error, Result};

/// What one sample measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measures {
    /// The mean entropy in the disk around each pixel of each channel. A feature vector has none.
    pub local_entropy_bits: Option<f32>,
    /// The entropy of one histogram over all its values.
    pub shannon_entropy_nats: f32,
    /// The mean of its values over their standard deviation. A constant sample has none.
    pub snr: Option<f64>,
}

/// The values to measure in one submission. That is about a second of a CPU's time, and is meant to keep
/// the GPU that drives a display far from its watchdog.
pub(super) fn values_at_a_time(gpu: &Gpu, radius: Radius) -> usize {
    let arc_pixels: usize = match gpu.info().kind {
        DeviceKind::Software | DeviceKind::Discrete => 1 << 29,
        _ => 1 << 26,
    };
    arc_pixels / (2 * radius.get() + 1)
}

pub(super) struct Meter {
    local: Option<LocalEntropy>,
    histograms: Histograms,
    sums: Vec<ValueSums>,
}

/// The results of a [`Meter`], still on the device.
pub(super) struct Readings {
    local: Option<Buffer<f32>>,
    shannon: Buffer<f32>,
    sums: Vec<ValueSums>,
}

impl Meter {
    pub fn start(recording: &mut Recording, radius: Option<Radius>, histograms: Histograms) -> Result<Self> {
        let images = histograms.entropies().len();
        let local = radius.map(|radius| LocalEntropy::new(recording.gpu(), radius, images)).transpose()?;
        local.iter().for_each(|local| local.clear(recording));
        histograms.clear(recording);
        Ok(Self { local, histograms, sums: Vec::new() })
    }

    pub fn add(
        &mut self,
        recording: &mut Recording,
        images: &Images,
        map: Option<&Buffer<f32>>,
    ) -> Result<()> {
        self.sums.push(self.histograms.add(recording, images)?);
        self.local.iter().try_for_each(|local| local.add(recording, images, map))
    }

    pub fn finish(self, recording: &mut Recording) -> Result<Readings> {
        self.local.iter().try_for_each(|local| local.finish(recording))?;
        self.histograms.finish(recording)?;
        let (local, shannon) =
            (self.local.map(|local| local.means().clone()), self.histograms.entropies().clone());
        Ok(Readings { local, shannon, sums: self.sums })
    }

    /// All three steps, for images that are whole in one buffer.
    pub fn record(recording: &mut Recording, images: &Images, radius: Option<Radius>) -> Result<Readings> {
        let histograms = Histograms::for_whole(recording.gpu(), images)?;
        let mut meter = Self::start(recording, radius, histograms)?;
        meter.add(recording, images, None)?;
        meter.finish(recording)
    }
}

impl Readings {
    /// `origin` is what was subtracted from the values.
    pub fn download(&self, gpu: &Gpu, origin: f64) -> Result<Vec<Measures>> {
        let local = self.local.as_ref().map(|means| gpu.download(means)).transpose()?;
        let shannon = gpu.download(&self.shannon)?;
        let mut moments = vec![Moments::default(); shannon.len()];
        self.sums.iter().try_for_each(|sums| sums.merge_into(gpu, &mut moments))?;
        if moments.iter().any(|moments| moments.count() == 0) {
            return Err(Error::inconsistent());
        }
        let measures = |image: usize| Measures {
            local_entropy_bits: local.as_ref().map(|local| local[image]),
            shannon_entropy_nats: shannon[image],
            snr: moments[image].plus(origin).snr(),
        };
        Ok((0..shannon.len()).map(measures).collect())
    }
}
