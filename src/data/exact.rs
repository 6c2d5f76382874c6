//! Reads that keep the digits which an f32 would lose.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::codec::Codec;
use super::{Dataset, Fingerprint};
use crate::{Element, Monitor, Result};

impl Dataset {
    /// The lowest value, if all lie so near it that an f32 would spend its digits on that. Otherwise 0.
    pub(crate) fn common_offset(&self) -> f64 {
        let codec = self.samples.rows.codec();
        let is_rounded =
            self.element() == Element::F32 && codec.value_bytes >= 4 && codec != Codec::of::<f32>();
        let is_narrow = 16.0 * (self.survey.highest - self.survey.lowest) < self.survey.largest();
        if is_rounded && is_narrow { self.survey.lowest } else { 0.0 }
    }

    /// Like [`read`](Self::read), less 0 or the [common offset](Self::common_offset).
    pub(crate) fn read_less(
        &self,
        offset: f64,
        first: usize,
        target: &mut [u8],
        stride: usize,
    ) -> Result<()> {
        if offset == 0.0 {
            return self.read(first, target, stride);
        }
        let piece_rows = self.samples.rows.piece_rows();
        target.par_chunks_mut(piece_rows * stride).enumerate().try_for_each(|(piece, target)| {
            let (start, mut rows) = (first + piece * piece_rows, target.chunks_mut(stride));
            self.samples.visit(start..start + rows.len(), |codec, sample| {
                let places = rows.next().into_iter().flat_map(|row| row.as_chunks_mut().0);
                places
                    .zip(codec.to_f64(sample))
                    .for_each(|(place, value)| *place = ((value - offset) as f32).to_le_bytes());
            })
        })
    }

    /// One for each sample. All cores take part.
    pub(crate) fn fingerprints(&self, monitor: &dyn Monitor) -> Result<Vec<Fingerprint>> {
        self.fingerprints_of(&Vec::from_iter(0..self.len() as u32), monitor)
    }

    /// Those of some samples, which ascend.
    pub(crate) fn fingerprints_of(&self, samples: &[u32], monitor: &dyn Monitor) -> Result<Vec<Fingerprint>> {
        let (shape, element, piece_rows) = (self.shape(), self.element(), self.samples.rows.piece_rows());
        let (mut fingerprints, done) = (vec![Fingerprint::default(); samples.len()], AtomicUsize::new(0));
        fingerprints.par_chunks_mut(piece_rows).zip(samples.par_chunks(piece_rows)).try_for_each(
            |(fingerprints, piece)| {
                monitor.checkpoint(
                    "comparing",
                    done.fetch_add(piece_rows, Ordering::Relaxed),
                    samples.len(),
                )?;
                let mut places = fingerprints.iter_mut();
                let mut pixels = vec![0; shape.values() * element.bytes()];
                self.samples.visit(piece.iter().map(|&sample| sample as usize), |codec, sample| {
                    let fingerprint = if element == Element::F32 {
                        Fingerprint::of_numbers(shape, codec.to_f64(sample))
                    } else {
                        codec.convert(sample, element, &mut pixels);
                        Fingerprint::of(shape, &pixels)
                    };
                    places.next().into_iter().for_each(|place| *place = fingerprint);
                })
            },
        )?;
        Ok(fingerprints)
    }
}
