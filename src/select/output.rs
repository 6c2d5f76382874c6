//! A selection as a file.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use npyz::WriterBuilder;
use rayon::prelude::*;

use super::Selection;
use crate::data::{Dataset, as_text, path_as_text};

impl Selection {
    /// Writes `index,label,score,rank,selected` for each sample, in source order, and `path` for image files.
    pub fn write_csv(&self, dataset: &Dataset, mut out: impl Write) -> io::Result<()> {
        // Formatting takes longer than a GPU takes to select, so all cores share each batch.
        const BATCH_ROWS: usize = 1 << 17;
        const PIECE_ROWS: usize = 1 << 12;
        let path = if dataset.origin().located.has_paths() { ",path" } else { "" };
        writeln!(out, "index,label,score,rank,selected{path}")?;
        let labels = Vec::from_iter(dataset.labels().names().iter().map(|name| as_text(name)));
        let samples = self.scores.len();
        for first in (0..samples).step_by(BATCH_ROWS) {
            let starts = (first..samples.min(first + BATCH_ROWS)).into_par_iter().step_by(PIECE_ROWS);
            let pieces =
                starts.map(|start| self.csv_rows(dataset, &labels, start..samples.min(start + PIECE_ROWS)));
            pieces.collect::<io::Result<Vec<_>>>()?.iter().try_for_each(|piece| out.write_all(piece))?;
        }
        out.flush()
    }

    fn csv_rows(&self, dataset: &Dataset, labels: &[Cow<str>], samples: Range<usize>) -> io::Result<Vec<u8>> {
        let (mut csv, mut digits) = (csv::Writer::from_writer(Vec::new()), itoa::Buffer::new());
        for sample in samples {
            let index = dataset.index_of(sample);
            // Eight places are as many as an f32 inner product can fill.
            let score = (self.scores[sample] * 1e8).round() / 1e8;
            csv.write_field(digits.format(index))?;
            csv.write_field(&*labels[dataset.labels().classes()[sample] as usize])?;
            csv.write_field(zmij::Buffer::new().format(score))?;
            csv.write_field(self.ranks.as_ref().map_or("", |ranks| digits.format(ranks[sample])))?;
            csv.write_field(if self.selected[sample] { "1" } else { "0" })?;
            csv.write_record(dataset.origin().located.path_of(index).map(path_as_text))?;
        }
        csv.into_inner().map_err(csv::IntoInnerError::into_error)
    }

    /// Writes the path of each kept image file on a line.
    pub fn write_paths(&self, dataset: &Dataset, out: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::with_capacity(1 << 16, out);
        for &index in &self.indices {
            let path = dataset.origin().located.path_of(index).map(path_as_text);
            let line = path.filter(|path| !path.contains(&b'\n') && !path.contains(&b'\r'));
            let line = line
                .ok_or_else(|| io::Error::other(format!("sample {index} has no path that fits on a line")))?;
            out.write_all(&line)?;
            out.write_all(b"\n")?;
        }
        out.flush()
    }

    /// Writes the kept indices as a NumPy array of int64, ascending.
    pub fn write_npy(&self, out: impl Write) -> io::Result<()> {
        let options = npyz::WriteOptions::new().default_dtype().shape(&[self.indices.len() as u64]);
        let mut npy = options.writer(io::BufWriter::with_capacity(1 << 16, out)).begin_nd()?;
        npy.extend(self.indices.iter().map(|&index| i64::from(index)))?;
        npy.finish()
    }
}
