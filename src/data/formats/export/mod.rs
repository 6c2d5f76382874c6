//! Writes some of a data set's samples back to disk, unchanged.

mod draft;
mod job;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

pub use draft::Draft;
pub(crate) use draft::behind_links;
pub(super) use job::{Job, Values};

use super::find::{Found, Name, Part, Role, format_by_name};
use super::format::Format;
use super::{Located, cifar, csv, idx, images, numpy};
use crate::data::Dataset;
use crate::data::samples::Order;
use crate::error::ensure;
use crate::{Error, Monitor, Result};

/// A place to export to, and the format that its path calls for.
///
/// | path | what is written |
/// | --- | --- |
/// | `.npz`, `.npy`, `.csv`, `.tsv`, `.parquet`, `.idx` or `-ubyte`; `.bin` from CIFAR | that format |
/// | with `/` at its end | a folder of images for each class |
/// | any other | a folder with the source's format |
pub struct Export {
    named: PathBuf,
    /// Behind any links.
    target: PathBuf,
    format: Format,
    is_folder: bool,
    /// The file to write in that folder, unless it gets class folders.
    inner_name: Option<OsString>,
}

impl Export {
    /// Checks, before any data is read, that the place is empty and can be written to.
    pub fn new(path: &Path, source: &Located) -> Result<Self> {
        Self::plan(path, source).map_err(|error| error.in_file(path))
    }

    fn plan(path: &Path, source: &Located) -> Result<Self> {
        let (own_format, parts) = format_of(source);
        let wants_classes = path.to_string_lossy().ends_with(std::path::is_separator);
        let named_format = format_by_name(&Name::of(path)).filter(|_| !wants_classes && !path.is_dir());
        let format = named_format.unwrap_or(if wants_classes { Format::Image } else { own_format });
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_foreign = extension.ends_with(char::is_alphabetic) || ["h5", "hdf5"].contains(&&*extension);
        let can_write = match named_format {
            Some(Format::Tar) => false,
            Some(Format::Cifar) => own_format == Format::Cifar && extension != "gz",
            Some(format) => extension != "gz" || matches!(format, Format::Idx | Format::Csv),
            None => !is_foreign || wants_classes || path.is_dir(),
        };
        ensure!(
            can_write,
            "that format cannot be written; end the path in .npz, .npy, .csv, .parquet or -ubyte, in / for class \
             folders, or in none of these for the source's format"
        );

        let target =
            behind_links(path).map_err(Error::io(path, "export to a place that you can write to"))?;
        let is_folder = named_format.is_none();
        let inner_name = (is_folder && format != Format::Image).then(|| inner_name(format, parts));
        let export = Self { named: path.to_owned(), target, format, is_folder, inner_name };
        export.paths().iter().try_for_each(|path| draft::ensure_empty(path))?;
        ensure!(!is_folder || !export.target.is_file(), "it is a file; remove it, or export to another path");
        let is_inside =
            |folder: &&Path| folder.canonicalize().is_ok_and(|folder| export.target.starts_with(folder));
        ensure!(
            !source.data().iter().any(is_inside),
            "it lies in the source, and would become a class of it; export to another place"
        );
        drop(export.start()?);
        Ok(export)
    }

    /// What it may write, as whole paths.
    pub fn paths(&self) -> Vec<PathBuf> {
        let companions = match self.format {
            Format::Idx if !self.is_folder => idx::companions(&self.target).into(),
            Format::Npy if !self.is_folder => vec![Name::labels_beside(&self.target)],
            _ => Vec::new(),
        };
        [vec![self.target.clone()], companions].concat()
    }

    /// Checks that the format can hold these samples as they are.
    pub fn check(&self, dataset: &Dataset) -> Result<()> {
        let check = || {
            let is_array = matches!(self.format, Format::Idx | Format::Npy | Format::Npz | Format::Csv);
            ensure!(
                !is_array || !dataset.origin().scaled_by_default,
                "an array would hold the images scaled; give --size to have that, or export to a folder or a .parquet"
            );
            match self.format {
                Format::Image => images::check_folders(dataset),
                Format::Csv => csv::check_labels(dataset.labels()),
                _ => Ok(()),
            }
        };
        check().map_err(|error| error.in_file(&self.named))
    }

