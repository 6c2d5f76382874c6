//! An output file that appears whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::data::behind_links;
use crate::{Error, Result};

const FIX: &str = "give --out a file in a folder that exists and that you can write to";

pub struct OutFile {
    /// As the user wrote it.
    named: PathBuf,
    /// Behind any link.
    pub target: PathBuf,
}

impl OutFile {
    /// Checks, before any work, that the file can be written and is none of the inputs.
    pub fn check(path: &Path, inputs: &[&Path]) -> Result<Self> {
        let failed = Error::io(path, FIX);
        let target = behind_links(path).map_err(&failed)?;
        if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == target)) {
            return Err(Error::file(path, "it is an input of this command; give --out another file"));
        }
        match fs::metadata(&target) {
            Ok(existing) if existing.is_file() => {
                drop(File::options().append(true).open(&target).map_err(&failed)?)
            }
            Ok(_) => return Err(Error::file(path, "it is a folder or a device; give --out a file")),
            Err(_) => {}
        }
        let out = Self { named: path.to_owned(), target };
        // The draft is not kept, so that a run that is killed leaves nothing behind.
        out.draft().map_err(failed)?;
        Ok(out)
    }

    /// Writes a draft, and returns what puts it in place.
    pub fn write(
        &self,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<impl FnOnce() -> Result<()>> {
        let failed = Error::io(&self.named, "make room on its disk, or give --out another file");
        let mut draft = self.draft().map_err(Error::io(&self.named, FIX))?;
        write(draft.as_file_mut()).map_err(&failed)?;
        Ok(move || draft.persist(&self.target).map(drop).map_err(|error| failed(error.error)))
    }

    /// A new file beside the target, with the target's permissions or else the usual ones.
    fn draft(&self) -> io::Result<NamedTempFile> {
        let folder = self.target.parent().unwrap_or(&self.target);
        let draft =
            tempfile::Builder::new().prefix(".gpu-entsel-").make_in(folder, |path| File::create_new(path))?;
        if let Ok(existing) = fs::metadata(&self.target) {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok(draft)
    }
}
