//! A file to read, as often as need be, whether or not it is gzipped or a pipe.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;
use tempfile::{NamedTempFile, TempPath};

use super::GET_AGAIN;
use super::spool::{FileStore, no_room};
use crate::{Error, Monitor, Result};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// Readers of large pieces bypass the buffer.
const BUFFER_BYTES: usize = 1 << 16;
pub(super) const CHECK_PATH: &str = "check the path and its permissions";

#[derive(Clone)]
pub(super) struct Input {
    path: PathBuf,
    /// What came through a pipe.
    copy: Option<Arc<TempPath>>,
}

impl Input {
    pub fn new(path: &Path, monitor: &dyn Monitor) -> Result<Self> {
        let failed = Error::io(path, CHECK_PATH);
        let metadata = fs::metadata(path).map_err(&failed)?;
        if metadata.is_file() {
            return Ok(Self::of_file(path));
        }
        if metadata.is_dir() {
            return Err(Error::file(path, "it is a folder; name a file"));
        }
        let mut pipe = BufReader::with_capacity(BUFFER_BYTES, File::open(path).map_err(&failed)?);
        if io::Seek::stream_position(&mut pipe).is_ok() {
            return Err(Error::file(path, "it is a device; name a file or a folder"));
        }
        let mut copy = NamedTempFile::new().map_err(no_room)?;
        while let piece @ [_, ..] = pipe.fill_buf().map_err(&failed)? {
            monitor.checkpoint("receiving", 0, 1)?;
            let len = piece.len();
            copy.write_all(piece).map_err(no_room)?;
            pipe.consume(len);
        }
        Ok(Self { path: path.to_owned(), copy: Some(Arc::new(copy.into_temp_path())) })
    }

    pub fn of_file(path: &Path) -> Self {
        Self { path: path.to_owned(), copy: None }
    }

    /// As the user knows it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where its bytes are.
    pub fn contents(&self) -> &Path {
        self.copy.as_ref().map_or(&self.path, |copy| copy)
    }

    pub fn file(&self) -> Result<File> {
        File::open(self.contents()).map_err(Error::io(&self.path, CHECK_PATH))
    }

    pub fn len(&self) -> Result<u64> {
        Ok(fs::metadata(self.contents()).map_err(Error::io(&self.path, CHECK_PATH))?.len())
    }

    /// Its bytes from the start, unpacked if they are gzipped.
    pub fn stream(&self) -> Result<Stream<'static>> {
        let (reader, is_packed) = self.unpacked(self.file()?)?;
        let place = if is_packed { None } else { Some(self.place(0, self.len()?)?) };
        Ok(Stream { path: self.path.clone(), reader, place })
    }

    /// The same from a handle that the caller may watch, and whether they were gzipped.
    pub fn unpacked(&self, file: File) -> Result<(Box<dyn Read + Send>, bool)> {
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, file);
        let is_packed = reader.fill_buf().map_err(read_error(&self.path))?.starts_with(&GZIP_MAGIC);
        Ok((if is_packed { Box::new(MultiGzDecoder::new(reader)) } else { Box::new(reader) }, is_packed))
    }

    /// Some of its bytes, to be read in place.
    pub fn place(&self, offset: u64, len: u64) -> Result<Place> {
        Ok(Place {
            store: FileStore { file: Arc::new(self.file()?), offset, path: self.path.as_path().into() },
            len,
        })
    }
}

/// Bytes to read in order.
pub(super) struct Stream<'a> {
    pub path: PathBuf,
    pub reader: Box<dyn Read + 'a>,
    /// Where the same bytes lie unpacked, if they do.
    pub place: Option<Place>,
}

pub(super) struct Place {
    pub store: FileStore,
    pub len: u64,
}

impl<'a> Stream<'a> {
    pub fn new(reader: impl Read + 'a, path: &Path) -> Self {
        Self { path: path.to_owned(), reader: Box::new(reader), place: None }
    }

    /// The next `len` bytes, or those that are left.
    pub fn up_to(&mut self, len: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(len.min(1 << 25));
        self.reader.by_ref().take(len as u64).read_to_end(&mut bytes).map_err(read_error(&self.path))?;
        Ok(bytes)
    }

    pub fn exactly(&mut self, len: usize) -> Result<Vec<u8>> {
        let bytes = self.up_to(len)?;
        if bytes.len() < len {
            Err(read_error(&self.path)(ErrorKind::UnexpectedEof.into()))
        } else {
            Ok(bytes)
        }
    }
}

pub(super) fn read_error(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| match error.kind() {
        ErrorKind::UnexpectedEof => Error::file(path, format!("it is cut short; {GET_AGAIN}")),
        _ if error.raw_os_error().is_none() => damaged(path, error),
        _ => Error::io(path, "check that the file can be read")(error),
    }
}

pub(super) fn damaged(path: &Path, cause: impl ToString) -> Error {
    let cause = cause.to_string();
    Error::file(path, format!("it is damaged ({}); {GET_AGAIN}", cause.lines().next().unwrap_or_default()))
}

/// Whether a name says gzip. Reading goes by the content.
pub(super) fn has_gzip_name(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz"))
}
