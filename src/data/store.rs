//! Where a data set's bytes are kept: in memory, or in a file.

use std::borrow::Cow;

use crate::Result;

pub(super) trait Store: Send + Sync {
    /// Fills `target` with the bytes from `start` on.
    fn read(&self, start: usize, target: &mut [u8]) -> Result<()>;

    fn bytes(&self, start: usize, len: usize) -> Result<Cow<'_, [u8]>> {
        let mut bytes = vec![0; len];
        self.read(start, &mut bytes).map(|()| bytes.into())
    }
}

impl Store for Vec<u8> {
    fn read(&self, start: usize, target: &mut [u8]) -> Result<()> {
        target.copy_from_slice(&self[start..][..target.len()]);
        Ok(())
    }

    fn bytes(&self, start: usize, len: usize) -> Result<Cow<'_, [u8]>> {
        Ok(self[start..][..len].into())
    }
}
