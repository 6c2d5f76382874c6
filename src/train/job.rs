//! Training as a user asks for it: which files, and what part each plays.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::folder::unsavable;
use super::{Examples, Options};
use crate::data::{Dataset, Located, Purpose, Source};
use crate::error::ensure;
use crate::{Error, Monitor, Result};

/// Where samples to validate or to test on come from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HeldOut {
    /// The data's own split. Without one, validation takes a small share and there is no test.
    #[default]
    Own,
    /// There are none.
    None,
    /// This share of each class of the training data.
    Share(f64),
    /// Another file or folder.
    Data(PathBuf),
}

impl HeldOut {
    /// Of so many samples: 5%, and at most 10,000.
    pub(crate) fn usual_validation_share(samples: usize) -> f64 {
        (10_000.0 / samples as f64).min(0.05)
    }
}

impl FromStr for HeldOut {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // Moving the point in the text is exact, where dividing by 100 would round.
        let number = text.strip_suffix('%').map_or(text.to_owned(), |percent| format!("{percent}e-2"));
        match number.parse::<f64>() {
            _ if text.eq_ignore_ascii_case("none") => Ok(Self::None),
            Ok(0.0) => Ok(Self::None),
            Ok(share) if (0.0..1.0).contains(&share) => Ok(Self::Share(share)),
            Ok(_) if !Path::new(text).exists() => {
                Err(Error::Invalid("give a share below 1, such as 0.1 or 10%, or data".into()))
            }
            _ => Ok(Self::Data(text.into())),
        }
    }
}

/// A run of training from files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Job {
    /// The training data. Its options also apply to the other data.
    pub source: Source,
    /// A selection of it to train on.
    pub subset: Option<PathBuf>,
    /// What is scored after each epoch.
    pub validation: HeldOut,
    /// Its labels, if it is other data and they are neither inside nor beside it.
    pub validation_labels: Option<PathBuf>,
    /// What is scored at the end.
    pub test: HeldOut,
    /// Likewise.
    pub test_labels: Option<PathBuf>,
    /// The folder of a run whose weights, but for the head's, are the first. It must have the same architecture.
    pub init: Option<PathBuf>,
    /// The network and the recipe.
    pub options: Options,
}

/// The data sets of a [`Job`].
#[non_exhaustive]
pub struct Data {
    /// All of the training data.
    pub training: Dataset,
    /// The validation data, unless it is a share of that.
    pub validation: Option<Dataset>,
    /// The test data, likewise.
    pub test: Option<Dataset>,
    /// The samples of the training data that the subset keeps.
    pub subset: Option<Vec<u32>>,
    /// What the user should know.
    pub notes: Vec<String>,
}

impl Data {
    /// Its [`notes`](Self::notes) and those of its data sets, each once.
    pub fn all_notes(&self) -> Vec<String> {
        let datasets = std::iter::once(&self.training).chain(&self.validation).chain(&self.test);
        let mut notes = Vec::from_iter(datasets.flat_map(|dataset| dataset.origin().all_notes()));
        notes.extend(self.notes.iter().cloned());
        let mut seen = HashSet::new();
        notes.retain(|note| seen.insert(note.clone()));
        notes
    }
}

impl Job {
    /// Reads the files.
    pub fn open(&self, monitor: &dyn Monitor) -> Result<Data> {
        let located = self.source.locate(monitor)?;
        ensure!(
            located.unfit_split() != Some("test"),
            "this data is only a test split, which is for scoring; name training data, or give --split test to train on it"
        );
        let training = located.open(monitor)?;
        ensure!(
            !training.labels().is_none(),
            "the data has no labels to learn; name them with --labels or --label-column"
        );
        let subset =
            self.subset.as_ref().map(|path| training.roster().read_subset(path, monitor)).transpose()?;

        let mut notes = Vec::new();
        let mut open = |held_out, labels, purpose| {
            self.open_held_out(held_out, labels, purpose, &training, &mut notes, monitor)
        };
        let validation = open(&self.validation, &self.validation_labels, Purpose::Validation)?;
        let test = open(&self.test, &self.test_labels, Purpose::Test)?;
        Ok(Data { training, validation, test, subset, notes })
    }

