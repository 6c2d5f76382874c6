//! A comparison in words and tables, which the terminal and the page share.

use super::Table;
use super::text::spelled;
use crate::compare::{Comparison, Equal, Estimate, Outcome, Protocol, Setting};

/// The most epochs that a table of losses lists.
const MOST_EPOCHS: usize = 20;

/// The mean with the half width of its interval, the difference from the baseline, and the p-value.
fn cells(name: &str, estimate: &Estimate, gain: f64, places: usize) -> [(String, String); 3] {
    let half = estimate.interval.map(|[low, high]| format!(" ± {:.places$}", gain * (high - low) / 2.0));
    let mean = estimate.mean.map(|mean| format!("{:.places$}{}", gain * mean, half.unwrap_or_default()));
    let difference = estimate.difference.map(|difference| format!("{:+.places$}", gain * difference));
    let p = estimate.p_value.map(p_value);
    [(name, mean), ("gain", difference), ("p", p)].map(|(name, cell)| (name.into(), cell.unwrap_or_default()))
}

pub(super) fn p_value(p: f64) -> String {
    if p < 0.001 { "<0.001".into() } else { format!("{p:.3}") }
}

fn seconds(seconds: f64) -> String {
    if seconds == 0.0 { String::new() } else { format!("{seconds:.*} s", if seconds < 1.0 { 2 } else { 1 }) }
}

impl Comparison {
    /// What was done, under a word each.
    pub(crate) fn method(&self) -> Vec<(&'static str, String)> {
        let Setting { data, samples, classes, shape, test_data, test_samples, .. } = &self.setting;
        let shape = shape.map(spelled).unwrap_or_default();
        let test = match test_data {
            Some(place) => format!("{test_samples} samples of {place}"),
            None => format!("{test_samples} samples that were split off first"),
        };
        let mut models = Vec::from_iter(self.results.iter().map(|result| &*result.model));
        models.dedup();
        let equal = if self.equal == Equal::Steps { "steps" } else { "epochs" };
        let seeds = if self.seeds == 1 { "one seed".into() } else { format!("{} seeds", self.seeds) };

        let mut lines =
            vec![("data", data.clone()), ("samples", format!("{samples} of {shape} in {classes} classes"))];
        lines.extend((*test_samples > 0).then_some(("test", test)));
        lines.push((
            "training",
            format!("{}, the same {equal} for every subset, {seeds}", models.join(" and ")),
        ));
        lines
    }

    pub(crate) fn table(&self) -> Table {
        let is_paper = self.protocol == Protocol::Remainder;
        let has_variants = self.results.iter().any(|result| result.variant.is_some());
        let has_several_pools = self
            .results
            .iter()
            .any(|one| self.results.iter().any(|other| one.keep == other.keep && one.kept != other.kept));
        let row = |result: &Outcome| {
            let cell = |name: &str, text: String| (name.to_owned(), text);
            let mut row = vec![
                cell("variant", result.variant.clone().unwrap_or_default()),
                cell("method", result.name()),
                cell("kept", result.keep.to_string()),
                cell("samples", if has_several_pools { result.kept.to_string() } else { String::new() }),
                cell("steps", result.steps.to_string()),
            ];
            row.extend(cells("accuracy", &result.accuracy, 100.0, 2));
            if result.accuracy.mean.is_none() {
                row[5].1 = "diverged".into();
            }
            row.extend(cells("balanced", &result.balanced_accuracy, 100.0, 2));
            if has_variants {
                row.extend(cells("gap", &result.gap, 100.0, 2).into_iter().take(1));
            }
            if is_paper {
                row.extend(cells("loss", &result.loss, 1.0, 3).into_iter().take(1));
                row.extend(cells("test", &result.test_accuracy, 100.0, 2).into_iter().take(1));
            }
            row.extend([
                cell("select", seconds(result.selection_seconds)),
                cell("train", seconds(result.training_seconds)),
            ]);
            row
        };

        let mut caption = format!("in % of the {}", if is_paper { "remainder" } else { "test set" });
        caption.extend((self.seeds > 1).then_some(", ± the 95% interval"));
        let mut baselines =
            Vec::from_iter(self.results.iter().filter_map(|result| result.baseline.as_deref()));
        baselines.sort_by_key(|&baseline| baseline != "random");
        baselines.dedup();
        if !baselines.is_empty() {
            caption += &format!("; gain is over {}", baselines.join(", or else over "));
            caption.extend((self.seeds > 1).then_some(", and p from a paired t-test"));
        }
        if has_variants {
            caption += "; gap is how far the training samples score higher";
        }
        Table::new(self.results.iter().map(row).collect(), 2, caption)
    }

    /// The loss on the remainder, with a row for some of the epochs.
    pub(crate) fn loss_table(&self) -> Table {
        let epochs = self.results.iter().map(|result| result.epochs.len()).max().unwrap_or_default();
        let row = |epoch: usize| {
            let loss = |result: &Outcome| {
                result.epochs.get(epoch - 1)?.validation_loss.map(|loss| format!("{loss:.4}"))
            };
            let losses =
                self.results.iter().map(|result| (result.full_name(), loss(result).unwrap_or_default()));
            std::iter::once(("epoch".into(), epoch.to_string())).chain(losses).collect()
        };
        let shown = (1..=epochs)
            .filter(|&epoch| epoch == 1 || epoch == epochs || epoch % epochs.div_ceil(MOST_EPOCHS) == 0);
        Table::new(shown.map(row).collect(), 0, "the loss on the remainder, as the mean over the seeds")
    }
}
