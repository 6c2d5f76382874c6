//! What every writer has at hand.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use flate2::write::GzEncoder;
use rayon::prelude::*;

use crate::data::codec::Codec;
use crate::data::formats::input::has_gzip_name;
use crate::data::samples::Order;
use crate::data::{Dataset, Labels};
use crate::{Error, Monitor, Result, Shape};

/// A writer's errors are `io::Error`s. One of this crate's may travel inside, and comes out as it went in.
pub struct Job<'a> {
    pub dataset: &'a Dataset,
    /// Those to write, ascending.
    pub samples: &'a [u32],
    /// The export's path as the user wrote it.
    pub named: &'a Path,
    pub monitor: &'a dyn Monitor,
}

/// The form in which an array is written.
pub struct Values {
    pub codec: Codec,
    pub dims: Vec<usize>,
    pub order: Order,
}

impl Values {
    pub fn as_stored(dataset: &Dataset) -> Self {
        Self {
            dims: dataset.origin().dims.clone(),
            order: dataset.unscaled().order,
            ..Self::upright(dataset)
        }
    }

    pub fn upright(dataset: &Dataset) -> Self {
        let samples = dataset.unscaled();
        let dims = match samples.shape {
            Shape { height: 1, width, channels: 1 } => vec![width],
            Shape { height, width, channels: 1 } => vec![height, width],
            Shape { height, width, channels } => vec![height, width, channels],
        };
        Self { codec: samples.rows.codec(), dims, order: Order::ChannelsLast }
    }
}

impl Job<'_> {
    pub fn labels(&self) -> Option<&Labels> {
        Some(self.dataset.labels()).filter(|labels| !labels.is_none())
    }

    pub fn failed(&self) -> impl Fn(io::Error) -> Error {
        |error| {
            error
                .downcast()
                .unwrap_or_else(Error::io(self.named, "make room on its disk, or export to another place"))
        }
    }

    pub fn create(&self, path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        File::create_new(path).and_then(|mut file| write(&mut file)).map_err(self.failed())
    }

    /// Gzips what `write` writes, if the path ends in `.gz`.
    pub fn create_as_named(
        &self,
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.create(path, |file| {
            if !has_gzip_name(path) {
                return write(file);
            }
            let mut gzip = GzEncoder::new(file, flate2::Compression::new(3));
            write(&mut gzip)?;
            gzip.finish().map(drop)
        })
    }

    /// Makes something of each `piece_len` samples on all cores, and hands the results to `take` in order.
    pub fn in_order<T: Send>(
        &self,
        piece_len: usize,
        make: impl Fn(&[u32]) -> Result<T> + Sync,
        mut take: impl FnMut(T) -> io::Result<()>,
    ) -> io::Result<()> {
        let batch_len = 8 * rayon::current_num_threads() * piece_len;
        for (batch, samples) in self.samples.chunks(batch_len).enumerate() {
            self.checkpoint(batch * batch_len)?;
            let made: Result<Vec<_>> = samples.par_chunks(piece_len).map(&make).collect();
            made.map_err(io::Error::other)?.into_iter().try_for_each(&mut take)?;
        }
        Ok(())
    }

    /// On all cores, in any order.
    pub fn each(&self, write: impl Fn(u32) -> io::Result<()> + Sync) -> io::Result<()> {
        let done = AtomicUsize::new(0);
        self.samples.par_iter().try_for_each(|&sample| {
            self.checkpoint(done.fetch_add(1, Ordering::Relaxed)).and_then(|()| write(sample))
        })
    }

    pub fn checkpoint(&self, done: usize) -> io::Result<()> {
        self.monitor.checkpoint("exporting", done, self.samples.len()).map_err(io::Error::other)
    }

    pub fn values_of(&self, piece: &[u32], values: &Values) -> Result<Vec<u8>> {
        let (samples, piece) = (self.dataset.unscaled(), piece.iter().map(|&sample| sample as usize));
        let mut bytes = Vec::with_capacity(piece.len() * samples.shape.values() * values.codec.value_bytes);
        let push = |codec: Codec, row: &[u8]| codec.recode(row, values.codec, &mut bytes);
        if values.order == samples.order {
            samples.rows.visit(&samples.rows_of(piece), push)
        } else {
            samples.visit(piece, push)
        }?;
        Ok(bytes)
    }

    pub fn write_values(&self, values: &Values, out: &mut dyn Write) -> io::Result<()> {
        let piece_len = self.dataset.unscaled().rows.piece_rows();
        self.in_order(piece_len, |piece| self.values_of(piece, values), |bytes| out.write_all(&bytes))
    }
}
