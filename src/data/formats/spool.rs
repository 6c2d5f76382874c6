//! Keeps what has been decoded: in memory at first, and then in a temporary file.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use bytes::BytesMut;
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
    /// What is left of the memory.
    memory: Mutex<Option<BytesMut>>,
    /// The end of the temporary file, which has no name and so cannot be left behind.
    end: Mutex<Option<FileStore>>,
}

impl Spool {
    pub fn keep(&self, bytes: &[u8]) -> Result<Arc<dyn Store>> {
        if let Some(mut memory) = self.allot(bytes.len()) {
            memory.extend_from_slice(bytes);
            return Ok(Arc::new(memory));
        }
        let store = self.reserve(bytes.len()).map_err(no_room)?;
        store
            .file
            .try_clone()
            .and_then(|mut file| file.write_all_at(store.offset, bytes))
            .map_err(no_room)?;
        Ok(Arc::new(store))
    }

    /// Keeps whole rows of `values` values.
    pub fn block(&self, bytes: &[u8], codec: Codec, values: usize) -> Result<Block> {
        Ok(Block { len: bytes.len() / (values * codec.value_bytes), store: self.keep(bytes)?, codec })
    }

    fn allot(&self, len: usize) -> Option<BytesMut> {
        let mut left = self.memory.lock().expect("nothing panics under this lock");
        let left = left.get_or_insert_with(untouched_memory);
        let rest = (len <= left.capacity()).then(|| left.split_off(len))?;
        Some(std::mem::replace(left, rest))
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

/// It costs nothing until it is written to.
fn untouched_memory() -> BytesMut {
    let memory = BytesMut::with_capacity(MEMORY_BYTES);
    // Faults on small pages would take a tenth of the time of decoding small images.
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = memory.as_ptr().map_addr(|address| address.next_multiple_of(HUGE_PAGE));
        // SAFETY: the range lies within the allocation, and the advice changes none of its bytes.
        unsafe { libc::madvise(start.cast_mut().cast(), MEMORY_BYTES - HUGE_PAGE, libc::MADV_HUGEPAGE) };
    }
    memory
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
