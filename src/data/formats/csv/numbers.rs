//! Parses the rows of a chunk: quickly if they are plain numbers, and else in full.

use memchr::{memchr, memrchr};
use multiversion::multiversion;

use super::label_cells::LabelCells;
use super::table::{Table, check_width};
use super::text::Chunk;
use crate::data::codec::Codec;
use crate::data::formats::options::shorten;
use crate::data::formats::spool::narrow;
use crate::{Error, Result};

pub type Parsed = (Codec, Vec<u8>, LabelCells);

/// With a decimal point or a decimal comma.
pub fn parse_number(cell: &[u8]) -> Option<f64> {
    fast_float2::parse(cell)
        .ok()
        .or_else(|| fast_float2::parse(str::from_utf8(cell).ok()?.trim().replacen(',', ".", 1)).ok())
}

pub fn parse(chunk: &Chunk, table: &Table) -> Result<Parsed> {
    parse_quickly(chunk, table).map_or_else(|| parse_any(chunk, table), Ok)
}

fn parse_quickly(chunk: &Chunk, table: &Table) -> Option<Parsed> {
    let (delimiter, mut scratch) = (table.delimiter, Vec::new());
    let pixels = parse_lines(chunk, table, |line, pixels| parse_bytes(line, delimiter, &mut scratch, pixels));
    let pixels = pixels.map(|(pixels, labels)| (Codec::of::<u8>(), pixels, labels));
    pixels.or_else(|| {
        let (floats, labels) =
            parse_lines(chunk, table, |line, floats| parse_floats(line, delimiter, floats))?;
        Some(narrowed(&floats, labels))
    })
}

fn narrowed(floats: &[f64], labels: LabelCells) -> Parsed {
    let (codec, bytes) = narrow(Codec::of::<f64>(), bytemuck::cast_slice(floats));
    (codec, bytes.into_owned(), labels)
}

fn parse_any(chunk: &Chunk, table: &Table) -> Result<Parsed> {
    let (mut floats, mut labels) = (Vec::new(), LabelCells::default());
    for row in chunk.rows(table.delimiter) {
        check_width(&row, table.width)?;
        for &column in &table.roles.values {
            let problem = match parse_number(&row.cells[column]) {
                Some(number) if number.abs() <= f32::MAX.into() => {
                    floats.push(number);
                    continue;
                }
                Some(_) => "NaN, infinity or a value beyond 3e38".into(),
                None if row.text(column).is_empty() => "no value".into(),
                None => format!("`{}`, which is no number,", shorten(&row.text(column))),
            };
            let (line, column) = (row.line, table.describe(column));
            return Err(Error::Invalid(format!(
                "line {line} has {problem} in {column}; repair or remove it"
            )));
        }
        table.roles.label.iter().for_each(|&label| labels.push(&row.cells[label], row.line));
    }
    Ok(narrowed(&floats, labels))
}

/// `None` at anything unusual, which [`parse_any`] then reads or explains.
fn parse_lines<T>(
    chunk: &Chunk,
    table: &Table,
    mut parse_values: impl FnMut(&[u8], &mut Vec<T>) -> Option<()>,
) -> Option<(Vec<T>, LabelCells)> {
    let (columns, delimiter) = (&table.roles.values, table.delimiter);
    let (first, end) = (columns[0], columns[0] + columns.len());
    if !columns.iter().copied().eq(first..end) {
        return None;
    }
    let (mut values, mut labels) = (Vec::with_capacity(chunk.bytes.len() / 2), LabelCells::default());
    let ends = memchr::memchr_iter(b'\n', &chunk.bytes).chain([chunk.bytes.len()]);
    let lines = ends.scan(0, |start, end| Some(&chunk.bytes[std::mem::replace(start, end + 1)..end]));
    for (number, line) in (chunk.line..).zip(lines) {
        let mut line = line.strip_suffix(b"\r").unwrap_or(line);
        if line.iter().all(|&byte| byte == delimiter) {
            continue;
        }
        for column in (0..first).chain((end..table.width).rev()) {
            let cell;
            if column < first {
                let place = memchr(delimiter, line)?;
                (cell, line) = (&line[..place], &line[place + 1..]);
            } else {
                let place = memrchr(delimiter, line)?;
                (line, cell) = (&line[..place], &line[place + 1..]);
            }
            let cell = cell.strip_prefix(b"\"").and_then(|cell| cell.strip_suffix(b"\"")).unwrap_or(cell);
            if cell.contains(&b'"') || cell.contains(&b'\r') {
                return None;
            }
            if Some(column) == table.roles.label {
                labels.push(cell, number);
            }
        }
        let before = values.len();
        parse_values(line, &mut values).filter(|()| values.len() == before + columns.len())?;
    }
    Some((values, labels))
}