    /// Writes the samples for which `chosen` is true.
    pub fn write(
        &self,
        dataset: &Dataset,
        chosen: impl IntoIterator<Item = bool>,
        monitor: &dyn Monitor,
    ) -> Result<Draft> {
        self.check(dataset)?;
        let samples = Vec::from_iter(
            (0..dataset.len() as u32)
                .zip(chosen)
                .filter_map(|(sample, is_chosen)| is_chosen.then_some(sample)),
        );
        if samples.is_empty() {
            return Err(Error::file(
                &self.named,
                "no sample is left to write there; keep fewer, or leave that option out",
            ));
        }
        let job = Job { dataset, samples: &samples, named: &self.named, monitor };
        let (draft, mut path) = self.start()?;
        path.extend(&self.inner_name);

        let (own_format, parts) = format_of(&dataset.origin().located);
        let is_own = self.format.family() == own_format.family();
        let values = if is_own { Values::as_stored(dataset) } else { Values::upright(dataset) };
        // Rows are copied whole only if they hold the labels that were used.
        let can_copy = is_own
            && dataset.origin().located.labels.is_none()
            && (job.labels().is_none() || parts.iter().all(|part| part.labels.is_none()));
        let only_part = parts.first().filter(|_| is_own && parts.len() == 1);
        // Only its name would tell that a copy of EMNIST's CSV is transposed.
        let keeps_order = (values.order == Order::Columns) == Name::of(&path).has("emnist");
        match (self.format, parts) {
            (Format::Idx, _) => idx::write(&job, &path, values),
            (Format::Npy, _) => numpy::write_npy(&job, &path, values, only_part),
            (Format::Npz, _) => numpy::write_npz(&job, &path, values, only_part),
            (Format::Csv, [part]) if can_copy && keeps_order => csv::copy(&job, &part.samples.input, &path),
            (Format::Csv, _) => csv::write(&job, &path),
            #[cfg(feature = "parquet")]
            (Format::Parquet, _) if can_copy => super::parquet::copy(&job, parts, &path),
            #[cfg(feature = "parquet")]
            (Format::Parquet, _) => super::parquet::write(&job, &path),
            (Format::Cifar | Format::Tar, _) if can_copy => cifar::write(&job, &path),
            (Format::Cifar | Format::Tar, _) => {
                Err(Error::file(&self.named, "CIFAR's records cannot hold --labels; export to an .npz"))
            }
            (Format::Image, _) => images::write_folders(&job, &path),
        }?;
        Ok(draft)
    }

    /// A draft, and the path in it that stands for the target. A folder that exists is filled and not
    /// replaced, since it may be a mount point.
    fn start(&self) -> Result<(Draft, PathBuf)> {
        let place = self.target.parent().zip(self.target.file_name()).filter(|_| !self.target.is_dir());
        let (folder, name) = place.unwrap_or((&self.target, "".as_ref()));
        let draft = Draft::new(folder, &self.named)?;
        let path = draft.path().join(name);
        if self.is_folder {
            fs::create_dir_all(&path).map_err(Error::io(&self.named, "export to another path"))?;
        }
        Ok((draft, path))
    }
}

fn format_of(source: &Located) -> (Format, &[Part]) {
    match &source.found {
        Found::BuiltIn => (Format::Idx, &[]),
        Found::Files(Format::Tar, parts) => (Format::Cifar, parts),
        Found::Files(format, parts) => (*format, parts),
        Found::Images(_) => (Format::Image, &[]),
    }
}

/// The source's own, if a search of the folder would find that again.
fn inner_name(format: Format, parts: &[Part]) -> OsString {
    if let [part] = parts
        && let (path, name) = (part.samples.input.path(), Name::of(part.samples.input.path()))
        && format_by_name(&name) == Some(format)
        && name.role() != Some(Role::Labels)
        && !name.is_hidden
        && (matches!(format, Format::Idx | Format::Csv) || path.extension().is_some_and(|end| end != "gz"))
    {
        return path.file_name().unwrap_or_default().to_owned();
    }
    OsString::from(match format {
        Format::Idx => "train-images-idx3-ubyte",
        Format::Npy => "images.npy",
        Format::Npz => "data.npz",
        #[cfg(feature = "parquet")]
        Format::Parquet => "train-00000-of-00001.parquet",
        Format::Cifar => "data_batch_1.bin",
        _ => "data.csv",
    })
}
