//! Tells a file's format from its first bytes, whatever its name says.

use super::find::Name;
use super::input::Input;
use super::{GET_AGAIN, cifar, images};
use crate::{Error, Result};

/// In the order in which a folder's files are preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Format {
    Idx,
    Cifar,
    Npy,
    Npz,
    #[cfg(feature = "parquet")]
    Parquet,
    /// CIFAR's batches in their archive.
    Tar,
    Csv,
    Image,
}

pub(super) const PICKLE: &str = "it is a Python pickle, which can run code and so is never opened; for CIFAR take \
                                 the binary version, and for other data save plain arrays with numpy.savez";
const FORMATS: &str = "give IDX, NumPy, CSV, CIFAR or Parquet data, or a folder of images";

impl Format {
    /// `.npy` and `.npz` hold the same arrays, and count as one format.
    pub fn family(self) -> Self {
        if self == Self::Npz { Self::Npy } else { self }
    }

    pub fn of(input: &Input) -> Result<Self> {
        let start = input.stream()?.up_to(1024)?;
        let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&start).trim_ascii_start();
        let is_utf_16 = matches!(start[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        let is_text = is_utf_16 || start.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace());
        let problem = match &start[..] {
            [] => format!("it is empty; {GET_AGAIN}"),
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => return Ok(Self::Npy),
            [b'P', b'K', 3 | 5, 4 | 6, ..] => return Ok(Self::Npz),
            #[cfg(feature = "parquet")]
            [b'P', b'A', b'R', b'1', ..] => return Ok(Self::Parquet),
            #[cfg(not(feature = "parquet"))]
            [b'P', b'A', b'R', b'1', ..] => "it is Parquet; build with the feature `parquet`".into(),
            _ if !is_text && start.get(257..262) == Some(b"ustar") => return Ok(Self::Tar),
            _ if cifar::is_batch(input, &start)? => return Ok(Self::Cifar),
            [0] | [0, 0, ..] => return Ok(Self::Idx),
            [0x80, 2..=5, ..] | [b'(', b'd', b'p', b'0' | b'1', b'\n', ..] => PICKLE.into(),
            _ if text.starts_with(b"<") => {
                "it is an HTML page, not data; download the file itself from its direct link".into()
            }
            _ if text.starts_with(b"version https://git-lfs") => {
                "it is a Git LFS pointer, not data; run `git lfs pull`".into()
            }
            _ if images::has_image_name(input.path()) => return Ok(Self::Image),
            _ if is_text && !matches!(text.first(), Some(b'{' | b'[')) => return Ok(Self::Csv),
            _ if image::guess_format(&start).is_ok() => return Ok(Self::Image),
            _ if matches!(&*Name::of(input.path()).extension, "csv" | "tsv")
                && str::from_utf8(&start[..start.len().min(16)]).is_ok() =>
            {
                return Ok(Self::Csv);
            }
            _ => format!("its format is not known; {FORMATS}"),
        };
        Err(Error::file(input.path(), problem))
    }
}
