//! What every command says of the data that it read.

use serde::Serialize;

use super::terminal;
use crate::data::{Roster, Source};
pub(super) use crate::report::share;
use crate::{Levels, Unreadable};

#[derive(Serialize)]
pub struct DataSummary<'a> {
    split: Option<&'a str>,
    unreadable: &'a [Unreadable],
}

impl<'a> DataSummary<'a> {
    pub fn of(roster: &'a Roster) -> Self {
        Self { split: roster.origin().located.split(), unreadable: &roster.origin().unreadable }
    }
}

/// The last line says that there are so many samples of this `kind`.
pub fn lines(roster: &Roster, kind: &str) -> Vec<String> {
    let origin = roster.origin();
    let labels = origin.labels.iter().filter(|_| !origin.located.data().is_empty());
    [format!("data     {}", origin.place())]
        .into_iter()
        .chain(labels.map(|labels| format!("labels   {labels}")))
        .chain([format!("samples  {} of {kind}", roster.len())])
        .collect()
}

/// The first of the `classes`, between blank lines. Each row starts with its label.
pub fn class_table<const N: usize>(
    header: [&str; N],
    numbers: &[usize],
    classes: impl ExactSizeIterator<Item = [String; N]>,
    total: Option<[String; N]>,
) -> Vec<String> {
    const TABLE_ROWS: usize = 20;
    const LABEL_CHARS: usize = 40;
    let count = classes.len();
    let rows = classes.take(TABLE_ROWS).chain(total.filter(|_| count > 1)).map(|mut row| {
        if row[0].is_empty() {
            row[0] = "all".into();
        } else if let Some((end, _)) = row[0].char_indices().nth(LABEL_CHARS) {
            row[0].replace_range(end.., "…");
        }
        row
    });
    let mut lines = vec![String::new()];
    lines.extend(terminal::table(&header, numbers, rows));
    if count > TABLE_ROWS {
        let more = format!("and {} more; --json lists them all", count - TABLE_ROWS);
        lines.insert(2 + TABLE_ROWS, more);
    }
    lines.push(String::new());
    lines
}

/// For a command that goes by classes.
pub fn notes(roster: &Roster) -> Vec<String> {
    let mut notes = roster.origin().all_notes();
    if roster.origin().labels.is_none() && roster.len() > 1 {
        notes.push("without labels, all samples are one class; --labels or --label-column names them".into());
    }
    notes
}

/// A note, if `--scale` was given and had no say in these grey levels.
pub fn unused_scale(source: &Source, levels: &[Levels]) -> Option<String> {
    let is_unused =
        source.scale.is_some() && !levels.iter().any(|levels| matches!(levels, Levels::Shares { .. }));
    is_unused.then(|| {
        "--scale changed nothing: it sets the grey levels only of fractions that it brings into 0..1".into()
    })
}
