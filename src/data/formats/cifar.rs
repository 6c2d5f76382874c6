//! CIFAR's binary batches. A record is its label, for CIFAR-100 a coarse and a fine one, and then the
//! red, green and blue planes of 32×32 bytes.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use super::export::Job;
use super::find::{Name, Part};
use super::format::PICKLE;
use super::input::{Input, Stream, read_error};
use super::{GET_AGAIN, Loaded, Reading, open, targets};
use crate::data::codec::Codec;
use crate::data::rows::{Block, Rows};
use crate::data::samples::Order;
use crate::{Error, Result};

const PIXEL_BYTES: usize = 3 * 32 * 32;
const BLOCK_RECORDS: usize = 256;

/// The format has no header, so this goes by the name and by labels that are possible.
pub(super) fn is_batch(input: &Input, start: &[u8]) -> Result<bool> {
    let name = Name::of(input.path());
    let could_be_idx = matches!(start, [0, 0, 0x08..=0x0e, 1..=5, 0..=0x1d, ..]);
    let says_cifar = name.has("batch") || name.has("cifar");
    let len = input.len()? as usize;
    let fits = [1, 2].iter().any(|prefix| len.is_multiple_of(prefix + PIXEL_BYTES));
    Ok(name.extension == "bin"
        && start[0] < 20
        && if could_be_idx { says_cifar && fits } else { says_cifar || fits })
}

pub(super) fn read(part: &Part, reading: &Reading) -> Result<Loaded> {
    let input = &part.samples.input;
    let Some(split) = &part.samples.key else { return read_batch(input.stream()?, reading) };

    let failed = read_error(input.path());
    let mut archive = tar::Archive::new(input.stream()?.reader);
    let (mut batches, mut others) = (Vec::new(), Vec::new());
    for entry in archive.entries().map_err(&failed)? {
        reading.monitor.checkpoint("unpacking", batches.len(), 5)?;
        let entry = entry.map_err(&failed)?;
        let path = entry.path().map_err(&failed)?.into_owned();
        let name = Name::of(&path);
        match (&*name.extension, split_of(&name)) {
            _ if name.is_hidden || !entry.header().entry_type().is_file() => {}
            ("bin", Some(own)) if own == split => {
                let stream = Stream::new(entry, &input.path().join(&path));
                batches.push((path, read_batch(stream, reading)?));
            }
            ("bin", Some(own)) => others.push(own),
            ("", Some(_)) => return Err(Error::file(input.path(), PICKLE)),
            _ => {}
        }
    }
    // Reading on to the end lets gzip check its checksum.
    std::io::copy(&mut archive.into_inner().take(1 << 20), &mut std::io::sink()).map_err(&failed)?;
    if batches.is_empty() {
        let fix = others
            .first()
            .map_or("unpack it, and name its folder".into(), |other| format!("give --split {other}"));
        return Err(Error::file(input.path(), format!("it holds no CIFAR batches for `{split}`; {fix}")));
    }
    batches.sort_by(|(one, _), (other, _)| one.cmp(other));
    open::concat(batches.into_iter().map(|(_, batch)| batch).collect())
}

pub(super) fn split_of(name: &Name) -> Option<&'static str> {
    name.split().or(name.has("batch").then_some("train"))
}

fn read_batch(mut stream: Stream, reading: &Reading) -> Result<Loaded> {
    let (path, place) = (stream.path.clone(), stream.place.take());
    // Either length of record divides this, and a wrong guess meets a pixel that is no label soon.
    let start = stream.up_to(64 * (PIXEL_BYTES + 2))?;
    let is_whole = start.len() < 64 * (PIXEL_BYTES + 2);
    let len = place.as_ref().map(|place| place.len as usize).or(is_whole.then_some(start.len()));
    let fits = |&prefix: &usize| {
        let records = start.chunks_exact(prefix + PIXEL_BYTES);
        len.is_none_or(|len| len > 0 && len.is_multiple_of(prefix + PIXEL_BYTES)) && { records }
            .all(|record| has_labels(&record[..prefix]))
    };
    let not_cifar =
        || Error::file(&path, format!("it is not whole CIFAR records of 3073 or 3074 bytes; {GET_AGAIN}"));
    let prefix = [1, 2].into_iter().find(fits).ok_or_else(not_cifar)?;

    let (record_bytes, codec) = (prefix + PIXEL_BYTES, Codec::of::<u8>());
    let mut blocks = Vec::new();
    if let Some(place) = place {
        blocks.push(Block { len: place.len as usize / record_bytes, store: Arc::new(place.store), codec });
    } else {
        let mut stream = Stream::new(start.chain(stream.reader), &path);
        while let bytes = stream.up_to(BLOCK_RECORDS * record_bytes)?
            && !bytes.is_empty()
        {
            reading.monitor.checkpoint("unpacking", 0, 1)?;
            if !bytes.len().is_multiple_of(record_bytes) {
                return Err(not_cifar());
            }
            blocks.push(reading.spool.block(bytes, codec, record_bytes)?);
        }
    }
    let mut rows = Rows::new(PIXEL_BYTES, blocks);
    rows.prefix = prefix;

    let names = if prefix == 1 { vec!["label".into()] } else { vec!["coarse".into(), "fine".into()] };
    let column = reading
        .label_column()
        .map(|column| column.find(&names, prefix))
        .transpose()
        .map_err(Error::Invalid)?;
    let column = column.flatten().unwrap_or(prefix - 1);
    let (mut labels, mut are_labels) = (Vec::new(), true);
    records(&rows).visit(&Vec::from_iter(0..rows.len() as u32), |_, record| {
        are_labels &= has_labels(&record[..prefix]);
        labels.push(record[column]);
    })?;
    if !are_labels {
        return Err(not_cifar());
    }
    let place = if prefix == 1 {
        "in the batches".into()
    } else {
        format!("the {} labels in the batches", names[column])
    };
    let labels = Some((targets::from_array(codec, &labels, &[], 0, None)?, place));
    Ok(Loaded { order: Some(Order::ChannelsFirst), ..Loaded::new(rows, vec![3, 32, 32], labels) })
}

fn has_labels(prefix: &[u8]) -> bool {
    matches!(prefix, [0..10] | [0..20, 0..100])
}

/// The rows with their labels.
fn records(rows: &Rows) -> Rows {
    Rows::new(rows.prefix + rows.values, rows.blocks().to_vec())
}

/// Copies whole records, so the source must be CIFAR too.
pub(super) fn write(job: &Job, path: &Path) -> Result<()> {
    let samples = job.dataset.unscaled();
    let records = records(&samples.rows);
    job.create(path, |file| {
        let piece = |piece: &[u32]| {
            let mut bytes = Vec::new();
            let rows = samples.rows_of(piece.iter().map(|&sample| sample as usize));
            records.visit(&rows, |_, record| bytes.extend_from_slice(record)).map(|()| bytes)
        };
        job.in_order(records.piece_rows(), piece, |bytes| file.write_all(&bytes))
    })
}
