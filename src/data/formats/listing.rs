//! Files that list a data set's samples: a table of results, indices for NumPy, or paths.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use npyz::WriterBuilder;
use rayon::prelude::*;

use super::csv::{as_text, path_as_text};
use crate::data::Roster;

/// The cells of a table's row that follow its index and its label.
pub(crate) struct Cells(csv::Writer<Vec<u8>>);

impl Cells {
    pub fn whole(&mut self, number: Option<u32>) -> csv::Result<()> {
        let mut digits = itoa::Buffer::new();
        self.0.write_field(number.map_or("", |number| digits.format(number)))
    }

    pub fn text(&mut self, text: &str) -> csv::Result<()> {
        self.0.write_field(&*as_text(text))
    }

    /// To eight places, which are as many as an f32 can fill.
    pub fn decimal(&mut self, number: Option<f64>) -> csv::Result<()> {
        let mut digits = zmij::Buffer::new();
        self.0.write_field(number.map_or("", |number| digits.format((number * 1e8).round() / 1e8)))
    }
}

impl Roster {
    /// Writes `index,label`, the `columns`, and `path` for image files. `cells` fills the columns of a sample.
    pub(crate) fn write_table(
        &self,
        columns: &str,
        mut out: impl Write,
        cells: impl Fn(usize, &mut Cells) -> csv::Result<()> + Sync,
    ) -> io::Result<()> {
        // Formatting takes longer than a GPU takes to measure, so all cores share each batch.
        const BATCH_ROWS: usize = 1 << 17;
        const PIECE_ROWS: usize = 1 << 12;
        let located = &self.origin.located;
        writeln!(out, "index,label,{columns}{}", if located.has_paths() { ",path" } else { "" })?;
        let labels: Vec<Cow<str>> = self.labels.names().iter().map(|name| as_text(name)).collect();
        let rows = |samples: Range<usize>| {
            let mut row = Cells(csv::Writer::from_writer(Vec::new()));
            for sample in samples {
                let index = self.index_of(sample);
                row.whole(Some(index))?;
                row.0.write_field(&*labels[self.labels.classes()[sample] as usize])?;
                cells(sample, &mut row)?;
                row.0.write_record(located.path_of(index).map(path_as_text))?;
            }
            row.0.into_inner().map_err(csv::IntoInnerError::into_error)
        };
        for first in (0..self.len()).step_by(BATCH_ROWS) {
            let starts = (first..self.len().min(first + BATCH_ROWS)).into_par_iter().step_by(PIECE_ROWS);
            let pieces = starts.map(|start| rows(start..self.len().min(start + PIECE_ROWS)));
            pieces.collect::<io::Result<Vec<_>>>()?.iter().try_for_each(|piece| out.write_all(piece))?;
        }
        out.flush()
    }

    /// Writes the path of the image file at each of the source's `indices` on a line.
    pub fn write_paths(&self, indices: &[u32], out: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::with_capacity(1 << 16, out);
        for &index in indices {
            let path = self.origin.located.path_of(index).map(path_as_text);
            let line = path.filter(|path| !path.contains(&b'\n') && !path.contains(&b'\r'));
            let line = line
                .ok_or_else(|| io::Error::other(format!("sample {index} has no path that fits on a line")))?;
            out.write_all(&line)?;
            out.write_all(b"\n")?;
        }
        out.flush()
    }
}

/// Writes indices as a NumPy array of int64.
pub fn write_indices(indices: &[u32], out: impl Write) -> io::Result<()> {
    write_npy(&[indices.len()], indices.iter().map(|&index| i64::from(index)), out)
}

pub(crate) fn write_npy<T: npyz::AutoSerialize>(
    sizes: &[usize],
    values: impl Iterator<Item = T>,
    out: impl Write,
) -> io::Result<()> {
    let sizes = Vec::from_iter(sizes.iter().map(|&size| size as u64));
    let options = npyz::WriteOptions::new().default_dtype().shape(&sizes);
    let mut npy = options.writer(io::BufWriter::with_capacity(1 << 16, out)).begin_nd()?;
    npy.extend(values)?;
    npy.finish()
}
