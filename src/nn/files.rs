//! Model files. That of a trained model also has its `input` and its `classes`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Architecture, Input, Model};
use crate::error::ensure;
use crate::{Error, Result};

/// Of model files, weights and checkpoints.
pub(super) const FORMAT_VERSION: u64 = 1;
/// Room for the mean and the deviation of the longest vector.
const LARGEST_FILE: u64 = 256 << 20;

pub(super) fn check_version(version: Option<u64>) -> Result<()> {
    ensure!(
        version == Some(FORMAT_VERSION),
        "its format_version is not {FORMAT_VERSION}; a newer gpu-entsel may read it"
    );
    Ok(())
}

#[derive(Serialize)]
struct Contents<'a> {
    format_version: u64,
    #[serde(flatten)]
    architecture: &'a Architecture,
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<&'a Input>,
    #[serde(skip_serializing_if = "Option::is_none")]
    classes: Option<&'a [String]>,
}

impl Contents<'_> {
    fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("all keys are text") + "\n"
    }
}

fn read_text(path: &Path) -> Result<String> {
    let failed = Error::io(path, "give a JSON model file");
    let (file, mut text) = (File::open(path).map_err(&failed)?, String::new());
    DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .build(file)
        .take(LARGEST_FILE)
        .read_to_string(&mut text)
        .map_err(failed)?;
    Ok(text)
}

fn parse<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(|error| Error::Invalid(format!("it is no model: {error}")))
}

/// The architecture, and the values of `input` and `classes`.
fn split(text: &str) -> Result<(Architecture, [Option<Value>; 2])> {
    let mut keys: Map<_, _> = serde_json::from_str(text)
        .map_err(|error| Error::Invalid(format!("it is no JSON object: {error}")))?;
    keys.remove("format_version").map_or(Ok(()), |version| check_version(version.as_u64()))?;
    let trained = ["input", "classes"].map(|key| keys.remove(key));
    // Read together, a fault in one of many would not say where it is.
    for (key, one) in [("layers", "layer"), ("stages", "stage")] {
        for (place, item) in keys.get(key).and_then(Value::as_array).into_iter().flatten().enumerate() {
            let read = if key == "layers" {
                parse::<super::Layer>(item.clone()).err()
            } else {
                parse::<super::Stage>(item.clone()).err()
            };
            read.map_or(Ok(()), |error| Err(Error::Invalid(format!("{error}, in {one} {}", place + 1))))?;
        }
    }
    let architecture: Architecture = parse(keys.into())?;
    architecture.check().map(|()| (architecture, trained))
}

impl Architecture {
    /// Reads a model file. Of a trained model's it takes the layers alone.
    pub fn read(path: &Path) -> Result<Self> {
        Ok(split(&read_text(path)?).map_err(|error| error.in_file(path))?.0)
    }

    /// The text of its model file.
    pub fn to_json(&self) -> String {
        Contents { format_version: FORMAT_VERSION, architecture: self, input: None, classes: None }.to_json()
    }
}

impl Model {
    /// Reads the `model.json` of a run.
    pub fn read(path: &Path) -> Result<Self> {
        Self::from_json(&read_text(path)?).map_err(|error| error.in_file(path))
    }

    fn from_json(text: &str) -> Result<Self> {
        let (architecture, [Some(input), Some(classes)]) = split(text)? else {
            return Err(Error::Invalid(
                "it has no input and no classes; give the model of a run of `train`".into(),
            ));
        };
        let model = Self { architecture, input: parse(input)?, classes: parse(classes)? };
        model.graph().map(|_| model)
    }

    /// The text of its `model.json`.
    pub fn to_json(&self) -> String {
        let Self { architecture, input, classes } = self;
        Contents { format_version: FORMAT_VERSION, architecture, input: Some(input), classes: Some(classes) }
            .to_json()
    }
}
