//! What every command says of the data that it read.

use serde::Serialize;

use super::terminal;
use crate::Unreadable;
use crate::data::Roster;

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
    let data = match origin.located.data()[..] {
        [] => "the built-in sample".into(),
        [only] => only.display().to_string(),
        [first, second] => format!("{} and {}", first.display(), second.display()),
        [first, ref others @ ..] => format!("{} and {} more", first.display(), others.len()),
    };
    let split = origin.located.split().map(|split| format!(" ({split} split)")).unwrap_or_default();
    let labels = origin.labels.iter().filter(|_| !origin.located.data().is_empty());
    [format!("data     {data}{split}")]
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
    let count = classes.len();
    let rows = classes.take(TABLE_ROWS).chain(total.filter(|_| count > 1)).map(|mut row| {
        if row[0].is_empty() {
            row[0] = "all".into();
        }
        row
    });
    let mut lines = vec![String::new()];
    lines.extend(terminal::table(header, numbers, rows));
    if count > TABLE_ROWS {
        let more = format!("and {} more; --json lists them all", count - TABLE_ROWS);
        lines.insert(2 + TABLE_ROWS, more);
    }
    lines.push(String::new());
    lines
}

pub fn notes(roster: &Roster) -> Vec<String> {
    let origin = roster.origin();
    let mut notes = origin.notes.clone();
    notes.extend(origin.unreadable.iter().map(|image| format!("skipped {image}")));
    if origin.located.data().is_empty() {
        notes.push(
            "this ran on a built-in sample of Fashion-MNIST; name a file or folder to use your own data"
                .into(),
        );
    } else if origin.labels.is_none() {
        notes.push("without labels, all samples are one class; --labels or --label-column names them".into());
    }
    notes
}
