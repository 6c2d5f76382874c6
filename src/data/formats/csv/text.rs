//! A text file as chunks of whole lines, and a chunk as rows of cells.

use std::fs::File;
use std::io::{Read, Seek};

use csv::ByteRecord;
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memrchr};

use crate::data::formats::input::{Input, read_error};
use crate::error::ensure;
use crate::{Monitor, Result};

const CHUNK_BYTES: usize = 1 << 20;
/// Enough to tell a header from the data, however long the lines are.
const FEWEST_LINES: usize = 16;
const LONGEST_LINE: usize = 128 << 20;

pub const DELIMITERS: [u8; 5] = [b',', b';', b'\t', b'|', b' '];

#[derive(Default)]
pub struct Chunk {
    pub bytes: Vec<u8>,
    /// The number of its first line, from 1.
    pub line: usize,
}

pub struct Chunks<'a> {
    input: &'a Input,
    monitor: &'a dyn Monitor,
    reader: Box<dyn Read + Send>,
    /// Shares its position with the reader.
    watched: File,
    rest: Chunk,
}

impl<'a> Chunks<'a> {
    pub fn new(input: &'a Input, monitor: &'a dyn Monitor) -> Result<Self> {
        let watched = input.file()?;
        let (bytes, _) = input.unpacked(watched.try_clone().map_err(read_error(input.path()))?)?;
        let reader =
            Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes));
        Ok(Self { input, monitor, reader, watched, rest: Chunk { bytes: Vec::new(), line: 1 } })
    }

    pub fn read(&mut self) -> Result<Chunk> {
        let failed = read_error(self.input.path());
        let done = self.watched.stream_position().map_err(&failed)?;
        self.monitor.checkpoint("reading", done as usize, self.input.len()? as usize)?;
        let (mut chunk, mut lines) = (std::mem::take(&mut self.rest), 0);
        let end = loop {
            let start = chunk.bytes.len();
            chunk.bytes.reserve(CHUNK_BYTES);
            let read = self
                .reader
                .by_ref()
                .take(CHUNK_BYTES as u64)
                .read_to_end(&mut chunk.bytes)
                .map_err(&failed)?;
            lines += count_lines(&chunk.bytes[start..]);
            if read < CHUNK_BYTES {
                break chunk.bytes.len();
            } else if lines >= FEWEST_LINES || lines > 0 && chunk.bytes.len() > LONGEST_LINE / 2 {
                break end_of_rows(&chunk.bytes);
            }
            ensure!(
                chunk.bytes.len() <= LONGEST_LINE,
                "line {} is longer than 128 MiB; save it as .npy",
                chunk.line
            );
        };
        self.rest.bytes = chunk.bytes.split_off(end);
        self.rest.line = chunk.line + count_lines(&chunk.bytes);
        Ok(chunk)
    }
}

impl Iterator for Chunks<'_> {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().map(|chunk| Some(chunk).filter(|chunk| !chunk.bytes.is_empty())).transpose()
    }
}

fn line_end(bytes: &[u8]) -> u8 {
    if memchr(b'\n', bytes).is_some() { b'\n' } else { b'\r' }
}

fn count_lines(bytes: &[u8]) -> usize {
    memchr_iter(line_end(bytes), bytes).count()
}

/// Behind the last line end that is not in quotes or, if a quote is never closed, behind the last of all.
fn end_of_rows(bytes: &[u8]) -> usize {
    let (line_end, count_quotes) = (line_end(bytes), |bytes| memchr_iter(b'"', bytes).count());
    let (mut end, mut quotes) = (bytes.len(), count_quotes(bytes));
    while let Some(place) = memrchr(line_end, &bytes[..end]) {
        quotes -= count_quotes(&bytes[place..end]);
        if quotes % 2 == 0 {
            return place + 1;
        }
        end = place;
    }
    memrchr(line_end, bytes).map_or(bytes.len(), |place| place + 1)
}

pub struct Row {
    pub line: usize,
    /// Its bytes in the chunk, without line ends.
    pub span: std::ops::Range<usize>,
    pub cells: ByteRecord,
    /// For a row over several lines, its delimiters in quotes and whether a quote is left open.
    across_lines: Option<(usize, bool)>,
}

impl Row {
    /// Empty past the end of the row.
    pub fn text(&self, column: usize) -> String {
        String::from_utf8_lossy(self.cells.get(column).unwrap_or_default()).trim().to_owned()
    }

    pub fn texts(&self) -> Vec<String> {
        (0..self.cells.len()).map(|column| self.text(column)).collect()
    }

    /// A quote that is not closed takes the rows below it into its cell.
    pub fn check_quotes(&self, width: usize) -> Result<()> {
        ensure!(
            self.across_lines.is_none_or(|(delimiters, is_open)| !is_open && delimiters + 1 < width.max(2)),
            "line {} has a quote that is not closed there; close it or remove it",
            self.line
        );
        Ok(())
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim_ascii().is_empty()).count()
    }
}

impl Chunk {
    /// Those that are not blank.
    pub fn rows(&self, delimiter: u8) -> impl Iterator<Item = Row> {
        let bytes = &self.bytes[..];
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(bytes);
        let (line_end, mut cells) = (line_end(bytes), ByteRecord::new());
        let (mut line, mut counted) = (self.line, 0);
        std::iter::from_fn(move || {
            // Reading a slice flexibly cannot fail.
            while reader.read_byte_record(&mut cells).ok()? {
                let is_text = |byte: &u8| !matches!(byte, b'\r' | b'\n');
                let (start, end) = (cells.position()?.byte() as usize, reader.position().byte() as usize);
                if !cells.as_slice().trim_ascii_start().is_empty() {
                    let span = start + bytes[start..end].iter().position(is_text)?
                        ..bytes[..end].iter().rposition(is_text)? + 1;
                    line += memchr_iter(line_end, &bytes[counted..span.start]).count();
                    counted = span.start;
                    let across_lines = memchr(line_end, &bytes[span.clone()]).map(|_| {
                        (
                            memchr_iter(delimiter, cells.as_slice()).count(),
                            memchr_iter(b'"', &bytes[span.clone()]).count() % 2 == 1,
                        )
                    });
                    return Some(Row { line, span, cells: cells.clone(), across_lines });
                }
            }
            None
        })
    }
}

/// The number of cells that most rows have.
pub fn usual_width(rows: &[Row]) -> usize {
    let mut widths = Vec::from_iter(rows.iter().map(|row| row.cells.len()));
    widths.sort_unstable();
    widths.chunk_by(|one, other| one == other).max_by_key(|run| run.len()).map_or(0, |run| run[0])
}
