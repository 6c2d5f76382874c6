//! Text for people, and JSON for programs.

use std::io::{self, Write};
use std::path::Path;

use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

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

/// Spells out control characters, so that a file name cannot break a line or steer the terminal.
fn printable(text: &str) -> String {
    let turns_text = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if c.is_control() || turns_text(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// A table without borders. The columns in `numbers` are aligned to the right.
pub fn table<const N: usize>(
    header: [&str; N],
    numbers: &[usize],
    rows: impl Iterator<Item = [String; N]>,
) -> Vec<String> {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(header)
        .add_rows(rows.map(|row| row.map(|cell| printable(&cell))));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if numbers.contains(&index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}
