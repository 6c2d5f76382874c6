//! Opens a data set as a user names it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Dataset, idx};
use crate::error::ensure;
use crate::{Monitor, Result};

/// Where a data set is, and how to read it. The default is the built-in sample.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    /// An IDX file of images, gzipped or not, or a folder of them. Without it, the built-in sample of
    /// 2,000 Fashion-MNIST images
    #[cfg_attr(feature = "cli", arg(value_name = "DATA"))]
    pub path: Option<PathBuf>,

    /// The labels, if they are not beside the images
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE", help_heading = "Data"))]
    pub labels: Option<PathBuf>,

    /// Which split of a folder to read, if not the training split
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME", help_heading = "Data"))]
    pub split: Option<String>,

    /// Divide the values by this, in place of the largest pixel of their bit depth
    #[cfg_attr(feature = "cli", arg(long, value_name = "DIVISOR", help_heading = "Data", value_parser = parse_divisor))]
    pub scale: Option<f64>,
}

/// What was read. The built-in sample has none of these.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// The file of samples.
    pub samples: Option<PathBuf>,
    /// The file of labels, if there was one.
    pub labels: Option<PathBuf>,
    /// The split, if the source had a choice.
    pub split: Option<String>,
}

impl Source {
    /// Finds the files that [`open`](Self::open) reads.
    pub fn locate(&self) -> Result<Origin> {
        let Some(path) = &self.path else {
            ensure!(self.labels.is_none(), "--labels needs the images that they belong to; name those too");
            ensure!(self.split.is_none(), "--split needs a data set; name its folder too");
            return Ok(Origin::default());
        };
        let (samples, split) = idx::find_images(path, self.split.as_deref())?;
        let labels = self.labels.clone().or_else(|| idx::find_labels(&samples));
        Ok(Origin { samples: Some(samples), labels, split })
    }

    /// Opens the data set. An uncompressed file is read in place, so it must not change while in use.
    pub fn open(&self, monitor: &dyn Monitor) -> Result<Dataset> {
        let origin = self.locate()?;
        let dataset = match &origin.samples {
            Some(samples) => idx::open(samples, origin.labels.as_deref(), monitor)?,
            None => idx::built_in_sample()?,
        };
        match self.scale {
            Some(divisor) => dataset.with_divisor(divisor),
            None => Ok(dataset),
        }
    }
}

#[cfg(feature = "cli")]
fn parse_divisor(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&divisor| divisor > 0.0).ok_or("give a positive number, such as 255")
}