    fn open_held_out(
        &self,
        held_out: &HeldOut,
        labels: &Option<PathBuf>,
        purpose: Purpose,
        training: &Dataset,
        notes: &mut Vec<String>,
        monitor: &dyn Monitor,
    ) -> Result<Option<Dataset>> {
        let name = if purpose == Purpose::Test { "test" } else { "validation" };
        let source = match held_out {
            HeldOut::Own => training.origin().located.sibling(purpose),
            HeldOut::Data(path) => {
                Some(Source { path: Some(path.clone()), split: None, purpose, ..self.source.clone() })
            }
            HeldOut::None | HeldOut::Share(_) => None,
        };
        ensure!(
            source.is_some() || labels.is_none(),
            "--{name}-labels needs the data that they belong to; give --{name} too"
        );
        let Some(mut source) = source else { return Ok(None) };
        source.labels = labels.clone();
        let is_own = *held_out == HeldOut::Own;
        let open = |located: Located| {
            let resizes = training.has_images() && (training.origin().is_resized() || located.has_paths());
            located.open_to_score(resizes.then(|| training.shape()), monitor)
        };
        let opened = source.locate(monitor).and_then(open).map_err(|error| match error {
            Error::Interrupted | Error::Unreadable(_) => error,
            _ if is_own => Error::Invalid(format!(
                "{error} (this is the data's {name} split, which --{name} none leaves out)"
            )),
            _ => Error::Invalid(error.to_string().replace(" --labels", &format!(" --{name}-labels"))),
        })?;

        let knows_a_label = opened.labels().places_in(training.labels().names()).iter().any(Option::is_some);
        let problem =
            if opened.labels().is_none() { "no labels" } else { "none of the training data's labels" };
        ensure!(
            knows_a_label || is_own,
            "the {name} data has {problem}; name its labels with --{name}-labels"
        );
        if !knows_a_label {
            notes.push(format!("the data's {name} split has {problem}, so it is not scored"));
        }
        Ok(Some(opened).filter(|_| knows_a_label))
    }

    /// The examples to train, to validate and to test on. No sample of the training data is in two of them.
    pub fn examples<'a>(&self, data: &'a Data) -> Result<(Examples<'a>, [Option<Examples<'a>>; 2])> {
        ensure!(!matches!(self.test, HeldOut::Share(_)), "--test takes a file or a folder, or none");
        let mut training = match &data.subset {
            Some(samples) => Examples::new(&data.training, samples.clone())?,
            None => Examples::all(&data.training),
        };
        let usual_share = HeldOut::usual_validation_share(training.samples().len());
        let validation = match (&data.validation, &self.validation) {
            (Some(dataset), _) => Some(Examples::all(dataset)),
            (None, HeldOut::Own) => training.hold_out(usual_share, self.options.seed),
            (None, &HeldOut::Share(share)) => {
                Some(training.hold_out(share, self.options.seed).ok_or_else(|| {
                    Error::Invalid(format!(
                        "--validation {share} comes to no sample of any class; give more, or 0"
                    ))
                })?)
            }
            (None, _) => None,
        };
        Ok((training, [validation, data.test.as_ref().map(Examples::all)]))
    }

    /// The same job from any working directory.
    pub(crate) fn anchored(mut self) -> Self {
        let held_out =
            [&mut self.validation, &mut self.test].into_iter().filter_map(|held_out| match held_out {
                HeldOut::Data(path) => Some(path),
                _ => None,
            });
        let others = [
            &mut self.source.path,
            &mut self.source.labels,
            &mut self.subset,
            &mut self.init,
            &mut self.validation_labels,
            &mut self.test_labels,
        ];
        for path in others.into_iter().flatten().chain(held_out) {
            *path = std::path::absolute(&path).unwrap_or_else(|_| path.clone());
        }
        self
    }

    /// This job, with that of an earlier run wherever it has a default.
    pub fn filled_from(&self, earlier: &Self) -> Result<Self> {
        fn overlay(earlier: &mut Value, given: Value, default: &Value, depth: u32) {
            match given {
                Value::Object(keys) if depth > 0 => {
                    keys.into_iter().for_each(|(key, given)| {
                        // The job's `source` and `options` are the only objects that merge key by key.
                        let depth = if ["source", "options"].contains(&&*key) { depth - 1 } else { 0 };
                        overlay(&mut earlier[&key], given, &default[&key], depth);
                    });
                }
                _ if given != *default => *earlier = given,
                _ => {}
            }
        }
        let merge = || {
            let mut merged = serde_json::to_value(earlier)?;
            overlay(&mut merged, serde_json::to_value(self)?, &serde_json::to_value(Self::default())?, 2);
            serde_json::from_value(merged)
        };
        merge().map_err(unsavable)
    }
}
