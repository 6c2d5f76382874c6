//! What every command says of the data that it read.

use serde::Serialize;

use crate::data::Dataset;
use crate::{Shape, Unreadable};

#[derive(Serialize)]
pub struct DataSummary<'a> {
    split: Option<&'a str>,
    shape: Shape,
    scale: f64,
    unreadable: &'a [Unreadable],
}

impl<'a> DataSummary<'a> {
    pub fn of(dataset: &'a Dataset) -> Self {
        let origin = dataset.origin();
        Self {
            split: origin.located.split(),
            shape: dataset.shape(),
            scale: dataset.scale().divisor,
            unreadable: &origin.unreadable,
        }
    }
}

pub fn lines(dataset: &Dataset) -> Vec<String> {
    let origin = dataset.origin();
    let data = match origin.located.data()[..] {
        [] => "the built-in sample".into(),
        [only] => only.display().to_string(),
        [first, second] => format!("{} and {}", first.display(), second.display()),
        [first, ref others @ ..] => format!("{} and {} more", first.display(), others.len()),
    };
    let split = origin.located.split().map(|split| format!(" ({split} split)")).unwrap_or_default();
    let labels = origin.labels.iter().filter(|_| !origin.located.data().is_empty());
    let (samples, shape, divisor) = (dataset.len(), dataset.shape(), dataset.scale().divisor);
    [format!("data     {data}{split}")]
        .into_iter()
        .chain(labels.map(|labels| format!("labels   {labels}")))
        .chain([format!("samples  {samples} of {shape}, values divided by {divisor}")])
        .collect()
}

pub fn notes(dataset: &Dataset) -> Vec<String> {
    let origin = dataset.origin();
    let mut notes = origin.notes.clone();
    notes.extend(origin.unreadable.iter().map(|image| format!("skipped {image}")));
    if origin.located.is_test_split_unasked() {
        notes.push("this is a test split, the only one there; a model should not be trained on it".into());
    }
    if origin.located.data().is_empty() {
        notes.push(
            "this ran on a built-in sample of Fashion-MNIST; name a file or folder to use your own data"
                .into(),
        );
    } else if origin.labels.is_none() {
        notes.push("without labels, all samples are one class; --labels or --label-column names them".into());
    }
    notes
}
