//! The mean and the spread of each measure over some samples.

use serde::{Deserialize, Serialize};

use super::Measures;
use crate::kernels::Moments;

/// The mean of each measure over the samples that have it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Statistics {
    /// Feature vectors have none.
    pub local_entropy_bits: Option<f64>,
    /// Every sample has one.
    pub shannon_entropy_nats: f64,
    /// None if all the samples are constant.
    pub snr: Option<f64>,
    /// How the samples differ.
    pub spread: Spreads,
}

/// A [`Spread`] for each mean of the [`Statistics`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of `Statistics`")]
pub struct Spreads {
    pub local_entropy_bits: Option<Spread>,
    pub shannon_entropy_nats: Option<Spread>,
    pub snr: Option<Spread>,
}

/// How the samples differ in one measure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Spread {
    /// The population standard deviation.
    pub std: f64,
    /// The lowest value.
    pub min: f64,
    /// The highest.
    pub max: f64,
}

/// Gathers [`Statistics`], a sample at a time.
#[derive(Clone, Default)]
pub(crate) struct Tally([Option<(Moments, f64, f64)>; 3]);

impl Tally {
    pub fn add(&mut self, measures: &Measures) {
        let Measures { local_entropy_bits, shannon_entropy_nats, snr } = *measures;
        let values = [local_entropy_bits.map(f64::from), Some(shannon_entropy_nats.into()), snr];
        for (so_far, value) in self.0.iter_mut().zip(values) {
            let Some(value) = value else { continue };
            let (moments, min, max) = so_far.get_or_insert((Moments::default(), value, value));
            moments.merge(Moments::of(value));
            (*min, *max) = (min.min(value), max.max(value));
        }
    }

    pub fn statistics(&self) -> Statistics {
        let spread = |(moments, min, max): (Moments, _, _)| Spread { std: moments.deviation(), min, max };
        let [local_entropy_bits, shannon_entropy_nats, snr] = self.0.map(|measure| measure.map(spread));
        let spread = Spreads { local_entropy_bits, shannon_entropy_nats, snr };
        let [local_entropy_bits, shannon, snr] = self.0.map(|measure| Some(measure?.0.mean()));
        Statistics { local_entropy_bits, shannon_entropy_nats: shannon.unwrap_or(0.0), snr, spread }
    }
}
