//! Stored rows, seen as upright images with their channels last.

use rayon::prelude::*;

use super::codec::Codec;
use super::rows::Rows;
use super::transpose::transpose;
use crate::{Element, Result, Shape};

/// The order in which a row holds a sample's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    ChannelsLast,
    #[cfg(feature = "formats")]
    ChannelsFirst,
    /// One channel, column by column, as EMNIST has it.
    #[cfg(feature = "formats")]
    Columns,
}

#[derive(Clone)]
pub(super) struct Samples {
    pub rows: Rows,
    pub shape: Shape,
    pub order: Order,
    /// The row of each sample, ascending, unless all rows are samples.
    pub picked: Option<Vec<u32>>,
}

impl Samples {
    pub fn new(rows: Rows, shape: Shape) -> Self {
        Self { rows, shape, order: Order::ChannelsLast, picked: None }
    }

    /// Fills `target` with the samples from `first` on, one every `stride` bytes. All cores take part.
    pub fn read(&self, first: usize, element: Element, target: &mut [u8], stride: usize) -> Result<()> {
        let is_verbatim = self.rows.is_array_of(Codec::of_element(element))
            && stride == self.shape.values() * element.bytes()
            && self.picked.is_none()
            && self.turned_rows().is_none();
        let piece_rows = self.rows.piece_rows();
        target.par_chunks_mut(piece_rows * stride).enumerate().try_for_each(|(piece, target)| {
            let start = first + piece * piece_rows;
            if is_verbatim {
                return self.rows.read_array(start * stride, target);
            }
            self.read_piece(start..start + target.len() / stride, element, target, stride)
        })
    }

    pub fn read_piece(
        &self,
        piece: impl Iterator<Item = usize>,
        element: Element,
        target: &mut [u8],
        stride: usize,
    ) -> Result<()> {
        let mut targets = target.chunks_exact_mut(stride);
        self.visit(piece, |codec, sample| {
            targets.next().into_iter().for_each(|target| codec.convert(sample, element, target));
        })
    }

    /// Shows `visit` each of the `wanted` samples, which ascend, in its source's type.
    pub fn visit(
        &self,
        wanted: impl Iterator<Item = usize>,
        mut visit: impl FnMut(Codec, &[u8]),
    ) -> Result<()> {
        let rows = self.rows_of(wanted);
        let Some(turned_rows) = self.turned_rows() else { return self.rows.visit(&rows, visit) };
        let mut upright = Vec::new();
        self.rows.visit(&rows, |codec, row| {
            upright.resize(row.len(), 0);
            transpose(row, turned_rows, codec.value_bytes, &mut upright);
            visit(codec, &upright);
        })
    }

    pub fn rows_of(&self, samples: impl Iterator<Item = usize>) -> Vec<u32> {
        samples.map(|sample| self.picked.as_ref().map_or(sample as u32, |rows| rows[sample])).collect()
    }

    /// If a stored sample is a matrix that has to be transposed, the number of its rows.
    fn turned_rows(&self) -> Option<usize> {
        match self.order {
            Order::ChannelsLast => None,
            #[cfg(feature = "formats")]
            Order::ChannelsFirst => Some(self.shape.channels).filter(|&channels| channels > 1),
            #[cfg(feature = "formats")]
            Order::Columns => Some(self.shape.width),
        }
    }
}
