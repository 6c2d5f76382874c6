//! A data set as a user names it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::find::{self, Found};
use super::input::Input;
use super::{Column, Dims, Size};
use crate::data::samples::Samples;
use crate::data::{Dataset, Roster};
use crate::error::ensure;
use crate::{Monitor, Result, Unreadable};

/// Where a data set is, and how to read it. The default is the built-in sample.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Data"))]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    /// A folder of images, or IDX, NumPy, CSV, CIFAR or Parquet data as a file or a folder. Without it,
    /// the built-in sample of 2,000 Fashion-MNIST images
    #[cfg_attr(feature = "cli", arg(value_name = "DATA", help_heading = None))]
    pub path: Option<PathBuf>,

    /// The labels, if they are neither inside the data nor beside it
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub labels: Option<PathBuf>,

    /// The column of labels: a name, first, last, a position from 0, or none to do without labels
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMN"))]
    pub label_column: Option<Column>,

    /// The column of images, vectors or file names, if a Parquet file or a list of labels has several
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMN"))]
    pub sample_column: Option<Column>,

    /// Which split to read, such as train or test; train+test pools two
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub split: Option<String>,

    /// Read only these classes, such as 10-35 or cat,dog
    #[cfg_attr(feature = "cli", arg(long, value_name = "LABELS", allow_hyphen_values = true))]
    pub only_classes: Vec<String>,

    /// Scale images to this size, such as 96 or 48x64. Without it, image files that differ in size or
    /// pass 128 pixels are scaled to 64, except by inspect
    #[cfg_attr(feature = "cli", arg(long, value_name = "PIXELS"))]
    pub size: Option<Size>,

    /// The shape of a stored sample, such as 20x20, 32x32x3 or 784; hwc or chw says where the channels are
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZES"))]
    pub shape: Option<Dims>,

    /// Divide the values by this, in place of the largest pixel of their bit depth
    #[cfg_attr(feature = "cli", arg(long, value_name = "DIVISOR", value_parser = parse_divisor))]
    pub scale: Option<f64>,

    /// Leave out the images that cannot be read; the others keep their indices
    #[cfg_attr(feature = "cli", arg(long))]
    pub skip_unreadable: bool,

    /// Leave out the image files that a list of labels does not name
    #[cfg_attr(feature = "cli", arg(long))]
    pub skip_unlabelled: bool,

    /// What the data is for, which picks the split if `split` does not.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub purpose: Purpose,
}

/// What a data set is read for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Purpose {
    /// Takes the training split.
    #[default]
    Training,
    /// Takes the validation split, or else the test split.
    Validation,
    /// Takes the test split, or else the validation split.
    Test,
}

impl Purpose {
    /// The splits that serve it, the best first.
    pub(super) fn splits(self) -> &'static [&'static str] {
        match self {
            Self::Training => &["train"],
            Self::Validation => &["val", "test"],
            Self::Test => &["test", "val"],
        }
    }
}

impl Source {
    /// Finds the files, and reads no more of them than their headers.
    pub fn locate(&self, monitor: &dyn Monitor) -> Result<Located> {
        let Some(path) = &self.path else {
            ensure!(self.labels.is_none(), "--labels needs the images that they belong to; name those too");
            ensure!(self.split.is_none(), "--split needs a data set; name its folder too");
            return Ok(Located { source: self.clone(), ..Located::default() });
        };
        let (found, split) = find::find(path, self, monitor)?;
        let labels = self.labels.as_deref().map(|labels| Input::new(labels, monitor)).transpose()?;
        Ok(Located { source: self.clone(), found, labels, split })
    }

    /// Opens the data set. Uncompressed arrays are read in place, so they must not change while in use.
    pub fn open(&self, monitor: &dyn Monitor) -> Result<Dataset> {
        self.locate(monitor)?.open(monitor)
    }
}

/// The files that a [`Source`] stands for.
#[derive(Default)]
pub struct Located {
    pub(super) source: Source,
    pub(super) found: Found,
    /// What `--labels` names.
    pub(super) labels: Option<Input>,
    split: find::Split,
}

impl Located {
    /// The files or folders of samples. The built-in sample has none.
    pub fn data(&self) -> Vec<&Path> {
        let mut paths: Vec<_> = match &self.found {
            Found::BuiltIn => Vec::new(),
            Found::Files(_, parts) => parts.iter().map(|part| part.samples.input.path()).collect(),
            Found::Images(folders) => folders.iter().map(|folder| folder.root.as_path()).collect(),
        };
        paths.dedup();
        paths
    }

