//! Writes samples as CSV, and keeps text from running as a formula.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io;
use std::path::Path;

use rayon::prelude::*;

use unicode_normalization::UnicodeNormalization;

use super::label_cells::LabelCells;
use super::parse_number;
use super::table::Table;
use super::text::{Chunk, Chunks, Row};
use crate::data::Labels;
use crate::data::codec::{Codec, Kind};
use crate::data::formats::export::Job;
use crate::data::formats::find::Name;
use crate::data::formats::input::Input;
use crate::data::formats::{Reading, options};
use crate::error::ensure;
use crate::{Error, Result, Shape};

const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

fn could_be_formula(text: &str) -> bool {
    text.trim_start_matches(['\'', ' ']).starts_with(FORMULA_STARTS)
}

/// Puts an apostrophe before what a spreadsheet would run. [`from_text`] takes it off again.
pub fn as_text(text: &str) -> Cow<'_, str> {
    let is_number = text.starts_with('-') && parse_number(text.as_bytes()).is_some_and(f64::is_finite);
    if could_be_formula(text) && !is_number { format!("'{text}").into() } else { text.into() }
}

pub fn from_text(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| could_be_formula(rest)).unwrap_or(text)
}

/// With `./` in front, a path that a spreadsheet would run is text and still the same path.
pub fn path_as_text(path: &Path) -> Cow<'_, [u8]> {
    let bytes = path.as_os_str().as_encoded_bytes();
    if could_be_formula(&path.to_string_lossy()) { [b"./", bytes].concat().into() } else { bytes.into() }
}

fn delimiter_of(path: &Path) -> u8 {
    if Name::of(path).extension == "tsv" { b'\t' } else { b',' }
}

fn to_line<T: AsRef<[u8]>>(cells: impl IntoIterator<Item = T>, delimiter: u8) -> Vec<u8> {
    let mut line =
        csv::WriterBuilder::new().delimiter(delimiter).buffer_capacity(256).from_writer(Vec::new());
    line.write_record(cells)
        .and_then(|()| Ok(line.into_inner().map_err(csv::IntoInnerError::into_error)?))
        .expect("a vector takes anything")
}

/// Whether the labels would read back from a CSV as they are.
pub fn check_labels(labels: &Labels) -> Result<()> {
    let mut cells = LabelCells::default();
    // Twice each, as classes are, and unlike measurements.
    labels.names().iter().chain(labels.names()).for_each(|name| cells.push(as_text(name).as_bytes(), 0));
    let composed = |name: &String| name.nfc().collect::<String>();
    let is_same = |read: Labels| {
        read.names().len() == labels.names().len()
            && labels.names().iter().enumerate().all(|(place, name)| read.name_of(place) == composed(name))
    };
    ensure!(
        labels.is_none() || cells.finish(true).is_ok_and(is_same),
        "a CSV cannot hold these labels as they are, since it knows no types; export to an .npz or a .parquet"
    );
    Ok(())
}

/// The label and then the values, under names that tell the shape: `1x1` to `28x28`.
pub fn write(job: &Job, path: &Path) -> Result<()> {
    let (samples, delimiter) = (job.dataset.unscaled(), delimiter_of(path));
    let Shape { height, width, channels } = samples.shape;
    let name = |place: usize| {
        let place =
            [place / channels / width, place / channels % width, place % channels].map(|index| index + 1);
        match (height, channels) {
            (1, 1) => format!("x{}", place[1] - 1),
            (_, 1) => options::show_sizes(&place[..2]),
            _ => options::show_sizes(&place),
        }
    };
    let names = job.labels().map(|_| "label".into()).into_iter().chain((0..samples.shape.values()).map(name));
    let cell = |name: &String| {
        let mut cell = to_line([&*as_text(name)], delimiter);
        cell.splice(cell.len() - 1.., [delimiter]);
        cell
    };
    let label_cells = job.labels().map(|labels| Vec::from_iter(labels.names().iter().map(cell)));

    let lines = |piece: &[u32]| {
        let (mut text, mut classes) =
            (Vec::new(), piece.iter().map(|&sample| job.dataset.labels().classes()[sample as usize]));
        samples.visit(piece.iter().map(|&sample| sample as usize), |codec, values| {
            label_cells
                .iter()
                .zip(classes.next())
                .for_each(|(cells, class)| text.extend(&cells[class as usize]));
            write_values(codec, values, delimiter, &mut text);
            text.splice(text.len() - 1.., *b"\n");
        })?;
        Ok(text)
    };
    job.create_as_named(path, |out| {
        out.write_all(&to_line(names, delimiter))?;
        job.in_order(samples.rows.piece_rows(), lines, |text| out.write_all(&text))
    })
}

