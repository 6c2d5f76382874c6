//! Settles which files a path stands for.

mod data_files;
mod image_folder;
mod image_tree;
mod name;
mod npz_keys;
mod splits;

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

pub use data_files::format_by_name;
pub use image_folder::ImageFolder;
pub use image_tree::split_of;
pub use name::{Name, Role};
pub use splits::Split;

use super::Source;
use super::format::Format;
use super::input::{CHECK_PATH, Input};
use crate::error::ensure;
use crate::{Error, Monitor, Result};

#[derive(Default)]
pub enum Found {
    #[default]
    BuiltIn,
    Files(Format, Vec<Part>),
    Images(Vec<ImageFolder>),
}

/// Samples in one file, and their labels if those are apart.
pub struct Part {
    pub samples: Member,
    pub labels: Option<Member>,
}

/// A file, or what a key names in it: an array of an `.npz`, or a split of a `.tar`.
#[derive(Clone)]
pub struct Member {
    pub input: Input,
    pub key: Option<String>,
}

impl From<Input> for Member {
    fn from(input: Input) -> Self {
        Self { input, key: None }
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.input.path().display())?;
        self.key.iter().try_for_each(|key| write!(f, " ({key})"))
    }
}

/// Fewer pictures than this beside a data file are taken for its illustrations.
const SET_OF_IMAGES: usize = 10;

/// The files, and the name of their split.
pub fn find(path: &Path, source: &Source, monitor: &dyn Monitor) -> Result<(Found, Split)> {
    let is_folder = fs::metadata(path).map_err(Error::io(path, CHECK_PATH))?.is_dir();
    let found = if is_folder {
        in_folder(path, source, monitor)
    } else {
        in_file(Input::new(path, monitor)?, source)
    };
    found.map_err(|error| error.in_file(path))
}

fn in_file(input: Input, source: &Source) -> Result<(Found, Split)> {
    match Format::of(&input)? {
        Format::Image => {
            ensure!(source.split.is_none(), "an image has no splits; leave out --split");
            Ok((Found::Images(vec![ImageFolder::of_one(input)]), Split::default()))
        }
        format => data_files::one(input, format, source),
    }
}

fn in_folder(folder: &Path, source: &Source, monitor: &dyn Monitor) -> Result<(Found, Split)> {
    let at_top = data_files::search(folder, 0)?;
    if at_top.first().is_some_and(|file| file.format <= Format::Cifar) {
        return data_files::several(folder, at_top, source);
    }
    let images = image_tree::images_under(folder).take(SET_OF_IMAGES).count();
    let files = if images < SET_OF_IMAGES { data_files::search(folder, 3)? } else { Vec::new() };
    let is_data =
        |file: &data_files::DataFile| images == 0 || !file.is_doubtful && !image_tree::has_classes(folder);
    if files.first().is_some_and(is_data) {
        return data_files::several(folder, files, source);
    }
    ensure!(
        images > 0,
        "it holds no images, and no IDX, NumPy, CSV, CIFAR or Parquet file; name the data file itself"
    );
    let (folders, split) = image_tree::list_splits(folder, source, monitor)?;
    Ok((Found::Images(folders), split))
}

/// The visible files and folders of a folder, in order.
fn entries(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let failed = Error::io(folder, CHECK_PATH);
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    for entry in
        fs::read_dir(if folder == Path::new("") { Path::new(".") } else { folder }).map_err(&failed)?
    {
        let entry = entry.map_err(&failed)?;
        let (name, kind) = (entry.file_name(), entry.file_type().map_err(&failed)?);
        let path = folder.join(&name);
        if name.as_encoded_bytes().starts_with(b".") {
            continue;
        } else if kind.is_dir() || kind.is_symlink() && path.is_dir() {
            folders.push(path);
        } else if kind.is_file() || path.is_file() {
            files.push(path);
        }
    }
    for paths in [&mut files, &mut folders] {
        paths.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    }
    Ok((files, folders))
}
