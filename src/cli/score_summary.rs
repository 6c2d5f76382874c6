//! What `train` and `predict` say of scores.

use super::data_summary;
use crate::train::Scores;

fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

pub fn figures(scores: &Scores) -> String {
    let [accuracy, balanced] = [scores.accuracy, scores.balanced_accuracy].map(percent);
    format!("{accuracy} accuracy, {balanced} balanced, loss {:.4}", scores.loss)
}

pub fn class_lines(scores: &Scores, names: &[String]) -> Vec<String> {
    let row = |class: usize| {
        [
            names[class].clone(),
            scores.counts[class].to_string(),
            scores.recall[class].map_or("none".into(), percent),
        ]
    };
    data_summary::class_table(["class", "samples", "recall"], &[1, 2], (0..names.len()).map(row), None)
}

pub fn unknown_note(scores: &Scores) -> Option<String> {
    let note = "samples have labels that the model does not know, and count as mistakes; --only-classes leaves them out";
    (scores.unknown > 0).then(|| format!("{} {note}", scores.unknown))
}
