//! A comparison, for a person.

use crate::cli::terminal;
use crate::compare::{Comparison, Protocol};
use crate::report::Table;

pub fn lines(comparison: &Comparison) -> Vec<String> {
    let mut lines =
        Vec::from_iter(comparison.method().into_iter().map(|(name, text)| format!("{name:9}{text}")));
    let losses = (comparison.protocol == Protocol::Remainder).then(|| comparison.loss_table());
    for Table { header, rows, first_number, caption } in losses.into_iter().chain([comparison.table()]) {
        lines.push(String::new());
        lines.extend(terminal::table(&header, &Vec::from_iter(first_number..header.len()), rows.into_iter()));
        lines.push(caption);
    }
    lines.push(String::new());
    lines
}

pub fn notes(comparison: &Comparison) -> Vec<String> {
    let mut notes = comparison.notes.clone();
    let trainings = comparison.results.len() * comparison.seeds as usize;
    if comparison.reused > 0 {
        notes.push(format!(
            "{} of the {trainings} trainings were done earlier, and taken from the folder",
            comparison.reused
        ));
    }
    notes
}
