//! The report of `train`.

use super::chart::{Chart, Series};
use super::page::{Block, MOST_CLASSES, only_the_first};
use super::selection::disagreements;
use super::text::{percent, spelled};
use super::{Report, Table};
use crate::Result;
use crate::error::ensure;
use crate::train::{Epoch, Examples, Predictions, Scores, Training};

impl Report {
    /// Of a run so far, with any test examples and its predictions for them.
    pub fn of_training(training: &Training, test: Option<(&Examples, &Predictions)>) -> Result<Self> {
        let (model, epochs) = (training.model(), &training.record().epochs);
        let place = |examples: &Examples| {
            format!("{} samples of {}", examples.samples().len(), examples.dataset().origin().place())
        };
        let mut about =
            Vec::from_iter(["training", "validation"].into_iter().zip(training.examples().map(place)));
        about.extend(test.map(|(examples, _)| ("test", place(examples))));
        about.push(("recipe", training.recipe().to_string()));
        let title = format!(
            "{} on {} classes of {}",
            model.architecture,
            model.classes.len(),
            spelled(model.input.shape)
        );
        let mut report = Self::new("train", title, about);

        let scores = test.and_then(|(_, predictions)| predictions.scores.as_ref());
        if let Some(scores) = scores {
            report.fact(percent(scores.accuracy), "test accuracy");
            report.fact(percent(scores.balanced_accuracy), "balanced test accuracy");
        }
        if let Some(result) = training.record().result() {
            result
                .validation_accuracy
                .into_iter()
                .for_each(|accuracy| report.fact(percent(accuracy), "validation accuracy"));
            let which = training
                .record()
                .best_epoch
                .map_or("the last epoch".into(), |best| format!("epoch {best}, the best"));
            report.fact(percent(result.accuracy), format!("training accuracy in {which}"));
        }
        report.fact(training.graph().parameter_count(), "parameters");

        let series = |name, colour, figure: fn(&Epoch) -> Option<f64>| {
            Series::new(
                name,
                colour,
                epochs.iter().filter_map(|epoch| Some((epoch.epoch.into(), figure(epoch)?))),
            )
        };
        let losses = vec![
            series("training", 0, |epoch| Some(epoch.loss)),
            series("validation", 1, |epoch| epoch.validation_loss),
        ];
        let accuracies = vec![
            series("training", 0, |epoch| Some(100.0 * epoch.accuracy)),
            series("validation", 1, |epoch| Some(100.0 * epoch.validation_accuracy?)),
        ];
        let entropies = vec![
            series("kernels", 0, |epoch| epoch.kernel_entropy_bits),
            Series::new(
                "images",
                1,
                epochs.iter().filter_map(|epoch| Some((epoch.epoch.into(), training.image_entropy()?))),
            ),
        ];
        let charts = [
            Chart::new("Loss", "epoch", losses),
            Chart::new("Accuracy in %", "epoch", accuracies),
            Chart::new(
                "Learning rate",
                "epoch",
                vec![series("last step", 0, |epoch| Some(epoch.learning_rate))],
            ),
            Chart::new("Local entropy in bits", "epoch", entropies),
        ];
        let text = "Training figures are the means over an epoch's batches, and the others are from its end. \
                    The validation loss is always the cross-entropy.";
        report.section("Learning curves", text, [Block::Charts(charts.into_iter().flatten().collect())]);

        if let Some(((examples, predictions), scores)) = test.zip(scores) {
            report.add_mistakes(examples, predictions, &model.classes)?;
            let text = format!(
                "The share of each class's test samples that is right, the weakest first.{}",
                only_the_first(model.classes.len())
            );
            report.section("Classes", text, [Block::Table(recalls(scores, predictions, &model.classes))]);
        }
        Ok(report)
    }

    fn add_mistakes(
        &mut self,
        examples: &Examples,
        predictions: &Predictions,
        names: &[String],
    ) -> Result<()> {
        ensure!(
            examples.samples().len() == predictions.samples.len(),
            "a report needs the predictions for those examples"
        );
        let mut mistakes = Vec::from_iter(examples.samples().iter().zip(&predictions.samples));
        mistakes.retain(|(_, prediction)| prediction.label.is_some_and(|label| label != prediction.class));
        mistakes.sort_by(|(_, a), (_, b)| b.loss.total_cmp(&a.loss));
        let worst = mistakes
            .iter()
            .map(|&(&sample, prediction)| (sample as usize, names[prediction.class as usize].clone()));
        if let Some(gallery) = disagreements(examples.dataset(), worst)? {
            self.section(
                "Worst mistakes",
                "The test samples whose labels the network finds least probable.",
                [gallery],
            );
        }
        Ok(())
    }
}

fn recalls(scores: &Scores, predictions: &Predictions, names: &[String]) -> Table {
    let mut mistaken_for = vec![Vec::new(); names.len()];
    for prediction in &predictions.samples {
        let label = prediction.label.filter(|&label| label != prediction.class);
        label.into_iter().for_each(|label| mistaken_for[label as usize].push(prediction.class));
    }
    let mut classes = Vec::from_iter(
        scores.recall.iter().enumerate().filter_map(|(class, &recall)| Some((class, recall?))),
    );
    classes.sort_by(|a, b| a.1.total_cmp(&b.1));
    let row = |(class, recall): (usize, f64)| {
        let others = &mut mistaken_for[class];
        others.sort_unstable();
        let commonest = others.chunk_by(u32::eq).max_by_key(|run| run.len());
        let cells = [
            ("class", names[class].clone()),
            ("most often taken for", commonest.map(|run| names[run[0] as usize].clone()).unwrap_or_default()),
            ("samples", scores.counts[class].to_string()),
            ("recall", percent(recall)),
        ];
        cells.map(|(name, cell)| (name.into(), cell)).into()
    };
    Table::new(classes.into_iter().take(MOST_CLASSES).map(row).collect(), 2, "")
}
