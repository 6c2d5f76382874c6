//! The run folder.
//!
//! The checkpoint holds all of a run, so replacing that one file saves it. The others are written from it.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Checkpoint, Epoch, Job, Recipe, Record};
use crate::autodiff::{Graph, Weights};
use crate::nn::{Model, TensorFile, TensorWriter};
use crate::{Error, Result};

const MODEL: &str = "model.json";
const WEIGHTS: &str = "model.safetensors";
const HISTORY: &str = "history.csv";
const CHECKPOINT: &str = "checkpoint.safetensors";
/// It also holds the job, for a run that is killed before its first checkpoint.
const LOCK: &str = ".lock";
/// Where each file is written before it takes its place.
const DRAFT: &str = ".draft";
const MOMENTS: [&str; 2] = ["optimizer.first.", "optimizer.second."];
const BEST: &str = "best.";

/// What a run was started with.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Setup {
    pub job: Job,
    pub recipe: Recipe,
    /// The text of `model.json`.
    pub model: String,
    /// Of the values and the labels that it trains and validates on.
    pub fingerprint: String,
}

/// A checkpoint file.
pub(super) struct Saved {
    pub setup: Setup,
    pub record: Record,
    file: TensorFile,
}

impl Saved {
    /// That of a run folder, if it has one.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(CHECKPOINT);
        let read = |_| {
            let file = TensorFile::read(&path)?;
            file.parse_text().map(|(setup, record)| Self { setup, record, file })
        };
        path.symlink_metadata().ok().map(read).transpose()
    }

    pub fn checkpoint(&self, graph: &Graph) -> Result<Checkpoint> {
        let weights = self.file.weights("", graph)?;
        let moment = |prefix: &&str| {
            let mut flat = vec![0.0; weights.parameters.len()];
            self.file.fill(prefix, graph.parameters(), &mut flat).map(|()| flat)
        };
        let moments =
            MOMENTS[..self.setup.recipe.optimizer.moments()].iter().map(moment).collect::<Result<_>>()?;
        let best = self.record.best_epoch.map(|_| self.file.weights(BEST, graph)).transpose()?;
        Ok(Checkpoint { record: self.record.clone(), weights, moments, best })
    }
}

/// A run folder that this process alone writes to. One in which nothing was saved goes away again.
pub(super) struct Folder {
    pub path: PathBuf,
    was_there: bool,
    lock: File,
}

impl Folder {
    /// Without a name: `run`, `run-2` and so on, the first that is free or, to resume, the last that is not.
    pub fn default_path(resumes: bool) -> PathBuf {
        let path = |number| PathBuf::from(if number > 1 { format!("run-{number}") } else { "run".into() });
        let free = (1..).find(|&number| path(number).symlink_metadata().is_err()).unwrap_or(1);
        path(free - u32::from(resumes))
    }

