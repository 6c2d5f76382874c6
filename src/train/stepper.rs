//! Training steps on the device: a batch, both passes, the update and the log, with no wait between them.

use super::feed::Feed;
use super::optimizer::{ROUND_STEPS, Updater};
use super::pace::Pace;
use super::{Examples, Recipe};
use crate::autodiff::Network;
use crate::gpu::{Buffer, Kernel, Recording, params, wgsl};
use crate::nn::Model;
use crate::{Error, Result};

params! {
    pub(crate) struct TallyParams { batch: u32, log_len: u32 }
}

params! {
    pub(crate) struct Entry { loss: f32, right: f32, is_broken: u32 }
}

pub(crate) const TALLY: Kernel<TallyParams> =
    Kernel::new("tally", wgsl!("lib/crew_sum", "lib/clock", "lib/cursor", "train/tally"), &[]);

pub(super) struct Stepper<'a> {
    pub feed: Feed<'a>,
    pub updater: Updater,
    pub pace: Pace<Entry>,
    step: Recording,
    log: Buffer<Entry>,
}

impl<'a> Stepper<'a> {
    pub fn new(network: &Network, model: &Model, examples: &Examples<'a>, recipe: &Recipe) -> Result<Self> {
        // The data comes last, since only it can do with less memory.
        let mut update = Recording::new(network.gpu());
        let updater = Updater::record(&mut update, network, recipe)?;
        let feed = Feed::new(network, model, examples, Some(recipe))?;
        let mut step = feed.next_batch.clone();
        step.extend(network.training());
        step.extend(&update);
        let log = network.gpu().buffer(ROUND_STEPS as usize)?;
        step.dispatch(&TALLY, TallyParams { batch: network.batch() as u32, log_len: ROUND_STEPS })
            .read(network.output())
            .read(&updater.is_broken)
            .write(&log)
            .write(&network.clock())
            .write(&feed.cursor)
            .crews(1)?;
        Ok(Self { feed, updater, pace: Pace::new(), step, log })
    }

    /// Submits a round of steps from `first` on, and returns where it ends, which is at `end` or before.
    pub fn start(&mut self, network: &Network, recipe: &Recipe, first: u32, end: u32) -> Result<u32> {
        let (_, at_hand) = self.feed.seek((first % recipe.steps_per_epoch) as usize)?;
        let end = end.min(first + at_hand.min(self.pace.repeats()).min(ROUND_STEPS as usize) as u32);
        self.updater.plan(network, recipe, first..end)?;
        self.pace.start(&self.step, (end - first) as usize, &self.log).map(|()| end)
    }

    /// The log of the oldest round under way, whose first step is given.
    pub fn finish(&mut self, recipe: &Recipe, first: u32) -> Result<Vec<Entry>> {
        let (log, steps) = self.pace.finish()?.unwrap_or_default();
        let entry = |step: u32| match log[(step % ROUND_STEPS) as usize] {
            entry if entry.is_broken == 0 && entry.loss.is_finite() => Ok(entry),
            _ => Err(Error::Diverged { step: step + 1, lr: recipe.lr }),
        };
        (first..first + steps as u32).map(entry).collect()
    }
}
