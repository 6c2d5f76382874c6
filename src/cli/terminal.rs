//! Text for people, and JSON for programs.

use std::io::{self, Write};
use std::path::Path;

use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

use crate::report::printable;
use crate::{Error, Result};

/// Lets `write` use standard output. A reader that has gone away is not an error.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.map_err(Error::io(Path::new("standard output"), "send it somewhere else")),
    }
}

pub fn print_lines(lines: &[String]) -> Result<()> {
    to_stdout(|out| lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line))))
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    to_stdout(|out| writeln!(out, "{}", serde_json::to_string(value)?))
}

/// Prints a line on standard error, if that is still open.
pub fn message(line: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

/// A table without borders. The columns in `numbers` are aligned to the right.
pub fn table(
    header: &[impl ToString],
    numbers: &[usize],
    rows: impl Iterator<Item = impl IntoIterator<Item = String>>,
) -> Vec<String> {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(header.iter().map(|name| printable(&name.to_string())))
        .add_rows(rows.map(|row| row.into_iter().map(|cell| printable(&cell))));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if numbers.contains(&index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}
