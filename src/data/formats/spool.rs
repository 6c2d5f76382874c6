//! Keeps what has been decoded: in memory at first, and then in a temporary file.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use positioned_io::{ReadAt, WriteAt};

use crate::data::codec::Codec;
use crate::data::rows::Block;
use crate::data::store::Store;
use crate::{Element, Error, Result};

const MEMORY_BYTES: usize = 256 << 20;

/// The bytes of a file from `offset` on.
#[derive(Clone)]
pub(super) struct FileStore {
    pub file: Arc<File>,
    pub offset: u64,
    /// The name for errors.
    pub path: Arc<Path>,
}

impl Store for FileStore {
    fn read(&self, start: usize, target: &mut [u8]) -> Result<()> {
        self.file
            .read_exact_at(self.offset + start as u64, target)
            .map_err(Error::io(&self.path, "check that the file is readable and does not change"))
    }
}

/// Any thread may add to it, in any order.
#[derive(Default)]
pub(super) struct Spool {
    offered_bytes: AtomicUsize,
    /// The end of the temporary file, which has no name and so cannot be left behind.
    end: Mutex<Option<FileStore>>,
}

impl Spool {
    pub fn keep(&self, mut bytes: Vec<u8>) -> Result<Arc<dyn Store>> {
        if self.offered_bytes.fetch_add(bytes.len(), Ordering::Relaxed) + bytes.len() <= MEMORY_BYTES {
            bytes.shrink_to_fit();
            return Ok(Arc::new(bytes));
        }
        let store = self.reserve(bytes.len()).map_err(no_room)?;
        store
            .file
            .try_clone()
            .and_then(|mut file| file.write_all_at(store.offset, &bytes))
            .map_err(no_room)?;
        Ok(Arc::new(store))
    }

    /// Keeps whole rows of `values` values.
    pub fn block(&self, bytes: Vec<u8>, codec: Codec, values: usize) -> Result<Block> {
        Ok(Block { len: bytes.len() / (values * codec.value_bytes), store: self.keep(bytes)?, codec })
    }

    fn reserve(&self, len: usize) -> io::Result<FileStore> {
        let mut end = self.end.lock().expect("nothing panics under this lock");
        let store = match end.take() {
            Some(store) => store,
            None => FileStore {
                file: Arc::new(tempfile::tempfile()?),
                offset: 0,
                path: std::env::temp_dir().into(),
            },
        };
        *end = Some(FileStore { offset: store.offset + len as u64, ..store.clone() });
        Ok(store)
    }
}

/// Pixels in the narrowest type that holds them, and other values as they are.
pub(super) fn narrow(codec: Codec, bytes: &[u8]) -> (Codec, Cow<'_, [u8]>) {
    match (codec.value_bytes > 1).then(|| codec.survey(bytes).storage().0) {
        Some(element @ (Element::U8 | Element::U16)) if element.bytes() < codec.value_bytes => {
            let mut narrow = vec![0; bytes.len() / codec.value_bytes * element.bytes()];
            codec.convert(bytes, element, &mut narrow);
            (Codec::of_element(element), narrow.into())
        }
        _ => (codec, bytes.into()),
    }
}

pub(super) fn no_room(error: io::Error) -> Error {
    Error::io(&std::env::temp_dir(), "make room for the decoded data there, or set TMPDIR")(error)
}
