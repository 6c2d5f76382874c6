//! One training on one subset.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::arena::Arena;
use super::picker::Subset;
use super::plan::Cell;
use super::{Point, Protocol};
use crate::gpu::Gpu;
use crate::select::Fallback;
use crate::train::{Examples, Scores, Training};
use crate::{Error, Monitor, Result};

/// A small subset has hundreds of epochs, and validating each would take longer than training.
const MOST_POINTS: u32 = 30;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Trial {
    pub kept: usize,
    pub fallback: Option<Fallback>,
    pub selection_seconds: f64,
    pub training_seconds: f64,
    pub curve: Vec<Point>,
    /// On what the protocol scores. A training that diverged has none.
    pub figures: Option<Figures>,
    pub test_accuracy: Option<f64>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Figures {
    pub accuracy: f64,
    pub balanced_accuracy: f64,
    pub loss: f64,
}

impl Trial {
    pub fn run(
        gpu: &Gpu,
        cell: &Cell,
        arena: &Arena,
        subset: &Subset,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let part = |is_kept: bool| {
            let samples =
                arena.pool.samples().iter().zip(&subset.selected).filter(|&(_, &own)| own == is_kept);
            Examples::new(arena.pool.dataset(), samples.map(|(&sample, _)| sample).collect())
        };
        let (kept, remainder) =
            (part(true)?, (arena.protocol == Protocol::Remainder).then(|| part(false)).transpose()?);
        let mut trial = Self {
            kept: kept.samples().len(),
            fallback: subset.fallback,
            selection_seconds: subset.seconds,
            ..Self::default()
        };
        match trial.train(Training::new(gpu, &kept, None, &cell.options)?, arena, remainder.as_ref(), monitor)
        {
            Ok(()) | Err(Error::Diverged { .. }) => Ok(trial),
            Err(error) => Err(error),
        }
    }

    fn train(
        &mut self,
        mut training: Training,
        arena: &Arena,
        remainder: Option<&Examples>,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let score = |training: &Training, examples: Option<&Examples>| -> Result<Option<Scores>> {
            Ok(examples.map(|examples| training.score(examples, monitor)).transpose()?.flatten())
        };
        let epochs = training.recipe().epochs();
        let every = if remainder.is_some() { 1 } else { epochs.div_ceil(MOST_POINTS) };
        let mut validated = None;
        loop {
            let started = Instant::now();
            let Some(epoch) = training.next_epoch(monitor)? else { break };
            self.training_seconds += started.elapsed().as_secs_f64();
            if epoch.epoch % every == 0 || epoch.epoch == epochs {
                validated = score(&training, remainder.or(arena.validation.as_ref()))?;
                let (validation_loss, validation_accuracy) =
                    validated.as_ref().map(|scores| (scores.loss, scores.accuracy)).unzip();
                let (step, loss, accuracy) = (epoch.step, epoch.loss, epoch.accuracy);
                self.curve.push(Point {
                    epoch: epoch.epoch,
                    step,
                    loss,
                    accuracy,
                    validation_loss,
                    validation_accuracy,
                });
            }
        }
        let tested = score(&training, arena.test.as_ref())?;
        self.test_accuracy = tested.as_ref().map(|scores| scores.accuracy);
        let figures =
            |Scores { accuracy, balanced_accuracy, loss, .. }| Figures { accuracy, balanced_accuracy, loss };
        self.figures = (if remainder.is_some() { validated } else { tested }).map(figures);
        Ok(())
    }
}
