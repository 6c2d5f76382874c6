//! The folder of a comparison: its plan and its results, and a file for each finished training.
//!
//! A training's file is named by a hash of all that decides its result, so none is ever taken for another.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use twox_hash::XxHash3_64;

use super::plan::Cell;
use super::trial::Trial;
use super::{Comparison, Plan};
use crate::{Error, Result};

const FORMAT_VERSION: u32 = 1;
const SUMMARY: &str = "comparison.json";
const TRAININGS: &str = "trainings";

/// Where a comparison keeps its work, so that it can be resumed or extended.
pub struct Folder {
    path: PathBuf,
    /// That of the last comparison in it.
    pub earlier: Option<Plan>,
}

#[derive(Deserialize)]
struct Summary {
    plan: Plan,
}

impl Folder {
    /// Looks into the folder, which need not exist. Nothing is written yet.
    pub fn open(path: &Path) -> Result<Self> {
        if path.exists() && !path.is_dir() {
            return Err(Error::file(path, "it is a file; give --out a folder"));
        }
        let summary = read::<Summary>(&path.join(SUMMARY), "give another --out")?;
        Ok(Self { path: path.to_owned(), earlier: summary.map(|summary| summary.plan) })
    }

    /// Writes `comparison.json`: the plan for a later `--resume`, and the results once there are any.
    pub(super) fn save(&self, plan: &Plan, comparison: Option<&Comparison>) -> Result<()> {
        #[derive(Serialize)]
        struct Saved<'a> {
            format_version: u32,
            plan: Plan,
            #[serde(flatten)]
            comparison: Option<&'a Comparison>,
        }
        let mut plan = plan.clone();
        plan.variants.iter_mut().for_each(|variant| variant.job = variant.job.clone().anchored());
        write(&self.path.join(SUMMARY), &Saved { format_version: FORMAT_VERSION, plan, comparison })
    }

    pub(super) fn entry(&self, cell: &Cell, setting: impl Serialize) -> Entry {
        let key = json!([env!("CARGO_PKG_VERSION"), setting, cell.subset, cell.options]);
        let subset =
            cell.subset.map_or("all".into(), |(method, keep)| format!("{method}-{:?}", f64::from(keep)));
        let name = format!(
            "{subset}-seed{}-{:016x}.json",
            cell.options.seed,
            XxHash3_64::oneshot(key.to_string().as_bytes())
        );
        Entry(self.path.join(TRAININGS).join(name))
    }
}

/// The file of one training.
pub(super) struct Entry(PathBuf);

impl Entry {
    pub fn read(&self) -> Result<Option<Trial>> {
        read(&self.0, "delete it, and that training is done again")
    }

    pub fn write(&self, trial: &Trial) -> Result<()> {
        let mut saved = json!(trial);
        saved["format_version"] = FORMAT_VERSION.into();
        write(&self.0, &saved)
    }
}

fn read<T: DeserializeOwned>(path: &Path, fix: &str) -> Result<Option<T>> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u32,
    }
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        bytes => bytes.map_err(Error::io(path, fix))?,
    };
    let refuse = |problem: String| Error::file(path, format!("{problem}; {fix}"));
    let damaged = |error| refuse(format!("it is damaged, or not from `compare` ({error})"));
    match serde_json::from_slice::<Versioned>(&bytes).map_err(damaged)?.format_version {
        FORMAT_VERSION => serde_json::from_slice(&bytes).map_err(damaged),
        other => {
            Err(refuse(format!("its format_version is {other}, and this release reads {FORMAT_VERSION}")))
        }
    }
}

fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let write = || {
        let text = serde_json::to_vec_pretty(value)?;
        fs::create_dir_all(folder)?;
        let mut draft =
            tempfile::Builder::new().prefix(".draft-").make_in(folder, |path| fs::File::create_new(path))?;
        draft.write_all(&text)?;
        draft.as_file().sync_data()?;
        draft.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(Error::io(path, "give --out a folder that you can write to"))
}
