//! A job with its run folder: saved at each epoch, and resumed from there.

use std::path::Path;
use std::thread::{self, ScopedJoinHandle};

use super::folder::{Folder, Saved, Setup};
use super::{Epoch, Examples, Job, Options, Recipe, Trained, Training};
use crate::error::{ensure, joined};
use crate::{Error, Monitor, Result};

/// A [`Job`] that has a run folder to itself.
pub struct Session {
    job: Job,
    folder: Folder,
    saved: Option<Saved>,
}

impl Session {
    /// Claims the folder, by default `run`, `run-2` and so on. One that holds a run is refused, unless that is
    /// to be resumed. `job` then gets that run's job, to build on with [`Job::filled_from`].
    pub fn new(
        out: Option<&Path>,
        resumes: bool,
        job: impl FnOnce(Option<Job>) -> Result<Job>,
    ) -> Result<Self> {
        let (mut folder, saved) = Folder::claim(out.unwrap_or(&Folder::default_path(resumes)), resumes)?;
        let earlier = saved.as_ref().map(|saved| saved.setup.job.clone());
        let earlier = earlier.or_else(|| folder.abandoned_job().filter(|_| resumes));
        let is_new = earlier.is_none();
        let job = job(earlier)?;
        if resumes
            && is_new
            && job
                == (Job { options: Options { lr: job.options.lr, ..Options::default() }, ..Job::default() })
        {
            return Err(Error::file(
                &folder.path,
                "it holds no run to resume; check --out, or name the data and the options to start one",
            ));
        }
        folder.announce(&job.clone().anchored())?;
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

    /// Takes a new training of the job to its `init` or to where the saved run was, and refuses one that differs from
    /// that in anything but the learning rate. Then it trains to the end, saving after each epoch and when interrupted.
    pub fn run(
        &self,
        training: &mut Training,
        monitor: &dyn Monitor,
        mut on_epoch: impl FnMut(&Epoch) -> Result<()>,
    ) -> Result<()> {
        let (job, model, recipe) =
            (self.job.clone().anchored(), training.model().to_json(), *training.recipe());
        let setup =
            &Setup { job, recipe, model, fingerprint: Examples::digest(training.examples(), monitor)? };
        let graph = &training.graph().clone();
        if let Some(saved) = &self.saved {
            check_same(saved, setup).map_err(|error| error.in_file(self.path()))?;
            training.restore(&saved.checkpoint(graph)?)?;
        } else if let Some(init) = &self.job.init {
            Trained::read(init)
                .and_then(|Trained { model, weights }| training.start_from(&model, &weights))?;
        }
        training.record().epochs.iter().try_for_each(&mut on_epoch)?;

        thread::scope(|scope| {
            // Each save runs beside the next epoch. Epochs that are faster than the disk do not wait for it.
            let mut saving: Option<ScopedJoinHandle<Result<()>>> = None;
            let trained = (|| loop {
                let outcome = training.next_epoch(monitor);
                let is_last = matches!(outcome, Ok(None) | Err(Error::Interrupted));
                let is_due = matches!(outcome, Ok(Some(epoch)) if epoch.step < recipe.steps)
                    && saving.as_ref().is_none_or(ScopedJoinHandle::is_finished);
                if is_last || is_due {
                    let checkpoint = training.checkpoint()?;
                    saving.take().map_or(Ok(()), joined)?;
                    saving = Some(scope.spawn(move || self.folder.save(setup, graph, &checkpoint)));
                }
                let Some(epoch) = outcome? else { return Ok(()) };
                on_epoch(&epoch)?;
            })();
            saving.map_or(Ok(()), joined).and(trained)
        })
    }
}

fn check_same(Saved { setup: saved, record, .. }: &Saved, now: &Setup) -> Result<()> {
    const FIX: &str = "--resume takes the run's own data and options, and another --out starts anew";
    let [before, after] = [saved, now].map(|setup| &setup.job.options.model);
    ensure!(before == after, "it holds a run of another --model or --width, a {before}; {FIX}");
    ensure!(saved.job.init == now.job.init, "its run did not start from that --init; {FIX}");
    ensure!(saved.recipe.seed == now.recipe.seed, "its run has --seed {}; {FIX}", saved.recipe.seed);
    ensure!(
        saved.fingerprint == now.fingerprint && saved.model == now.model,
        "its run was trained or validated on other samples, or read them in another way; {FIX}"
    );
    let [before, after] = [saved, now].map(|setup| serde_json::json!(Recipe { lr: 0.0, ..setup.recipe }));
    let differing = before.as_object().into_iter().flatten().find(|(key, value)| after[key] != **value);
    if let Some((key, value)) = differing {
        return Err(Error::Invalid(format!(
            "its run has {} {value}, not {}; {FIX}",
            key.replace('_', " "),
            after[key]
        )));
    }
    let is_finished = record.step == saved.recipe.steps;
    ensure!(
        !is_finished || saved.recipe.lr == now.recipe.lr,
        "its run is finished, so no step is left for another --lr; {FIX}"
    );
    Ok(())
}
