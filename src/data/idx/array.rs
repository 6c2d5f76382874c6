//! One IDX file: two zero bytes, a type, a number of dimensions, their sizes and the values, all big-endian.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use tempfile::SpooledData;

use crate::data::codec::Codec;
use crate::data::dataset::check_size;
use crate::data::store::{FileStore, Store};
use crate::{Error, Monitor, Result, Shape};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// Unpacked data beyond this goes to a temporary file.
const MEMORY_BYTES: usize = 256 << 20;
const BUFFER_BYTES: usize = 1 << 18;
const GET_AGAIN: &str = "download or write it again";

pub(super) struct Array {
    pub path: PathBuf,
    pub header: Header,
    pub store: Box<dyn Store>,
}

pub(super) struct Header {
    pub codec: Codec,
    pub dimensions: usize,
    pub samples: usize,
    pub shape: Shape,
}

impl Array {
    pub fn open(path: &Path, monitor: &dyn Monitor) -> Result<Self> {
        let failed = Error::io(path, "check the path and its permissions");
        let file = File::open(path).map_err(&failed)?;
        let metadata = file.metadata().map_err(&failed)?;
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, file);
        if reader.fill_buf().map_err(&failed)?.starts_with(&GZIP_MAGIC) || !metadata.is_file() {
            return Self::from_stream(reader, path, monitor);
        }
        let header = Header::read(&mut reader, path)?;
        let offset = 4 + 4 * header.dimensions as u64;
        header.check_body(metadata.len().saturating_sub(offset), path)?;
        header.check_limits(path)?;
        let store = Box::new(FileStore { file: reader.into_inner(), offset, path: path.to_owned() });
        Ok(Self { path: path.to_owned(), header, store })
    }

    /// Reads what cannot be read in place. Memory grows with the data that arrives, whatever the header claims.
    pub fn from_stream(mut reader: impl BufRead, path: &Path, monitor: &dyn Monitor) -> Result<Self> {
        let failed = |error| read_error(error, path);
        let mut reader: Box<dyn BufRead> = if reader.fill_buf().map_err(failed)?.starts_with(&GZIP_MAGIC) {
            Box::new(BufReader::with_capacity(BUFFER_BYTES, MultiGzDecoder::new(reader)))
        } else {
            Box::new(reader)
        };
        let header = Header::read(&mut reader, path)?;
        header.check_limits(path)?;

        let temp_folder = std::env::temp_dir();
        let no_room = Error::io(&temp_folder, "make room for the unpacked data there, or set TMPDIR");
        let (mut spool, mut bytes) = (tempfile::spooled_tempfile(MEMORY_BYTES), 0);
        // Reading on to the end lets gzip check its checksum.
        while bytes <= header.body_bytes() {
            monitor.checkpoint("unpacking", bytes as usize, header.body_bytes() as usize)?;
            let piece = reader.fill_buf().map_err(failed)?;
            if piece.is_empty() {
                break;
            }
            spool.write_all(piece).map_err(&no_room)?;
            let len = piece.len();
            reader.consume(len);
            bytes += len as u64;
        }
        header.check_body(bytes, path)?;
        let store: Box<dyn Store> = match spool.into_inner() {
            SpooledData::InMemory(cursor) => Box::new(cursor.into_inner()),
            SpooledData::OnDisk(file) => Box::new(FileStore { file, offset: 0, path: path.to_owned() }),
        };
        Ok(Self { path: path.to_owned(), header, store })
    }
}

impl Header {
    fn read(reader: &mut impl BufRead, path: &Path) -> Result<Self> {
        const SWAPPED: bool = cfg!(target_endian = "little");
        let start = reader.fill_buf().map_err(|error| read_error(error, path))?;
        if let Some(problem) = not_idx(start) {
            return Err(Error::file(path, problem));
        }
        let mut word = || {
            let mut bytes = [0; 4];
            reader.read_exact(&mut bytes).map(|()| bytes).map_err(|error| read_error(error, path))
        };
        let [_, _, type_code, dimensions] = word()?;
        let codec = match type_code {
            0x08 => Codec::of::<u8, SWAPPED>(),
            0x09 => Codec::of::<i8, SWAPPED>(),
            0x0b => Codec::of::<i16, SWAPPED>(),
            0x0c => Codec::of::<i32, SWAPPED>(),
            0x0d => Codec::of::<f32, SWAPPED>(),
            0x0e => Codec::of::<f64, SWAPPED>(),
            _ => return Err(Error::file(path, format!("its header names no IDX type; {GET_AGAIN}"))),
        };
        let sizes =
            (0..dimensions).map(|_| Ok(u32::from_be_bytes(word()?) as usize)).collect::<Result<Vec<_>>>()?;
        let (samples, shape) = match sizes[..] {
            [samples] => (samples, Shape::vector(1)),
            [samples, values] => (samples, Shape::vector(values)),
            [samples, height, width] => (samples, Shape { height, width, channels: 1 }),
            [samples, height, width, channels] => (samples, Shape { height, width, channels }),
            _ => {
                let problem = format!("it has {dimensions} dimensions; write N×D, N×H×W or N×H×W×C");
                return Err(Error::file(path, problem));
            }
        };
        Ok(Self { codec, dimensions: sizes.len(), samples, shape })
    }

    fn body_bytes(&self) -> u64 {
        [self.samples, self.shape.values(), self.codec.value_bytes]
            .map(|n| n as u64)
            .into_iter()
            .fold(1, u64::saturating_mul)
    }

    fn check_limits(&self, path: &Path) -> Result<()> {
        check_size(self.samples, self.shape)
            .map_err(|limit| Error::file(path, format!("{limit}; if its header is wrong, {GET_AGAIN}")))
    }

    fn check_body(&self, bytes: u64, path: &Path) -> Result<()> {
        let claim = || format!("its header promises {} samples in {} bytes", self.samples, self.body_bytes());
        let problem = match bytes.cmp(&self.body_bytes()) {
            std::cmp::Ordering::Equal => return Ok(()),
            std::cmp::Ordering::Less => format!("it is cut short: {}, but it holds {bytes}", claim()),
            std::cmp::Ordering::Greater => format!("{}, but it holds more", claim()),
        };
        Err(Error::file(path, format!("{problem}; {GET_AGAIN}")))
    }
}

/// What is wrong, if a file that starts like this is no IDX file.
fn not_idx(start: &[u8]) -> Option<String> {
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    Some(match start {
        [0] | [0, 0, ..] => return None,
        [] => format!("it is empty; {GET_AGAIN}"),
        _ if text.starts_with(b"<") => {
            "it is an HTML page, not data; download the file itself from its direct link".into()
        }
        _ if text.starts_with(b"version https://git-lfs") => {
            "it is a Git LFS pointer, not data; run `git lfs pull`".into()
        }
        _ => "it is not an IDX file; name one such as train-images-idx3-ubyte, gzipped or not".into(),
    })
}

fn read_error(error: io::Error, path: &Path) -> Error {
    match error.kind() {
        ErrorKind::UnexpectedEof => Error::file(path, format!("it is cut short; {GET_AGAIN}")),
        ErrorKind::InvalidInput | ErrorKind::InvalidData => {
            Error::file(path, format!("it is damaged ({error}); {GET_AGAIN}"))
        }
        _ => Error::io(path, "check that the file can be read")(error),
    }
}