    /// Those, and the files of labels.
    pub fn inputs(&self) -> Vec<&Path> {
        let beside: Vec<_> = match &self.found {
            Found::BuiltIn => Vec::new(),
            Found::Files(_, parts) => {
                parts.iter().filter_map(|part| Some(&part.labels.as_ref()?.input)).collect()
            }
            Found::Images(folders) => folders.iter().filter_map(|folder| folder.list.as_ref()).collect(),
        };
        self.data().into_iter().chain(beside.into_iter().chain(&self.labels).map(Input::path)).collect()
    }

    /// The split, if the source names its splits.
    pub fn split(&self) -> Option<&str> {
        self.split.name.as_deref()
    }

    /// The validation or the test split that goes with these training samples, if the source has one.
    pub fn sibling(&self, purpose: Purpose) -> Option<Source> {
        // What `--labels` names is about these samples alone.
        let split = self.split.sibling(purpose.splits()[0]).filter(|_| self.labels.is_none())?;
        Some(Source { split: Some(split), purpose, ..self.source.clone() })
    }

    /// `train`, `val` or `test`, if that split does not serve the source's purpose and is read for want of any other.
    pub fn unfit_split(&self) -> Option<&'static str> {
        let split = find::Name::parse(self.split().filter(|_| self.source.split.is_none())?).split();
        split.filter(|split| !self.source.purpose.splits().contains(split))
    }

    /// Whether each sample is a file of its own.
    pub fn has_paths(&self) -> bool {
        matches!(self.found, Found::Images(_))
    }

    /// The file of the sample with this index, if samples are files.
    pub fn path_of(&self, index: u32) -> Option<&Path> {
        self.image_file(index).map(|(_, file)| file)
    }

    /// Why torchvision's `ImageFolder` would give the samples other indices, if it would.
    pub fn differs_from_torchvision(&self) -> Option<&str> {
        let Found::Images(folders) = &self.found else { return None };
        folders.iter().find_map(|folder| folder.unlike_torchvision.as_deref())
    }

    pub(super) fn image_file(&self, index: u32) -> Option<(&find::ImageFolder, &Path)> {
        let Found::Images(folders) = &self.found else { return None };
        let mut place = index as usize;
        for folder in folders {
            match folder.files.get(place) {
                Some(file) => return Some((folder, file)),
                None => place -= folder.files.len(),
            }
        }
        None
    }
}

/// Where a data set came from, and what was decided in reading it.
#[derive(Default)]
pub struct Origin {
    /// The files.
    pub located: Located,
    /// Where the labels were, in words, if there were any.
    pub labels: Option<String>,
    /// What the user should know.
    pub notes: Vec<String>,
    /// The images that [`Source::skip_unreadable`] left out.
    pub unreadable: Vec<Unreadable>,
    /// The name of each value, if they were columns with names.
    pub columns: Vec<String>,
    /// The samples of the source, with any that were left out.
    pub(super) source_len: usize,
    /// The dimensions of a sample, as its source states them.
    pub(super) dims: Vec<usize>,
    /// An array as it was before `--size`.
    pub(super) unscaled: Option<Samples>,
    /// Whether the samples were decoded from image files, in folders or in a table.
    pub(crate) has_image_files: bool,
    /// Whether those were scaled without being asked to.
    pub(crate) scaled_by_default: bool,
}

impl Origin {
    /// Whether other images should be brought to the size of these: image files, or arrays that were scaled.
    pub fn is_resized(&self) -> bool {
        self.has_image_files || self.located.source.size.is_some()
    }

    /// The files and their split, in words.
    pub fn place(&self) -> String {
        let data: String = match self.located.data()[..] {
            [] => "the built-in sample".into(),
            [only] => only.display().to_string(),
            [first, second] => format!("{} and {}", first.display(), second.display()),
            [first, ref others @ ..] => format!("{} and {} more", first.display(), others.len()),
        };
        data + &self.located.split().map(|split| format!(" ({split} split)")).unwrap_or_default()
    }

    /// The [`notes`](Self::notes), one for each image that was skipped, and one for the built-in sample.
    pub fn all_notes(&self) -> Vec<String> {
        let mut notes = self.notes.clone();
        notes.extend(self.unreadable.iter().map(|image| format!("skipped {image}")));
        if self.located.data().is_empty() {
            notes.push(
                "this ran on a built-in sample of Fashion-MNIST; name a file or folder to use your own data"
                    .into(),
            );
        }
        notes
    }

    pub(in crate::data) fn of_len(source_len: usize) -> Self {
        Self { source_len, ..Self::default() }
    }
}

impl Roster {
    /// Where the samples came from.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }
}

impl Dataset {
    /// Where the data set came from.
    pub fn origin(&self) -> &Origin {
        self.roster.origin()
    }

    /// The samples as the source has them.
    pub(super) fn unscaled(&self) -> &Samples {
        self.origin().unscaled.as_ref().unwrap_or(&self.samples)
    }
}

#[cfg(feature = "cli")]
fn parse_divisor(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&divisor| divisor > 0.0).ok_or("give a positive number, such as 255")
}
