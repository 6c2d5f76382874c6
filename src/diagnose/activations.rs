//! The information in one layer's activations, a batch at a time.

use std::ops::Range;

use rayon::prelude::*;

use super::{Information, PICTURES};
use crate::autodiff::{Graph, Value, quads};
use crate::data::Thumbnail;
use crate::error::ensure;
use crate::gpu::{Buffer, Gpu};
use crate::kernels::{ImageRun, Images, LocalEntropy, Moments, Radius};
use crate::{Element, Levels, Result, Shape};

/// Of all the layers' activations in a batch.
const BATCH_VALUES: usize = 16 << 20;
const PICTURE_SIDE: usize = 32;
const NO_RANGE: [f32; 2] = [f32::INFINITY, f32::NEG_INFINITY];

pub(super) fn batch_for(graph: &Graph, values: &[Value]) -> Result<usize> {
    let of_sample = values.iter().map(|&value| Ok(graph.shape(value)?.values())).sum::<Result<usize>>()?;
    Ok((BATCH_VALUES / of_sample).clamp(1, 256))
}

pub(super) struct Activations {
    /// Of the layer's own channels.
    shape: Shape,
    /// Where those lie among the `stride` values of a pixel.
    channels: Range<usize>,
    stride: usize,
    /// Of each channel, in all samples so far.
    ranges: Vec<[f32; 2]>,
    entropies: Moments,
    snrs: Moments,
    pub maps: Vec<Thumbnail>,
}

fn widen([lowest, highest]: &mut [f32; 2], [low, high]: [f32; 2]) {
    (*lowest, *highest) = (lowest.min(low), highest.max(high));
}

impl Activations {
    /// For some `channels` of a value of the graph.
    pub fn new(whole: Shape, channels: Range<usize>) -> Self {
        let (shape, ranges) = (Shape { channels: channels.len(), ..whole }, vec![NO_RANGE; channels.len()]);
        let (entropies, snrs, maps) = Default::default();
        Self { shape, channels, stride: 4 * quads(whole.channels), ranges, entropies, snrs, maps }
    }

    /// Takes in the first samples of that value's buffer.
    pub fn add(&mut self, gpu: &Gpu, buffer: &Buffer<f32>, samples: usize) -> Result<()> {
        let (stored, len) = (self.shape.height * self.shape.width * self.stride, self.shape.values());
        let values = gpu.download(&buffer.first(samples * stored)?)?;
        let mut levels = vec![0; (samples * len).next_multiple_of(16)];
        let sample_by_sample = values.par_chunks(stored).zip(levels.par_chunks_mut(len));
        let scaled: Vec<_> = sample_by_sample.map(|(sample, levels)| self.scale(sample, levels)).collect();
        for (ranges, moments) in scaled {
            ensure!(
                moments.mean().is_finite(),
                "the network overflows; check that the values are scaled as the training data's were"
            );
            self.ranges.iter_mut().zip(ranges).for_each(|(all, own)| widen(all, own));
            moments.snr().into_iter().for_each(|snr| self.snrs.merge(Moments::of(snr)));
        }
        if self.maps.is_empty() {
            self.maps = (0..self.shape.channels.min(PICTURES))
                .map(|channel| self.map(&levels[..len], channel))
                .collect();
        }

        let run = ImageRun { stride: len, images: 0..samples, ..ImageRun::single(self.shape, 0, 0) };
        let images = Images {
            data: gpu.upload(&levels)?,
            element: Element::U8,
            levels: Levels::Pixels { bits: 8 },
            runs: vec![run],
        };
        let entropy = LocalEntropy::new(gpu, Radius::default(), samples)?;
        gpu.submit_recorded(|recording| {
            entropy.clear(recording);
            entropy.add(recording, &images, None)?;
            entropy.finish(recording)
        })?;
        gpu.download(entropy.means())?
            .into_iter()
            .for_each(|bits| self.entropies.merge(Moments::of(bits.into())));
        Ok(())
    }

    /// Writes one sample's maps as levels, and returns their ranges and the moments of all their values.
    fn scale(&self, sample: &[f32], levels: &mut [u8]) -> (Vec<[f32; 2]>, Moments) {
        let pixels = || sample.chunks(self.stride).map(|pixel| &pixel[self.channels.clone()]);
        let (mut ranges, mut moments) = (vec![NO_RANGE; self.channels.len()], Moments::default());
        for pixel in pixels() {
            ranges.iter_mut().zip(pixel).for_each(|(range, &value)| widen(range, [value; 2]));
            moments.merge(Moments::of_all(pixel));
        }
        for (pixel, levels) in pixels().zip(levels.chunks_mut(self.channels.len())) {
            for ((level, value), [lowest, highest]) in levels.iter_mut().zip(pixel).zip(&ranges) {
                // A constant map gives NaN, which becomes 0.
                *level = (255.0 * ((value - lowest) / (highest - lowest)) + 0.5) as u8;
            }
        }
        (ranges, moments)
    }

    fn map(&self, levels: &[u8], channel: usize) -> Thumbnail {
        let values = Vec::from_iter(
            levels[channel..].iter().step_by(self.shape.channels).map(|&level| f32::from(level)),
        );
        Thumbnail::of_image(&values, Shape { channels: 1, ..self.shape }, [0.0, 255.0], PICTURE_SIDE)
    }

    pub fn information(&self) -> Information {
        let snr = (self.snrs.count() > 0).then(|| self.snrs.mean());
        Information { shape: self.shape, local_entropy_bits: self.entropies.mean(), snr }
    }

    pub fn saturated(&self) -> usize {
        self.ranges.iter().filter(|[lowest, highest]| lowest == highest).count()
    }
}
