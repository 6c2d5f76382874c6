//! A selection as a file.

use std::io::{self, Write};
use std::ops::Range;

use npyz::WriterBuilder;
use rayon::prelude::*;

use super::Selection;
use crate::data::Labels;

impl Selection {
    /// Writes `index,label,score,rank,selected` for each sample, in source order.
    pub fn write_csv(&self, labels: &Labels, mut out: impl Write) -> io::Result<()> {
        // Formatting takes longer than a GPU takes to select, so all cores share each batch.
        const BATCH_ROWS: usize = 1 << 17;
        const PIECE_ROWS: usize = 1 << 12;
        writeln!(out, "index,label,score,rank,selected")?;
        let samples = self.scores.len();
        for first in (0..samples).step_by(BATCH_ROWS) {
            let starts = (first..samples.min(first + BATCH_ROWS)).into_par_iter().step_by(PIECE_ROWS);
            let pieces = starts.map(|start| self.csv_rows(labels, start..samples.min(start + PIECE_ROWS)));
            pieces.collect::<io::Result<Vec<_>>>()?.iter().try_for_each(|piece| out.write_all(piece))?;
        }
        out.flush()
    }

    fn csv_rows(&self, labels: &Labels, rows: Range<usize>) -> io::Result<Vec<u8>> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        for index in rows {
            let label = &labels.names()[labels.classes()[index] as usize];
            // Eight places are as many as an f32 inner product can fill.
            let score = (self.scores[index] * 1e8).round() / 1e8;
            let rank = self.ranks.as_ref().map(|ranks| ranks[index]);
            csv.serialize((index, label, score, rank, u8::from(self.selected[index])))?;
        }
        csv.into_inner().map_err(csv::IntoInnerError::into_error)
    }

    /// Writes the kept indices as a NumPy array of int64, ascending.
    pub fn write_npy(&self, out: impl Write) -> io::Result<()> {
        let options = npyz::WriteOptions::new().default_dtype().shape(&[self.indices.len() as u64]);
        let mut npy = options.writer(io::BufWriter::with_capacity(1 << 16, out)).begin_nd()?;
        npy.extend(self.indices.iter().map(|&index| i64::from(index)))?;
        npy.finish()
    }
}