/// Each with a delimiter behind it, in the fewest digits that read back the same.
fn write_values(codec: Codec, values: &[u8], delimiter: u8, text: &mut Vec<u8>) {
    static BYTES: std::sync::LazyLock<Vec<([u8; 4], usize)>> = std::sync::LazyLock::new(|| {
        let digits = |byte: u8| {
            (
                std::array::from_fn(|place| *byte.to_string().as_bytes().get(place).unwrap_or(&0)),
                byte.to_string().len(),
            )
        };
        (0..=u8::MAX).map(digits).collect()
    });
    if codec == Codec::of::<u8>() {
        let (mut end, table) = (text.len(), &*BYTES);
        text.resize(end + 4 * values.len(), 0);
        for &value in values {
            let (digits, len) = table[usize::from(value)];
            text[end..end + 4].copy_from_slice(&digits);
            text[end + len] = delimiter;
            end += len + 1;
        }
        return text.truncate(end);
    }
    let mut push = |number: &str| text.extend(number.bytes().chain([delimiter]));
    match (codec.kind, codec.value_bytes) {
        (Kind::Float, 8) => codec
            .to_f64(values)
            .into_iter()
            .for_each(|value| push(zmij::Buffer::new().format(value).trim_end_matches(".0"))),
        (Kind::Float, _) => codec
            .to_f64(values)
            .into_iter()
            .for_each(|value| push(zmij::Buffer::new().format(value as f32).trim_end_matches(".0"))),
        _ => codec.to_integers(values).for_each(|value| push(itoa::Buffer::new().format(value))),
    }
}

/// Copies the header and the chosen rows of a CSV source, with all their columns.
pub fn copy(job: &Job, input: &Input, path: &Path) -> Result<()> {
    const BATCH_CHUNKS: usize = 32;
    let reading = Reading::new(&job.dataset.origin().located.source, job.monitor);
    let mut chunks = Chunks::new(input, job.monitor)?;
    let (table, first) = Table::read(&mut chunks, &reading)?;
    let is_tsv = delimiter_of(path) == b'\t';
    let keeps_delimiter = !is_tsv && matches!(table.delimiter, b',' | b';');
    let delimiter = if keeps_delimiter { table.delimiter } else { delimiter_of(path) };

    let rewritten = |row: &Row| to_line(row.cells.iter().map(harmless), delimiter);
    let value_columns = HashSet::<&usize>::from_iter(&table.roles.values);
    let text_columns = Vec::from_iter((0..table.width).filter(|column| !value_columns.contains(column)));
    // Most rows can be copied as they stand.
    let rows_of = |chunk: &Chunk| {
        let is_plain = |row: &Row| {
            let is_harmless = |column| row.cells.get(column).is_none_or(|cell| *harmless(cell) == *cell);
            delimiter == table.delimiter && text_columns.iter().copied().all(is_harmless)
        };
        let line = |row: Row| {
            if is_plain(&row) { [&chunk.bytes[row.span], b"\n"].concat() } else { rewritten(&row) }
        };
        Vec::from_iter(chunk.rows(table.delimiter).map(line))
    };
    let mut wanted = job.samples.iter().map(|&sample| job.dataset.index_of(sample as usize)).peekable();
    let (mut chunks, mut indices) = (std::iter::once(Ok(first)).chain(chunks), 0..);
    job.create_as_named(path, |out| {
        table.header.iter().try_for_each(|header| out.write_all(&rewritten(header)))?;
        while wanted.peek().is_some() {
            let batch =
                chunks.by_ref().take(BATCH_CHUNKS).collect::<Result<Vec<_>>>().map_err(io::Error::other)?;
            if batch.is_empty() {
                return Err(io::Error::other(Error::file(
                    input.path(),
                    "it has changed; run the command again",
                )));
            }
            let lines =
                batch.par_iter().map(rows_of).collect::<Vec<_>>().into_iter().flatten().zip(&mut indices);
            let lines = lines.filter(|(_, index)| wanted.next_if_eq(index).is_some()).map(|(line, _)| line);
            out.write_all(&Vec::from_iter(lines).concat())?;
        }
        Ok(())
    })
}

fn harmless(cell: &[u8]) -> Cow<'_, [u8]> {
    let text = String::from_utf8_lossy(cell);
    if text.starts_with('\'') || !could_be_formula(&text) || parse_number(cell).is_some_and(f64::is_finite) {
        cell.into()
    } else {
        [b"'", cell].concat().into()
    }
}
