use crate::{Error, Result};

/// Follows a long job, and can stop it. `&()` ignores progress and never stops.
pub trait Monitor: Sync {
    /// Called as `stage` advances, with `done` out of `total` units behind it.
    fn progress(&self, _stage: &'static str, _done: u64, _total: u64) {}

    /// Asked between pieces of work. `true` ends the job with [`Error::Interrupted`].
    fn should_stop(&self) -> bool {
        false
    }
}

impl Monitor for () {}

impl dyn Monitor + '_ {
    /// Reports progress, and fails if the job should stop.
    pub(crate) fn checkpoint(&self, stage: &'static str, done: usize, total: usize) -> Result<()> {
        self.progress(stage, done as u64, total as u64);
        if self.should_stop() { Err(Error::Interrupted) } else { Ok(()) }
    }
}
