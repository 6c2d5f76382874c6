//! What IDX and NumPy files share: a header, and then the values of one array.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::input::Stream;
use super::options::product;
use super::spool::FileStore;
use super::{GET_AGAIN, Reading};
use crate::data::codec::Codec;
use crate::data::dataset::check_size;
use crate::data::rows::{Block, Rows};
use crate::data::transpose::transpose;
use crate::{Error, MAX_VALUES, Result, Shape};

const BLOCK_BYTES: usize = 1 << 20;

pub(super) struct Header {
    /// Its own length.
    pub bytes: usize,
    pub codec: Codec,
    /// The first counts the samples.
    pub dims: Vec<usize>,
    /// Whether the first index varies fastest, as in Fortran.
    pub is_reversed: bool,
    /// Whether the last dimension is the characters of a string.
    pub is_text: bool,
    /// NumPy's name for the type.
    pub dtype: String,
}

pub(super) struct Array {
    pub path: PathBuf,
    /// Those of a row.
    pub dims: Vec<usize>,
    pub is_text: bool,
    pub dtype: String,
    pub rows: Rows,
}

impl Array {
    /// Reads what follows the header, in place if it can. Memory grows with the data that arrives,
    /// whatever the header claims.
    pub fn read(mut stream: Stream, header: Header, reading: &Reading) -> Result<Self> {
        let path = stream.path.clone();
        let Some((&len, dims)) = header.dims.split_first() else {
            return Err(Error::file(
                &path,
                "it holds a single number; name an array with a row for each sample",
            ));
        };
        let values = product(dims);
        let promise =
            Promise { path: &path, len, bytes: product(&[len, values, header.codec.value_bytes]) as u64 };
        if let Some(place) = &stream.place {
            promise.check(place.len.saturating_sub(header.bytes as u64))?;
        }
        let larger = if values > MAX_VALUES { "only image files may be larger, and " } else { "" };
        check_size(len, Shape::vector(values)).map_err(|limit| {
            Error::file(&path, format!("{limit}; {larger}if its header is wrong, {GET_AGAIN}"))
        })?;

        let is_reversed = header.is_reversed && values > 1;
        let (stored_len, stored_values) = if is_reversed { (values, len) } else { (len, values) };
        let blocks = match stream.place.take() {
            Some(place) => {
                let store = FileStore { offset: place.store.offset + header.bytes as u64, ..place.store };
                vec![Block { store: Arc::new(store), codec: header.codec, len: stored_len }]
            }
            None => unpack(&mut stream, header.codec, stored_values, &promise, reading)?,
        };
        let mut rows = Rows::new(stored_values, blocks);
        if is_reversed {
            rows = reorder(&rows, dims, reading)?;
        }
        Ok(Self { dims: dims.to_vec(), is_text: header.is_text, dtype: header.dtype, rows, path })
    }

    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.rows.len() * self.rows.values * self.rows.codec().value_bytes];
        self.rows.read_array(0, &mut bytes).map(|()| bytes)
    }

    pub fn into_samples(self) -> Result<super::Loaded> {
        if self.is_text || self.dims.is_empty() {
            let kind = if self.is_text { "text" } else { "one number" };
            return Err(Error::file(
                &self.path,
                format!("it holds {kind} for each sample, as labels do; name the images"),
            ));
        }
        Ok(super::Loaded::new(self.rows, self.dims, None))
    }
}

/// What a header says will follow.
struct Promise<'a> {
    path: &'a Path,
    len: usize,
    bytes: u64,
}

impl Promise<'_> {
    fn check(&self, held: u64) -> Result<()> {
        let claim = || format!("its header promises {} samples in {} bytes", self.len, self.bytes);
        let problem = match held.cmp(&self.bytes) {
            std::cmp::Ordering::Equal => return Ok(()),
            std::cmp::Ordering::Less => format!("it is cut short: {}, but it holds {held}", claim()),
            std::cmp::Ordering::Greater => format!("{}, but it holds more", claim()),
        };
        Err(Error::file(self.path, format!("{problem}; {GET_AGAIN}")))
    }
}

fn unpack(
    stream: &mut Stream,
    codec: Codec,
    values: usize,
    promise: &Promise,
    reading: &Reading,
) -> Result<Vec<Block>> {
    let block_bytes = BLOCK_BYTES.next_multiple_of(values * codec.value_bytes) as u64;
    let (mut blocks, mut held) = (Vec::new(), 0);
    while held < promise.bytes {
        reading.monitor.checkpoint("unpacking", held as usize, promise.bytes as usize)?;
        let wanted = block_bytes.min(promise.bytes - held) as usize;
        let bytes = stream.up_to(wanted)?;
        held += bytes.len() as u64;
        if bytes.len() < wanted {
            break;
        }
        blocks.push(reading.spool.block(bytes, codec, values)?);
    }
    // Reading on to the end lets the archive check its checksum.
    promise.check(held + stream.up_to(1)?.len() as u64).map(|()| blocks)
}

/// From a row for each value of a sample, with `dims` reversed, to a row for each sample.
fn reorder(stored: &Rows, dims: &[usize], reading: &Reading) -> Result<Rows> {
    const SHORTEST_READ: usize = 64;
    let (len, values, codec) = (stored.values, stored.len(), stored.codec());
    let size = codec.value_bytes;
    let mut stored_row = vec![0];
    for &dim in dims {
        let step = stored_row.len();
        stored_row =
            stored_row.iter().flat_map(|row| (0..dim).map(move |index| row + index * step)).collect();
    }
    let block_len =
        (BLOCK_BYTES / (values * size)).max(SHORTEST_READ.min(32 * BLOCK_BYTES / (values * size)));
    let block = |first: usize| {
        reading.monitor.checkpoint("reordering", first, len)?;
        let run = block_len.min(len - first) * size;
        let (mut tile, mut bytes) = (vec![0; values * run], vec![0; values * run]);
        for (row, target) in stored_row.iter().zip(tile.chunks_exact_mut(run)) {
            stored.read_array((row * len + first) * size, target)?;
        }
        transpose(&tile, values, size, &mut bytes);
        reading.spool.block(bytes, codec, values)
    };
    Ok(Rows::new(values, (0..len).into_par_iter().step_by(block_len).map(block).collect::<Result<_>>()?))
}