    /// With the checkpoint to resume from, if that is wanted and there is one.
    pub fn claim(path: &Path, resumes: bool) -> Result<(Self, Option<Saved>)> {
        let refuse = |problem: &str| Err(Error::file(path, problem));
        let failed = Error::io(path, "give --out a folder that you can write to");
        let has = |name: &str| path.join(name).symlink_metadata().is_ok();
        let (was_there, has_results) =
            (path.exists(), || [MODEL, WEIGHTS, HISTORY].into_iter().find(|name| has(name)));
        if was_there && !path.is_dir() {
            return refuse("it is a file; give --out a folder");
        }
        fs::create_dir_all(path).map_err(&failed)?;
        let lock = File::options()
            .create(true)
            .truncate(false)
            .read(true)
            .write(true)
            .open(path.join(LOCK))
            .map_err(&failed)?;
        // Some network file systems have no locks.
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return refuse("another process is training into it; wait for that, or give another --out");
        }
        let folder = Self { path: path.to_owned(), was_there, lock };
        match (has(CHECKPOINT), has_results()) {
            (true, _) if resumes => Ok((folder, Saved::read(path)?)),
            (true, _) => {
                refuse("it holds another run; give another --out, or --resume to go on with that one")
            }
            (false, Some(name)) => {
                refuse(&format!("it holds a {name} but no {CHECKPOINT} to resume from; give another --out"))
            }
            (false, None) => Ok((folder, None)),
        }
    }

    /// What a process that was killed here had set out to do.
    pub fn abandoned_job(&self) -> Option<Job> {
        serde_json::from_reader(io::BufReader::new(&self.lock)).ok()
    }

    pub fn announce(&mut self, job: &Job) -> Result<()> {
        let text = serde_json::to_vec(job).map_err(unsavable)?;
        // Writing over the same job leaves it whole at every moment.
        let written = self
            .lock
            .rewind()
            .and_then(|()| self.lock.write_all(&text))
            .and_then(|()| self.lock.set_len(text.len() as u64));
        written.map_err(Error::io(&self.path, "make room on its disk"))
    }

    pub fn has_checkpoint(&self) -> bool {
        self.path.join(CHECKPOINT).exists()
    }

    pub fn save(&self, setup: &Setup, graph: &Graph, checkpoint: &Checkpoint) -> Result<()> {
        let mut tensors = TensorWriter::of(graph, &checkpoint.weights);
        let weights = match &checkpoint.best {
            Some(best) => {
                best.lists(graph).into_iter().for_each(|(list, flat)| tensors.add(BEST, list, flat));
                TensorWriter::of(graph, best).to_bytes(None)
            }
            None => tensors.to_bytes(None),
        };
        MOMENTS
            .iter()
            .zip(&checkpoint.moments)
            .for_each(|(prefix, flat)| tensors.add(prefix, graph.parameters(), flat));
        let state = serde_json::to_string(&(setup, &checkpoint.record)).map_err(unsavable)?;
        let write = || {
            self.replace(CHECKPOINT, &tensors.to_bytes(Some(&state)))?;
            self.replace(MODEL, setup.model.as_bytes())?;
            self.replace(WEIGHTS, &weights)?;
            self.replace(HISTORY, &history(&checkpoint.record.epochs)?)
        };
        write().map_err(Error::io(&self.path, "make room on its disk, and go on with --resume"))
    }

    fn replace(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut draft = File::create(self.path.join(DRAFT))?;
        draft.write_all(bytes)?;
        draft.sync_data()?;
        fs::rename(self.path.join(DRAFT), self.path.join(name))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // What cannot be removed does no harm.
        let _ = [DRAFT, LOCK].map(|name| fs::remove_file(self.path.join(name)));
        if !self.was_there {
            let _ = fs::remove_dir(&self.path);
        }
    }
}

pub(super) fn unsavable(error: serde_json::Error) -> Error {
    Error::Invalid(format!("the run cannot be saved: {error}; rename its files"))
}

fn history(epochs: &[Epoch]) -> io::Result<Vec<u8>> {
    let header =
        "epoch,step,learning_rate,loss,accuracy,validation_loss,validation_accuracy,kernel_entropy_bits\n";
    let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::from(header));
    epochs.iter().try_for_each(|epoch| table.serialize(epoch))?;
    table.into_inner().map_err(csv::IntoInnerError::into_error)
}

/// A model and its weights, as a run left them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// What `model.json` holds.
    pub model: Model,
    /// What `model.safetensors` holds.
    pub weights: Weights,
}

impl Trained {
    /// Reads a run folder. Only those two files must be there.
    pub fn read(folder: &Path) -> Result<Self> {
        if !folder.join(MODEL).exists() {
            let fix = if folder.join(CHECKPOINT).exists() {
                "finish the run with `train --resume`"
            } else {
                "name the --out of `train`"
            };
            return Err(Error::file(folder, format!("it is no folder with a {MODEL}; {fix}")));
        }
        let model = Model::read(&folder.join(MODEL))?;
        let weights = TensorFile::read(&folder.join(WEIGHTS))?.weights("", &model.graph()?)?;
        Ok(Self { model, weights })
    }

    /// The recipe of the run in a folder and how far it came, if its checkpoint is there.
    pub fn history(folder: &Path) -> Result<Option<(Recipe, Record)>> {
        Ok(Saved::read(folder)?.map(|saved| (saved.setup.recipe, saved.record)))
    }

    /// The files of a run, which nothing else may overwrite.
    pub fn files(folder: &Path) -> [PathBuf; 4] {
        [MODEL, WEIGHTS, HISTORY, CHECKPOINT].map(|name| folder.join(name))
    }
}
