//! What the first lines say of a table of values: its delimiter, its header and its columns.

use super::parse_number;
use super::text::{Chunk, Chunks, DELIMITERS, Row, usual_width};
use crate::Result;
use crate::data::formats::Reading;
use crate::data::formats::columns::{Head, Roles};
use crate::error::ensure;

const HEAD_ROWS: usize = 500;

pub struct Table {
    pub delimiter: u8,
    pub header: Option<Row>,
    /// One for each column, or none without a header.
    pub names: Vec<String>,
    pub width: usize,
    pub roles: Roles,
    pub label_place: Option<String>,
}

impl Table {
    /// Also returns what is left of the first chunk.
    pub fn read(chunks: &mut Chunks, reading: &Reading) -> Result<(Self, Chunk)> {
        let mut chunk = chunks.read()?;
        let numbers_under =
            |&delimiter: &u8| chunk.rows(delimiter).take(16).map(|row| numbers(&row).len()).sum::<usize>();
        // Values may share one cell of a table whose delimiter is another.
        let last_row = chunk.rows(b' ').take(16).last().map_or(&[][..], |row| &chunk.bytes[row.span]);
        let could_be = |&delimiter: &u8| {
            delimiter != b' ' || !last_row.iter().any(|byte| DELIMITERS[..4].contains(byte))
        };
        let delimiter =
            DELIMITERS.into_iter().rev().filter(could_be).max_by_key(numbers_under).unwrap_or(b',');
        let mut rows = Vec::from_iter(chunk.rows(delimiter).take(HEAD_ROWS));
        let mut width = usual_width(&rows);

        let is_title = |row: &Row| {
            2 * row.filled() <= width && (row.filled() < 2 || 2 * numbers(row).len() <= row.filled())
        };
        rows.drain(..rows.iter().take_while(|row| is_title(row)).count());
        let header = rows.first().is_some_and(|first| is_header(first, rows.get(1))).then(|| rows.remove(0));
        ensure!(
            rows.iter().any(|row| !numbers(row).is_empty()),
            "it holds no rows of numbers; if it lists labels, name the images and give it to --labels"
        );
        refuse_thousands(&rows, delimiter)?;

        let mut names = header.as_ref().map(Row::texts).unwrap_or_default();
        if let Some(first) = names.first_mut() {
            // NumPy writes its header as a comment.
            *first = first.strip_prefix("# ").unwrap_or(first).to_owned();
            let ends_empty = rows.iter().all(|row| row.text(width - 1).is_empty());
            match names.len() {
                len if len + 1 == width && ends_empty => names.push(String::new()),
                // R gives its column of row names no name.
                len if len + 1 == width => names.insert(0, String::new()),
                len if len == width + 1 && names[width].is_empty() => names.truncate(width),
                len => width = len,
            }
        }
        // A ragged row would mislead every guess below.
        rows.iter().try_for_each(|row| check_width(row, width))?;
        let head =
            Head { names: &names, width, cells: &|column| rows.iter().map(|row| row.text(column)).collect() };
        let roles = head.roles(reading)?;
        let label_place = roles.label.map(|label| head.describe(label));

        chunk.bytes.drain(..rows[0].span.start);
        chunk.line = rows[0].line;
        Ok((Self { delimiter, header, names, width, roles, label_place }, chunk))
    }

    pub fn describe(&self, column: usize) -> String {
        Head { names: &self.names, width: self.width, cells: &|_| Vec::new() }.describe(column)
    }
}

pub fn check_width(row: &Row, width: usize) -> Result<()> {
    row.check_quotes(width)?;
    ensure!(
        row.cells.len() == width,
        "line {} has {} cells, but the table has {width} columns; repair or remove it",
        row.line,
        row.cells.len()
    );
    Ok(())
}

fn numbers(row: &Row) -> Vec<f64> {
    row.cells.iter().filter_map(parse_number).collect()
}

/// Mostly names, or the numbers from 0 or 1 on, which pandas uses for names.
fn is_header(row: &Row, next: Option<&Row>) -> bool {
    let counts_up = |row: &Row| {
        let numbers = numbers(row);
        numbers.len() > 2 && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
    };
    let own = numbers(row);
    2 * own.len() < row.filled()
        || counts_up(row) && matches!(own[0], 0.0 | 1.0) && !next.is_some_and(counts_up)
}

/// Where a comma may be a decimal mark, `1,234` and `1.234` among whole numbers may be either.
fn refuse_thousands(rows: &[Row], delimiter: u8) -> Result<()> {
    let is_mark = |byte: &u8| *byte == b',' || *byte == b'.' && delimiter != b',';
    let could_be_thousands = |cell: &[u8]| {
        let cell = cell.trim_ascii();
        cell.iter()
            .position(is_mark)
            .is_some_and(|mark| (1..=3).contains(&mark) && cell.len() == mark + 4 && cell[0] > b'0')
    };
    let rows = || rows.iter().filter(|row| row.cells.as_slice().iter().any(is_mark));
    let marked = || {
        rows()
            .flat_map(|row| row.cells.iter().map(move |cell| (row, cell)))
            .filter(|(_, cell)| cell.iter().any(is_mark) && parse_number(cell).is_some())
    };
    let Some((row, cell)) = marked().next() else { return Ok(()) };
    let has_whole_numbers =
        rows().any(|row| row.cells.iter().filter(|cell| !cell.iter().any(is_mark)).count() > 2);
    ensure!(
        !has_whole_numbers || !marked().all(|(_, cell)| could_be_thousands(cell)),
        "line {} has `{}`, which could be thousands or a fraction; save the numbers without grouping",
        row.line,
        String::from_utf8_lossy(cell)
    );
    Ok(())
}
