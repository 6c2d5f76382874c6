//! An output file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::NamedTempFile;

use super::progress::{Progress, UntilInterrupted};
use super::terminal;
use crate::data::{Located, behind_links};
use crate::{Error, Result};

pub struct OutFile {
    /// As the user wrote it.
    named: PathBuf,
    flag: &'static str,
    /// Behind any link. Standard output has none.
    pub target: Option<PathBuf>,
}

/// What has been written and is not in place yet.
pub struct Written<'a>(&'a OutFile, Option<NamedTempFile>);

impl OutFile {
    /// Checks, before any work, that the file that `flag` names can be written and is none of the inputs.
    pub fn check(path: &Path, flag: &'static str, source: &Located) -> Result<Self> {
        let out = Self { named: path.to_owned(), flag, target: None };
        if path == Path::new("-") {
            return Ok(out);
        }
        let failed = |error| out.out_of_reach(error);
        let target = behind_links(path).map_err(failed)?;
        let is_picture = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
        let holds_it =
            |root: &&Path| root.canonicalize().is_ok_and(|root| root != target && target.starts_with(root));
        if is_picture && source.has_paths() && source.data().iter().any(holds_it) {
            return Err(Error::file(
                path,
                format!("it would become one of the images; give {flag} a file outside their folder"),
            ));
        }
        match fs::metadata(&target) {
            Ok(_) if is_input(&target, is_picture, source) => {
                return Err(Error::file(
                    path,
                    format!("it is an input of this command; give {flag} another file"),
                ));
            }
            Ok(existing) if existing.is_file() => {
                drop(File::options().append(true).open(&target).map_err(failed)?)
            }
            Ok(_) => {
                return Err(Error::file(path, format!("it is a folder or a device; give {flag} a file")));
            }
            Err(_) => {}
        }
        // The draft is not kept, so that a run that is killed leaves nothing behind.
        draft_beside(&target).map_err(failed)?;
        Ok(Self { target: Some(target), ..out })
    }

    /// Writes a draft, or straight to standard output.
    pub fn write(
        &self,
        progress: &Progress,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Written<'_>> {
        let written = match &self.target {
            Some(target) => {
                progress.start_drafts();
                let mut draft = draft_beside(target).map_err(|error| self.out_of_reach(error))?;
                let written = write(&mut UntilInterrupted(draft.as_file_mut()));
                written.map(|()| Some(draft)).map_err(|error| self.no_room(error))
            }
            None => terminal::to_stdout(|out| write(&mut UntilInterrupted(out))).map(|()| None),
        };
        written.map(|draft| Written(self, draft)).map_err(|error| progress.blame(error))
    }

    fn out_of_reach(&self, error: io::Error) -> Error {
        let fix = format!("give {} a file in a folder that exists and that you can write to", self.flag);
        Error::io(&self.named, fix)(error)
    }

    fn no_room(&self, error: io::Error) -> Error {
        Error::io(&self.named, format!("make room on its disk, or give {} another file", self.flag))(error)
    }
}

impl Written<'_> {
    pub fn commit(self) -> Result<()> {
        let Self(file, draft) = self;
        let Some((draft, target)) = draft.zip(file.target.as_ref()) else { return Ok(()) };
        draft.persist(target).map(drop).map_err(|error| file.no_room(error.error))
    }
}

fn is_input(target: &Path, is_picture: bool, source: &Located) -> bool {
    let mut inputs = source.inputs();
    // Finding each image behind its links takes time, and only a picture could be one.
    if is_picture {
        inputs.extend((0..).map_while(|index| source.path_of(index)));
    }
    inputs.par_iter().any(|input| input.canonicalize().is_ok_and(|input| input == target))
}

/// A new file, with the target's permissions or else the usual ones.
fn draft_beside(target: &Path) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(target);
    let draft =
        tempfile::Builder::new().prefix(".gpu-entsel-").make_in(folder, |path| File::create_new(path))?;
    if let Ok(existing) = fs::metadata(target) {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    Ok(draft)
}
