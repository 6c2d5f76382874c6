//! What a command that picks samples writes: `--out`, `--export` and `--export-rest`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::out_file::OutFile;
use super::progress::Progress;
use super::report_file::ReportFile;
use crate::data::{Dataset, Draft, Export, Located, write_indices};
use crate::error::ensure;
use crate::{Error, Result};

#[derive(Clone)]
pub struct Out {
    pub path: PathBuf,
    pub kind: OutKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutKind {
    Table,
    Indices,
    Paths,
}

impl Out {
    pub fn parse(path: PathBuf) -> Result<Self, &'static str> {
        let kind = match path.to_string_lossy().to_lowercase() {
            name if name == "-" || name.ends_with(".csv") => OutKind::Table,
            name if name.ends_with(".npy") => OutKind::Indices,
            name if name.ends_with(".txt") => OutKind::Paths,
            _ => return Err("the name does not say which format to write; end it in .csv, .npy or .txt"),
        };
        Ok(Self { path, kind })
    }

    pub fn parse_table(path: PathBuf) -> Result<Self, &'static str> {
        let table = Self::parse(path).ok().filter(|out| out.kind == OutKind::Table);
        table.ok_or("the results are a table; end the name in .csv, or give - for standard output")
    }

    pub fn is_stdout(&self) -> bool {
        self.path == Path::new("-")
    }

    /// For the summary.
    pub fn line(&self) -> String {
        format!(
            "wrote    {}",
            if self.is_stdout() { Path::new("standard output") } else { &self.path }.display()
        )
    }

    fn check(&self, source: &Located) -> Result<()> {
        let has_line_end =
            |path: &&Path| path.as_os_str().as_encoded_bytes().iter().any(|byte| b"\r\n".contains(byte));
        let problem = match (self.kind, source.differs_from_torchvision()) {
            (OutKind::Indices, Some(difference)) => format!(
                "these indices would not fit torchvision's ImageFolder, since {difference}; give --out a .txt for the paths"
            ),
            (OutKind::Paths, _) if !source.has_paths() => {
                "a .txt lists image files, and this data has none; give --out a .csv or a .npy".into()
            }
            (OutKind::Paths, _) => match (0..).map_while(|index| source.path_of(index)).find(has_line_end) {
                Some(path) => format!(
                    "the name {} would not fit on a line; rename it, or give --out a .csv",
                    path.display()
                ),
                None => return Ok(()),
            },
            _ => return Ok(()),
        };
        Err(Error::file(&self.path, problem))
    }
}

#[derive(clap::Args)]
pub struct Exports {
    /// Write the kept samples there, unchanged: as .npz, .npy, .csv, .parquet or IDX by the name's end, as
    /// class folders if it ends in /, and else as a folder in the source's format
    #[arg(long, value_name = "PATH")]
    export: Option<PathBuf>,

    /// Write the other samples there, in the same way
    #[arg(long, value_name = "PATH")]
    export_rest: Option<PathBuf>,
}

impl Exports {
    /// For the summary.
    pub fn lines(&self, kept: usize, others: usize) -> impl Iterator<Item = String> {
        let exports = [(&self.export, kept, "kept"), (&self.export_rest, others, "other")];
        exports.into_iter().filter_map(|(path, count, which)| {
            Some(format!("wrote    {} ({count} {which} samples)", path.as_ref()?.display()))
        })
    }
}

/// Places that have been checked before the work.
pub struct Outputs {
    file: OutFile,
    kind: OutKind,
    /// Each with whether it takes the kept samples or the others.
    exports: Vec<(Export, bool)>,
}

impl Outputs {
    pub fn check(out: &Out, exports: &Exports, source: &Located) -> Result<Self> {
        out.check(source)?;
        let file = OutFile::check(&out.path, "--out", source)?;
        let exports = [(&exports.export, true), (&exports.export_rest, false)].into_iter();
        let exports = exports.filter_map(|(path, kept)| {
            Some(Export::new(path.as_ref()?, source).map(|export| (export, kept)))
        });
        let exports = exports.collect::<Result<Vec<_>>>()?;
        let outputs = Self { file, kind: out.kind, exports };
        outputs.check_apart(&ReportFile(None)).map(|()| outputs)
    }

    pub fn check_apart(&self, report: &ReportFile) -> Result<()> {
        let files = std::iter::once(&self.file).chain(&report.0).filter_map(|file| file.target.clone());
        let mut taken = Vec::<PathBuf>::new();
        for path in files.chain(self.exports.iter().flat_map(|(export, _)| export.paths())) {
            ensure!(
                !taken.iter().any(|other| other.starts_with(&path) || path.starts_with(other)),
                "two outputs would meet in {}; give --out, --export, --export-rest and --report each a place of its own",
                path.display()
            );
            taken.push(path);
        }
        Ok(())
    }

    pub fn check_data(&self, dataset: &Dataset) -> Result<()> {
        self.exports.iter().try_for_each(|(export, _)| export.check(dataset))
    }

    /// Nothing appears until all is written.
    pub fn write(
        &self,
        dataset: &Dataset,
        selected: &[bool],
        indices: &[u32],
        progress: &Progress,
        write_table: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let draft = |(export, kept): &(Export, bool)| {
            progress.start_drafts();
            let written = export.write(dataset, selected.iter().map(|own| own == kept), progress);
            written.map_err(|error| progress.blame(error))
        };
        let drafts = self.exports.iter().map(draft).collect::<Result<Vec<_>>>()?;
        progress.clear();
        let out = self.file.write(progress, |out| match self.kind {
            OutKind::Table => write_table(out),
            OutKind::Indices => write_indices(indices, out),
            OutKind::Paths => dataset.roster().write_paths(indices, out),
        })?;
        drafts.into_iter().try_for_each(Draft::commit)?;
        out.commit()
    }
}