fn parse_floats(mut line: &[u8], delimiter: u8, floats: &mut Vec<f64>) -> Option<()> {
    loop {
        let (number, len): (f64, _) = fast_float2::parse_partial(line).ok()?;
        floats.push(Some(number).filter(|number| number.abs() <= f32::MAX.into())?);
        match line[len..].split_first() {
            Some((&next, rest)) if next == delimiter => line = rest,
            next => return next.is_none().then_some(()),
        }
    }
}

/// Parses `0,12,255` without a branch on the data, since digits and delimiters come in no order that a CPU
/// could foresee.
#[multiversion(targets("x86_64+avx2"))]
fn parse_bytes(line: &[u8], delimiter: u8, scratch: &mut Vec<u8>, pixels: &mut Vec<u8>) -> Option<()> {
    const BEFORE: usize = 4;
    let len = line.len() + 1;
    scratch.clear();
    scratch.extend([delimiter; BEFORE].iter().chain(line).chain(&[delimiter]));
    scratch.resize(BEFORE + 3 * len, 0);
    let (text, rest) = scratch.split_at_mut(BEFORE + len);
    let (numbers, packed) = rest.split_at_mut(len);

    // At every place, the number that would end there. This loop runs on vectors.
    let mut is_wrong = false;
    let back = |places: usize| &text[BEFORE - places..][..len];
    let places = back(0).iter().zip(back(1)).zip(back(2)).zip(back(3)).zip(back(4));
    for (number, ((((&own, ones), tens), hundreds), thousands)) in numbers.iter_mut().zip(places) {
        let [ones, tens, hundreds, thousands] =
            [ones, tens, hundreds, thousands].map(|byte| byte.wrapping_sub(b'0'));
        let (has_tens, has_hundreds) = (tens < 10, (tens < 10) & (hundreds < 10));
        let value = u16::from(ones)
            + u16::from(if has_tens { tens } else { 0 }) * 10
            + u16::from(if has_hundreds { hundreds } else { 0 }) * 100;
        let is_no_byte = (ones > 9) | (value > 255) | has_hundreds & (thousands < 10);
        is_wrong |= if own == delimiter { is_no_byte } else { !own.is_ascii_digit() };
        *number = value as u8;
    }
    let mut count = 0;
    for (&own, &number) in back(0).iter().zip(&*numbers) {
        packed[count] = number;
        count += usize::from(own == delimiter);
    }
    (!is_wrong).then(|| pixels.extend_from_slice(&packed[..count]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::formats::columns::Roles;

    #[test]
    fn whatever_the_quick_way_accepts_the_full_way_reads_the_same() {
        let roles = Roles { values: vec![1, 2, 3], label: Some(4), dims: vec![3], names: Vec::new() };
        let table =
            Table { delimiter: b',', header: None, names: Vec::new(), width: 5, roles, label_place: None };
        let (mut rng, mut accepted) = (fastrand::Rng::with_seed(0), 0);
        for _ in 0..20_000 {
            let row =
                |_| format!("\"r\",{},{},{},{}\r\n", rng.u8(..), rng.u8(..20), rng.u16(..270), rng.u8(..3));
            let mut bytes = String::from_iter((0..3).map(row)).into_bytes();
            for _ in 0..rng.usize(..3) {
                let (place, byte) = (rng.usize(..bytes.len()), *rng.choice(b"0019,,\"\r\n -.a\xff").unwrap());
                if rng.bool() { bytes[place] = byte } else { bytes.insert(place, byte) }
            }
            let chunk = Chunk { bytes, line: 1 };
            if let Some((codec, pixels, labels)) = parse_quickly(&chunk, &table) {
                let full = parse_any(&chunk, &table).unwrap();
                assert!((codec, pixels, labels) == full, "{}", chunk.bytes.escape_ascii());
                accepted += 1;
            }
        }
        assert!((5000..18_000).contains(&accepted), "{accepted}");
    }
}
