//! Where a data set's bytes are kept: in memory, or in a file that is read in place.

use crate::Result;

pub(super) trait Store: Send + Sync {
    /// Fills `target` with the bytes from `start` on.
    fn read(&self, start: usize, target: &mut [u8]) -> Result<()>;

    fn to_vec(&self, start: usize, len: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        self.read(start, &mut bytes).map(|()| bytes)
    }
}

impl Store for Vec<u8> {
    fn read(&self, start: usize, target: &mut [u8]) -> Result<()> {
        target.copy_from_slice(&self[start..][..target.len()]);
        Ok(())
    }
}

/// The bytes of a file from `offset` on.
#[cfg(feature = "formats")]
pub(super) struct FileStore {
    pub file: std::fs::File,
    pub offset: u64,
    /// The name for errors.
    pub path: std::path::PathBuf,
}

#[cfg(feature = "formats")]
impl Store for FileStore {
    fn read(&self, start: usize, target: &mut [u8]) -> Result<()> {
        positioned_io::ReadAt::read_exact_at(&self.file, self.offset + start as u64, target)
            .map_err(crate::Error::io(&self.path, "check that the file is readable and does not change"))
    }
}
