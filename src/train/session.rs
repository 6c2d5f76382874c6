//! A job with its run folder: saved at each epoch, and resumed from there.

use std::hash::Hasher;
use std::path::Path;
use std::thread;

use twox_hash::XxHash3_64;

use super::folder::{Folder, Saved, Setup};
use super::{Epoch, Examples, Job, Recipe, Training};
use crate::error::{ensure, joined};
use crate::{Error, Monitor, Result};

/// A [`Job`] that has a run folder to itself.
pub struct Session {
    job: Job,
    folder: Folder,
    saved: Option<Saved>,
}

impl Session {
    /// Claims the folder, by default `run`, `run-2` and so on. One that holds a run is refused, unless
    /// that is to be resumed. What the job then leaves at its default is taken from that run.
    pub fn new(job: Job, out: Option<&Path>, resumes: bool) -> Result<Self> {
        let (folder, saved) = Folder::claim(out.unwrap_or(&Folder::default_path(resumes)), resumes)?;
        let job = job.filled_from(saved.as_ref().map_or(&job, |saved| &saved.setup.job))?;
        Ok(Self { job, folder, saved })
    }

    /// What to train.
    pub fn job(&self) -> &Job {
        &self.job
    }

    /// The run folder.
    pub fn path(&self) -> &Path {
        &self.folder.path
    }

    /// Whether the folder had a checkpoint to go on from.
    pub fn resumes(&self) -> bool {
        self.saved.is_some()
    }

    /// Whether it has one now.
    pub fn has_checkpoint(&self) -> bool {
        self.folder.has_checkpoint()
    }

    /// Takes a new training of the job to where the saved run was, and refuses one that differs from it
    /// in anything but the learning rate. Then it trains to the end, saving after each epoch and when interrupted.
    pub fn run(
        &self,
        training: &mut Training,
        monitor: &dyn Monitor,
        mut on_epoch: impl FnMut(&Epoch) -> Result<()>,
    ) -> Result<()> {
        let (job, model, recipe) =
            (self.job.clone().anchored(), training.model().to_json(), *training.recipe());
        let setup = &Setup { job, recipe, model, fingerprint: fingerprint(training.examples(), monitor)? };
        let graph = &training.graph().clone();
        if let Some(saved) = &self.saved {
            check_same(&saved.setup, setup).map_err(|error| error.in_file(self.path()))?;
            training.restore(&saved.checkpoint(graph)?)?;
        }
        training.record().epochs.iter().try_for_each(&mut on_epoch)?;

        thread::scope(|scope| {
            // Each save runs beside the next epoch.
            let mut saving = None;
            let mut save = |training: Option<&Training>| {
                let checkpoint = training.map(Training::checkpoint).transpose();
                saving.take().map_or(Ok(()), joined)?;
                saving = checkpoint?
                    .map(|checkpoint| scope.spawn(move || self.folder.save(setup, graph, &checkpoint)));
                Ok(())
            };
            let mut train = || {
                // A run that was killed between two files of its last save has them written again.
                if training.record().epochs.len() as u32 == recipe.epochs() {
                    save(Some(training))?;
                }
                loop {
                    match training.next_epoch(monitor) {
                        Ok(Some(epoch)) => save(Some(training)).and_then(|()| on_epoch(&epoch))?,
                        Err(Error::Interrupted) => return save(Some(training)).and(Err(Error::Interrupted)),
                        other => return other.map(drop),
                    }
                }
            };
            let trained = train();
            save(None).and(trained)
        })
    }
}

fn check_same(saved: &Setup, now: &Setup) -> Result<()> {
    const FIX: &str = "--resume takes the run's own data and options, and another --out starts anew";
    let [before, after] = [saved, now].map(|setup| &setup.job.options.model);
    ensure!(before == after, "it holds a run of another --model or --width, a {before}; {FIX}");
    ensure!(saved.recipe.seed == now.recipe.seed, "its run has --seed {}; {FIX}", saved.recipe.seed);
    ensure!(
        saved.fingerprint == now.fingerprint && saved.model == now.model,
        "its run was trained or validated on other samples, or read them in another way; {FIX}"
    );
    let [before, after] = [saved, now].map(|setup| serde_json::json!(Recipe { lr: 0.0, ..setup.recipe }));
    let differing = before.as_object().into_iter().flatten().find(|(key, value)| after[key] != **value);
    differing.map_or(Ok(()), |(key, value)| {
        Err(Error::Invalid(format!(
            "its run has {} {value}, not {}; {FIX}",
            key.replace('_', " "),
            after[key]
        )))
    })
}

/// Of the examples' values and labels.
fn fingerprint<'a>(all: impl Iterator<Item = &'a Examples<'a>>, monitor: &dyn Monitor) -> Result<String> {
    const PIECE_BYTES: usize = 4 << 20;
    let (mut hasher, mut rows) = (XxHash3_64::new(), Vec::new());
    for examples in all {
        let (dataset, samples) = (examples.dataset(), examples.samples());
        let (element, labels) = (dataset.element(), dataset.labels());
        let stride = dataset.shape().values() * element.bytes();
        let piece_len = PIECE_BYTES.div_ceil(stride);
        for (number, piece) in samples.chunks(piece_len).enumerate() {
            monitor.checkpoint("checking", number * piece_len, samples.len())?;
            rows.resize(piece.len() * stride, 0);
            dataset.gather(piece, element, &mut rows, stride)?;
            hasher.write(&rows);
            piece.iter().for_each(|&sample| hasher.write(&labels.classes()[sample as usize].to_le_bytes()));
        }
    }
    Ok(format!("{:016x}", hasher.finish()))
}
