//! A text file with a label for each sample, in order.

use super::label_cells::LabelCells;
use super::parse_number;
use super::text::{Chunk, Chunks, DELIMITERS, Row, usual_width};
use crate::data::Labels;
use crate::data::formats::Column;
use crate::data::formats::columns::{Head, is_id, is_label};
use crate::data::formats::input::Input;
use crate::error::ensure;
use crate::{Error, Monitor, Result};

/// Titles and the header stand within so many rows.
pub const HEAD_ROWS: usize = 200;

pub fn whole_text(input: &Input, monitor: &dyn Monitor) -> Result<Chunk> {
    let mut text = Chunk { bytes: Vec::new(), line: 1 };
    Chunks::new(input, monitor)?.try_for_each(|chunk| chunk.map(|chunk| text.bytes.extend(chunk.bytes)))?;
    Ok(text)
}

/// The labels in the one column that can hold them.
pub fn read_column(
    header: Option<&Row>,
    rows: impl Iterator<Item = Row>,
    taken: Option<usize>,
    asked: Option<&Column>,
    mut visit: impl FnMut(&Row, usize) -> Result<bool>,
) -> Result<Labels> {
    let mut rows = rows;
    let first_rows = Vec::from_iter(rows.by_ref().take(HEAD_ROWS));
    let width = usual_width(&first_rows);
    let mut names = header.map(Row::texts).unwrap_or_default();
    if header.is_some()
        && names.len() + 1 == width
        && first_rows.iter().any(|row| !row.text(width - 1).is_empty())
    {
        names.insert(0, String::new());
    }
    let head = Head {
        names: &names,
        width,
        cells: &|column| first_rows.iter().map(|row| row.text(column)).collect(),
    };
    let no_labels =
        || Error::Invalid("it has no column of labels; give --label-column its name, or none".into());
    // Where there is no choice, any column will do, whatever its name.
    let only_choice = match (width, taken) {
        (1, None) | (2, Some(1)) => Some(0),
        (2, Some(0)) => Some(1),
        (2, None) if header.is_none_or(|header| is_id(&header.text(0))) => Some(1),
        _ => None,
    };
    let column = head.label(taken, asked)?.or(only_choice).ok_or_else(no_labels)?;

    let mut cells = LabelCells::default();
    for row in first_rows.into_iter().chain(rows) {
        row.check_quotes(width)?;
        ensure!(
            row.cells.iter().skip(width).all(|cell| cell.trim_ascii().is_empty()),
            "line {} has {} cells, but the list has {width} columns; put quotes round a cell that holds a separator",
            row.line,
            row.cells.len()
        );
        if visit(&row, column)? {
            cells.push(row.cells.get(column).unwrap_or_default(), row.line);
        }
    }
    cells.finish(asked.is_some())
}

pub fn labels_in_order(
    input: &Input,
    samples: usize,
    asked: Option<&Column>,
    monitor: &dyn Monitor,
) -> Result<Labels> {
    let text = whole_text(input, monitor)?;
    let head = |delimiter| Vec::from_iter(text.rows(delimiter).take(HEAD_ROWS));
    // A space is part of a label.
    let delimiter = DELIMITERS[..4]
        .iter()
        .rev()
        .copied()
        .find(|&delimiter| usual_width(&head(delimiter)) > 1)
        .unwrap_or(b',');
    let (head, len) = (head(delimiter), text.rows(delimiter).count());

    let header = find_header(&head, len.checked_sub(samples));
    let rows = text.rows(delimiter).skip(header.map_or(0, |place| place + 1));
    let header = header.map(|place| &head[place]);

    // Ids in another order may mean that the labels are in another order too.
    let ids = header.map_or(Some(0), |header| header.texts().iter().position(|name| is_id(name)));
    let mut previous: Option<String> = None;
    read_column(header, rows, None, asked, |row, column| {
        if let Some(id) = ids.filter(|&ids| ids != column && asked.is_none()).map(|ids| row.text(ids)) {
            ensure!(
                previous.as_ref().is_none_or(|previous| could_precede(previous, &id)),
                "its ids are out of order in line {}; sort it as the samples are, or name the column with \
                 --label-column to take the labels in this order",
                row.line
            );
            previous = Some(id);
        }
        Ok(true)
    })
}

fn could_precede(one: &str, other: &str) -> bool {
    match (parse_number(one.as_bytes()), parse_number(other.as_bytes())) {
        (Some(one), Some(other)) => one <= other,
        _ => one <= other || one.len() < other.len(),
    }
}

/// A header is never repeated below. It says `label` or `id`, or it is the last of the `surplus` rows.
fn find_header(rows: &[Row], surplus: Option<usize>) -> Option<usize> {
    const MOST_TITLES: usize = 8;
    let last_cell = |row: &Row| row.texts().into_iter().rfind(|cell| !cell.is_empty()).unwrap_or_default();
    let is_unique = |row: &Row| rows.iter().filter(|other| last_cell(other) == last_cell(row)).count() == 1;
    let is_text = |row: &Row| parse_number(last_cell(row).as_bytes()).is_none();
    let names_columns = |row: &Row| {
        row.texts().iter().any(|name| is_label(name) || name == "y" || !name.is_empty() && is_id(name))
    };
    if surplus == Some(0)
        && !rows
            .first()
            .is_some_and(|first| first.text(0).len() > 1 && names_columns(first) && is_unique(first))
    {
        return None;
    }
    // pandas calls a column without a name `0`.
    let is_header = |row: &Row| is_unique(row) && is_text(row) || row.texts() == ["", "0"];
    let counted = surplus
        .and_then(|surplus| surplus.checked_sub(1))
        .filter(|&place| place < MOST_TITLES && rows.get(place).is_some_and(is_header));
    counted.or_else(|| rows.iter().take(MOST_TITLES).position(|row| names_columns(row) && is_unique(row)))
}
