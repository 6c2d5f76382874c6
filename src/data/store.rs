//! Where a data set's bytes are kept: in memory, or in a file that is read in place.

use std::borrow::Cow;
use std::ops::{Deref, Range};

use crate::Result;

pub(super) enum Store {
    Memory(Vec<u8>),
    #[cfg(feature = "formats")]
    File {
        file: std::fs::File,
        offset: u64,
        path: std::path::PathBuf,
    },
}

/// A range of a store. Memory that it maps is given back when it drops.
pub(crate) enum Bytes<'a> {
    Memory(Cow<'a, [u8]>),
    #[cfg(feature = "formats")]
    Mapped(memmap2::Mmap),
}

impl Store {
    pub fn read(&self, range: Range<usize>) -> Result<Bytes<'_>> {
        match self {
            Self::Memory(bytes) => Ok(Bytes::Memory(bytes[range].into())),
            #[cfg(feature = "formats")]
            Self::File { file, offset, path } => {
                let failed = crate::Error::io(path, "check that the file can be read");
                if file.metadata().map_err(&failed)?.len() < offset + range.end as u64 {
                    return Err(crate::Error::file(path, "it shrank while it was being read; run again"));
                }
                let mut options = memmap2::MmapOptions::new();
                options.offset(offset + range.start as u64).len(range.len()).populate();
                // SAFETY: the mapping is read-only and lasts for one window. As in any program that maps
                // its input, another process must not change the file meanwhile.
                unsafe { options.map(file) }.map(Bytes::Mapped).map_err(failed)
            }
        }
    }
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Memory(bytes) => bytes,
            #[cfg(feature = "formats")]
            Self::Mapped(map) => map,
        }
    }
}
