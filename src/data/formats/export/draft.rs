//! Files that appear whole or not at all.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{Error, Result};

const FIX: &str = "export to a place that you can write to";

/// An export that is written but not yet in its place. Dropping it leaves nothing behind.
#[must_use = "an export appears only once it is committed"]
pub struct Draft {
    /// Hidden, on the disk of the target.
    hidden: TempDir,
    /// Where its entries go.
    folder: PathBuf,
    named: PathBuf,
}

impl Draft {
    /// `folder` need not exist yet.
    pub(super) fn new(folder: &Path, named: &Path) -> Result<Self> {
        let existing = folder.ancestors().find(|folder| folder.exists()).unwrap_or(folder);
        let hidden = tempfile::Builder::new()
            .prefix(".gpu-entsel-")
            .tempdir_in(existing)
            .map_err(Error::io(named, FIX))?;
        Ok(Self { hidden, folder: folder.to_owned(), named: named.to_owned() })
    }

    pub(super) fn path(&self) -> &Path {
        self.hidden.path()
    }

    /// Moves it into its place.
    pub fn commit(self) -> Result<()> {
        let failed = Error::io(&self.named, FIX);
        let names = fs::read_dir(self.path())
            .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
        let names: Vec<_> = names.map_err(&failed)?;
        names.iter().try_for_each(|name| ensure_empty(&self.folder.join(name)))?;
        fs::create_dir_all(&self.folder).map_err(&failed)?;
        names
            .iter()
            .try_for_each(|name| fs::rename(self.path().join(name), self.folder.join(name)))
            .map_err(failed)
    }
}

pub(super) fn ensure_empty(path: &Path) -> Result<()> {
    let is_empty = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(true),
        Ok(folder) if folder.is_dir() => fs::read_dir(path).map(|mut entries| entries.next().is_none()),
        other => other.map(|file| file.is_file() && file.len() == 0),
    };
    match is_empty.map_err(Error::io(path, FIX))? {
        true => Ok(()),
        false => Err(Error::file(path, "it exists and is not empty; remove it, or export to another path")),
    }
}

/// The whole path, behind any links, of something that need not exist yet.
pub fn behind_links(path: &Path) -> io::Result<PathBuf> {
    match (path.canonicalize(), fs::read_link(path), path.parent().zip(path.file_name())) {
        (Err(error), ..) if error.kind() != ErrorKind::NotFound => Err(error),
        (Err(_), Ok(link), _) => behind_links(&path.with_file_name("").join(link)),
        (Err(_), _, Some((parent, name))) => Ok(behind_links(&Path::new(".").join(parent))?.join(name)),
        (found, ..) => found,
    }
}
