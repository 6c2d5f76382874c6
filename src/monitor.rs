use crate::{Error, Result};

/// Follows a long job, and can stop it. `&()` ignores progress and never stops.
pub trait Monitor: Sync {
    /// Called as `stage` advances, with `done` out of `total` units behind it.
    fn progress(&self, _stage: &'static str, _done: u64, _total: u64) {}

    /// Called as training advances, in place of [`progress`](Self::progress).
    fn training(&self, _status: &TrainingStatus) {}

    /// Called as a job of several tasks starts one, with `done` out of `total` behind it.
    fn task(&self, _name: &str, _done: usize, _total: usize) {}

    /// Asked between pieces of work. `true` ends the job with [`Error::Interrupted`].
    fn should_stop(&self) -> bool {
        false
    }
}

/// Where training stands.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TrainingStatus {
    /// The current epoch, from 1.
    pub epoch: u32,
    /// The epochs of the whole run.
    pub epochs: u32,
    /// The steps that are done.
    pub step: u32,
    /// The steps of the whole run.
    pub steps: u32,
    /// The samples of each step.
    pub batch: usize,
    /// The mean loss in this epoch so far.
    pub loss: f64,
    /// The share of its samples that were classified right.
    pub accuracy: f64,
    /// The pace of the steps so far.
    pub samples_per_second: f64,
}

impl Monitor for () {}

/// Shows a training that is part of another job as one stage of it.
pub(crate) struct AsStage<'a>(pub &'static str, pub &'a dyn Monitor);

impl Monitor for AsStage<'_> {
    fn training(&self, status: &TrainingStatus) {
        self.1.progress(self.0, status.step.into(), status.steps.into());
    }

    fn should_stop(&self) -> bool {
        self.1.should_stop()
    }
}

impl dyn Monitor + '_ {
    /// Reports progress, and fails if the job should stop.
    pub(crate) fn checkpoint(&self, stage: &'static str, done: usize, total: usize) -> Result<()> {
        self.progress(stage, done as u64, total as u64);
        if self.should_stop() { Err(Error::Interrupted) } else { Ok(()) }
    }
}
