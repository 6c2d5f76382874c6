//! Reads many files. For small images, the calls to the system take as long as the decoding.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// No image within the limit on pixels needs more.
const LARGEST_FILE: u64 = 2 << 30;
/// Up to this size, reading on to the end costs less than asking for the size.
const SMALL_FILE: usize = 1 << 14;
const BURST_BYTES: usize = 1 << 17;

/// In bursts, since threads that open files all the time fight over the process's table of them.
pub fn read_all<'a>(
    mut paths: impl Iterator<Item = &'a Path>,
) -> impl Iterator<Item = Result<Vec<u8>, String>> {
    let (mut opener, mut start) = (Opener::default(), Vec::with_capacity(SMALL_FILE));
    let burst = move || {
        let (mut burst, mut bytes) = (Vec::new(), 0);
        while bytes < BURST_BYTES
            && let Some(path) = paths.next()
        {
            let contents = opener.open(path).and_then(|file| read(&file, &mut start));
            bytes += contents.as_ref().map_or(0, Vec::len);
            burst.push(contents.map_err(|error| error.to_string()));
        }
        Some(burst).filter(|burst| !burst.is_empty())
    };
    std::iter::from_fn(burst).flatten()
}

fn read(file: &File, start: &mut Vec<u8>) -> io::Result<Vec<u8>> {
    start.clear();
    if file.take(SMALL_FILE as u64).read_to_end(start)? < SMALL_FILE {
        return Ok(start.clone());
    }
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.len() > LARGEST_FILE {
        return Err(io::Error::other("it is no regular file of up to 2 GiB"));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    bytes.extend_from_slice(start);
    file.take(LARGEST_FILE).read_to_end(&mut bytes).map(|_| bytes)
}

/// Keeps the last file's folder open, so that the system need not walk each whole path.
#[derive(Default)]
struct Opener {
    #[cfg(unix)]
    folder: Option<(std::ffi::OsString, std::os::fd::OwnedFd)>,
}

impl Opener {
    #[cfg(unix)]
    fn open(&mut self, path: &Path) -> io::Result<File> {
        use rustix::fs::{CWD, Mode, OFlags, openat};
        // Opening a named pipe would wait for a writer.
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK;
        let (parent, name) = path.parent().zip(path.file_name()).unwrap_or((Path::new(""), path.as_os_str()));
        if self.folder.as_ref().is_none_or(|(open, _)| open != parent.as_os_str()) {
            self.folder =
                openat(CWD, parent, flags, Mode::empty()).ok().map(|folder| (parent.into(), folder));
        }
        let file = match &self.folder {
            Some((_, folder)) => openat(folder, name, flags, Mode::empty()),
            None => openat(CWD, path, flags, Mode::empty()),
        };
        Ok(file?.into())
    }

    #[cfg(not(unix))]
    fn open(&mut self, path: &Path) -> io::Result<File> {
        File::open(path)
    }
}
