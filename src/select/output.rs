//! A selection as a file.

use std::io::{self, Write};

use npyz::WriterBuilder;

use super::Selection;
use crate::data::Labels;

impl Selection {
    /// Writes `index,label,score,rank,selected` for each sample, in source order.
    pub fn write_csv(&self, labels: &Labels, out: impl Write) -> io::Result<()> {
        let mut csv = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
        csv.write_record(["index", "label", "score", "rank", "selected"]).map_err(io_error)?;
        for (index, &class) in labels.classes().iter().enumerate() {
            // Eight places are as many as an f32 inner product can fill.
            let score = (self.scores[index] * 1e8).round() / 1e8;
            let rank = self.ranks.as_ref().map(|ranks| ranks[index]);
            csv.serialize((
                index,
                &labels.names()[class as usize],
                score,
                rank,
                u8::from(self.selected[index]),
            ))
            .map_err(io_error)?;
        }
        csv.flush()
    }

    /// Writes the kept indices as a NumPy array of int64, ascending.
    pub fn write_npy(&self, out: impl Write) -> io::Result<()> {
        let options = npyz::WriteOptions::new().default_dtype().shape(&[self.indices.len() as u64]);
        let mut npy = options.writer(io::BufWriter::with_capacity(1 << 16, out)).begin_nd()?;
        npy.extend(self.indices.iter().map(|&index| i64::from(index)))?;
        npy.finish()
    }
}

/// Keeps the kind of the error, by which callers know a closed pipe.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
