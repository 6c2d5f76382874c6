//! The options that `train` and `compare` share.

use std::path::{Path, PathBuf};

use super::common::Common;
use crate::nn::Architecture;
use crate::train::{HeldOut, Job, Options, Trained};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct JobArgs {
    /// compact, resnet-D, densenet-D or resnext-D for a depth D, or a JSON model file [default: compact]
    #[arg(long, value_name = "NAME|FILE")]
    pub model: Option<PathBuf>,

    /// The channels of the first stage, or a DenseNet's growth
    #[arg(long, value_name = "N")]
    pub width: Option<usize>,

    /// Start from the weights of this run, with its network and a new head
    #[arg(long, value_name = "RUN")]
    init: Option<PathBuf>,

    /// Train only on what `select` kept: its .csv, .npy or .txt
    #[arg(long, value_name = "FILE")]
    subset: Option<PathBuf>,

    /// What to score after each epoch: data, a share of DATA such as 0.1, or 0. Without it, DATA's own
    /// validation split or else 5%
    #[arg(long, value_name = "DATA|SHARE")]
    validation: Option<HeldOut>,

    /// The labels of that data, if they are neither inside nor beside it
    #[arg(long, value_name = "FILE")]
    validation_labels: Option<PathBuf>,

    /// What to score at the end, or none. Without it, DATA's own test split
    #[arg(long, value_name = "DATA")]
    test: Option<HeldOut>,

    /// The labels of that data, if they are neither inside nor beside it
    #[arg(long, value_name = "FILE")]
    test_labels: Option<PathBuf>,

    #[command(flatten)]
    pub common: Common,

    #[command(flatten)]
    options: Options,
}

impl JobArgs {
    /// What is not given is as in the `earlier` job, or else the default.
    pub fn job(&self, earlier: Option<Job>) -> Result<Job> {
        let given = Job {
            source: self.common.source.clone(),
            subset: self.subset.clone(),
            validation: self.validation.clone().unwrap_or_default(),
            validation_labels: self.validation_labels.clone(),
            test: self.test.clone().unwrap_or_default(),
            test_labels: self.test_labels.clone(),
            init: self.init.clone(),
            options: Options { center: self.common.center, ..self.options.clone() },
        };
        // A run that is resumed needs nothing more of the one that it started from.
        let is_known =
            |init: &&Path| earlier.as_ref().is_some_and(|job| job.init == std::path::absolute(init).ok());
        let init = self.init.as_deref().filter(|init| !is_known(init)).map(Trained::read).transpose()?;
        let mut job = earlier.map_or(Ok(given.clone()), |earlier| given.filled_from(&earlier))?;
        let usual = init.map_or(job.options.model, |init| init.model.architecture);
        let model = self.model.as_deref().map_or(Ok(usual), architecture)?;
        job.options.model = self.width.into_iter().try_fold(model, Architecture::with_width)?;
        job.options.seed = self.common.seed.unwrap_or(job.options.seed);
        job.options.model.check().map(|()| job)
    }
}

fn architecture(name: &Path) -> Result<Architecture> {
    match name.to_str().and_then(Architecture::named) {
        Some(architecture) => Ok(architecture),
        None if name.exists() || name.extension().is_some() => Architecture::read(name),
        None => Err(Error::Invalid(format!(
            "there is no model `{}`; give --model compact, resnet-20, densenet-40, resnext-29, another depth, or a model file",
            name.display()
        ))),
    }
}
