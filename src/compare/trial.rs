//! One training on one subset.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::Protocol;
use super::arena::Arena;
use super::picker::Subset;
use super::plan::Cell;
use crate::gpu::Gpu;
use crate::select::Fallback;
use crate::train::{Epoch, Examples, Scores, Training};
use crate::{Error, Monitor, Result};

/// A small subset has hundreds of epochs, and validating each would take longer than training.
const MOST_POINTS: u32 = 30;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Trial {
    pub kept: usize,
    pub fallback: Option<Fallback>,
    pub selection_seconds: f64,
    pub training_seconds: f64,
    pub curve: Vec<Epoch>,
    /// On what the protocol scores. A training that diverged has none.
    pub figures: Option<Figures>,
    pub test_accuracy: Option<f64>,
    pub training_accuracy: Option<f64>,
    pub cautions: Vec<String>,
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
        let mut training = Training::new(gpu, &kept, None, &cell.options)?;
        arena.init.iter().try_for_each(|init| training.start_from(&init.model, &init.weights))?;
        match trial.train(training, arena, remainder.as_ref(), monitor) {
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
        let validates_all = remainder.is_some() || training.recipe().schedule.melts();
        let (every, mut validated) = (epochs.div_ceil(MOST_POINTS), None);
        for number in 1..=epochs {
            let (started, is_point) =
                (Instant::now(), remainder.is_some() || number % every == 0 || number == epochs);
            let validate = |training: &mut Training| {
                self.training_seconds += started.elapsed().as_secs_f64();
                validated = score(
                    training,
                    remainder.or(arena.validation.as_ref()).filter(|_| validates_all || is_point),
                )?;
                Ok(validated.clone())
            };
            let epoch = training.next_epoch_with(monitor, validate)?;
            self.curve.extend(epoch.filter(|_| is_point));
        }
        self.cautions = training.cautions();
        self.training_accuracy = training.plain_accuracy(monitor)?;
        let tested = score(&training, arena.test.as_ref())?;
        self.test_accuracy = tested.as_ref().map(|scores| scores.accuracy);
        let figures =
            |Scores { accuracy, balanced_accuracy, loss, .. }| Figures { accuracy, balanced_accuracy, loss };
        self.figures = (if remainder.is_some() { validated } else { tested }).map(figures);
        Ok(())
    }
}
