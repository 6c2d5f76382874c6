//! A subset as text: `select`'s table, or a list of paths or of indices.

use std::ffi::OsStr;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::parse_number;
use super::text::{Chunk, Chunks, DELIMITERS, Row};
use super::write::from_text;
use crate::data::Roster;
use crate::data::formats::input::Input;
use crate::data::formats::options::shorten;
use crate::data::formats::subset::OTHER_DATA;
use crate::error::ensure;
use crate::{Error, Monitor, Result};

/// Where the columns of a table are.
struct Columns {
    delimiter: u8,
    header_line: usize,
    index: usize,
    label: Option<usize>,
    selected: Option<usize>,
    path: Option<usize>,
}

impl Columns {
    /// The header is the first row that names `index`. A title may stand above it.
    fn find(chunk: &Chunk) -> Option<Self> {
        let of_row = |delimiter, row: Row| {
            let names = row.texts();
            let column = |wanted| names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
            let (label, selected, path) = (column("label"), column("selected"), column("path"));
            let is_title = names.len() > 1 && delimiter == b' ' && label.or(selected).is_none();
            let index = column("index").filter(|_| !is_title)?;
            Some(Self { delimiter, header_line: row.line, index, label, selected, path })
        };
        DELIMITERS
            .iter()
            .find_map(|&delimiter| chunk.rows(delimiter).take(20).find_map(|row| of_row(delimiter, row)))
    }

    /// The row's sample, unless the user left that out, and whether it is kept.
    fn read(&self, row: &Row, roster: &Roster) -> Result<(Option<usize>, bool)> {
        let (line, index) = (row.line, row.text(self.index));
        let index = number(&index)
            .ok_or_else(|| Error::Invalid(format!("line {line} has no index, but `{}`", shorten(&index))))?;
        let is_kept = match self.selected.map(|column| row.text(column).to_lowercase()).as_deref() {
            None | Some("true") => true,
            Some("false") => false,
            Some(cell) => number(cell)
                .filter(|mark| [0.0, 1.0].contains(mark))
                .map(|mark| mark == 1.0)
                .ok_or_else(|| {
                    Error::Invalid(format!(
                        "line {line} has `{}` under `selected`; write 0 or 1",
                        shorten(cell)
                    ))
                })?,
        };
        let Some(sample) = roster.listed_sample(index)? else { return Ok((None, is_kept)) };

        let differs = |what: &str, listed: &str, own: &str| {
            let [listed, own] = [listed, own].map(shorten);
            Err(Error::Invalid(format!(
                "it gives sample {index} the {what} `{listed}`, but the data has `{own}`; {OTHER_DATA}"
            )))
        };
        let (label, own) =
            (self.label.map(|column| row.text(column)).unwrap_or_default(), roster.labels().name_of(sample));
        // A spreadsheet may have turned 007 into 7, or true into TRUE.
        let is_same_number = number(&label).is_some() && number(&label) == number(own);
        if !label.is_empty() && !from_text(&label).eq_ignore_ascii_case(own.trim()) && !is_same_number {
            return differs("label", &label, own);
        }
        let own =
            roster.origin.located.path_of(index as u32).and_then(Path::file_name).map(OsStr::to_string_lossy);
        match self.path.map(|column| row.text(column)).zip(own) {
            Some((path, own)) if !path.is_empty() && !path.ends_with(own.trim()) => {
                differs("file", &path, &own)
            }
            _ => Ok((Some(sample), is_kept)),
        }
    }
}

fn number(cell: &str) -> Option<f64> {
    parse_number(cell.replace(',', ".").as_bytes())
}

/// The samples that the file keeps, in its order.
pub fn listed_samples(input: &Input, roster: &Roster, monitor: &dyn Monitor) -> Result<Vec<u32>> {
    let mut chunks = Chunks::new(input, monitor)?;
    let first = chunks.read()?;
    let columns = Columns::find(&first);
    let chunks = std::iter::once(Ok(first)).chain(chunks);
    let Some(columns) = columns else { return listed_in_lines(chunks, roster) };

    let (mut kept, mut dropped) = (Vec::new(), 0);
    for chunk in chunks {
        for row in chunk?.rows(columns.delimiter).filter(|row| row.line > columns.header_line) {
            match columns.read(&row, roster)? {
                (Some(sample), true) => kept.push(sample as u32),
                (Some(_), false) => dropped += 1,
                (None, _) => {}
            }
        }
    }
    let (listed, len) = (kept.len() + dropped, roster.len());
    ensure!(dropped == 0 || listed >= len, "it lists {listed} samples, but the data has {len}; {OTHER_DATA}");
    ensure!(
        columns.selected.is_some() || listed != len,
        "it lists every sample and has no column `selected`; give the table that `select` wrote"
    );
    Ok(kept)
}

/// One path or one index on each line.
fn listed_in_lines(chunks: impl Iterator<Item = Result<Chunk>>, roster: &Roster) -> Result<Vec<u32>> {
    let files = Files::of(roster);
    let mut samples = Vec::new();
    for chunk in chunks {
        let bytes = chunk?.bytes;
        for line in
            String::from_utf8_lossy(&bytes).split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty())
        {
            let index = parse_number(line.as_bytes()).or_else(|| files.find(line).map(f64::from));
            let index = index.ok_or_else(|| {
                let wanted =
                    if roster.origin.located.has_paths() { "one of the data's files" } else { "an index" };
                Error::Invalid(format!(
                    "`{}` is not {wanted}, and no header names a column `index`; {OTHER_DATA}",
                    shorten(line)
                ))
            })?;
            samples.extend(roster.listed_sample(index)?.map(|sample| sample as u32));
        }
    }
    Ok(samples)
}

/// The index of each image file by its path within the data's folder, which may have moved since.
struct Files(FxHashMap<String, u32>);

impl Files {
    fn of(roster: &Roster) -> Self {
        let located = &roster.origin.located;
        // The folder's own name tells the splits apart, unless it is too short a path to have one.
        let key = |index: u32| {
            let (folder, file) = located.image_file(index)?;
            let base = if located.split().is_some() { folder.root.parent() } else { None };
            let within = file.strip_prefix(base.unwrap_or(&folder.root)).unwrap_or(file);
            Some((within.to_string_lossy().trim().replace('\\', "/"), index))
        };
        Self((0..).map_while(key).collect())
    }

    /// By the longest end of the path that is known.
    fn find(&self, path: &str) -> Option<u32> {
        let path = path.replace('\\', "/");
        let starts = std::iter::once(0).chain(path.match_indices('/').map(|(place, _)| place + 1));
        starts.into_iter().find_map(|start| self.0.get(&path[start..]).copied())
    }
}
