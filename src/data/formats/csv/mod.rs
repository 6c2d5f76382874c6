//! CSV and its relatives: tables of values, and lists of labels.

mod file_list;
mod finder;
mod label_cells;
mod label_list;
mod numbers;
mod subset;
mod table;
mod text;
mod write;

use std::sync::atomic::{AtomicBool, Ordering};

pub(super) use file_list::labels_of_files;
pub(super) use finder::ImageFile;
pub(super) use label_list::labels_in_order;
pub(super) use numbers::parse_number;
use rayon::prelude::*;
pub(super) use subset::listed_samples;
pub(super) use write::{as_text, path_as_text};
pub(super) use write::{check_labels, copy, write};

use super::find::{Name, Part};
use super::{Loaded, Reading};
use crate::Result;
use crate::data::rows::Rows;
use crate::data::samples::Order;
use label_cells::LabelCells;
use table::Table;
use text::Chunks;

/// One thread at a time reads on, and all parse.
pub(super) fn read(part: &Part, reading: &Reading) -> Result<Loaded> {
    let mut chunks = Chunks::new(&part.samples.input, reading.monitor)?;
    let (table, first) = Table::read(&mut chunks, reading)?;
    let has_failed = AtomicBool::new(false);
    let chunks = std::iter::once(Ok(first)).chain(chunks).take_while(|_| !has_failed.load(Ordering::Relaxed));
    let parse = |chunk: Result<text::Chunk>| {
        let (codec, bytes, labels) = numbers::parse(&chunk?, &table)?;
        Ok((reading.spool.block(bytes, codec, table.roles.values.len())?, labels))
    };
    let mut parsed: Vec<(usize, Result<_>)> = (chunks.enumerate().par_bridge())
        .map(|(place, chunk)| {
            (place, parse(chunk).inspect_err(|_| has_failed.store(true, Ordering::Relaxed)))
        })
        .collect();
    parsed.sort_by_key(|&(place, _)| place);

    let (mut blocks, mut labels) = (Vec::new(), LabelCells::default());
    for (_, chunk) in parsed {
        let (block, cells) = chunk?;
        blocks.push(block);
        labels.append(cells);
    }
    let place = table.label_place.filter(|_| reading.wants_labels());
    let labels = place.as_ref().map(|_| labels.finish(reading.label_column().is_some())).transpose()?;
    let rows = Rows::new(table.roles.values.len(), blocks);
    let mut loaded =
        Loaded { names: table.roles.names, ..Loaded::new(rows, table.roles.dims, labels.zip(place)) };
    if table.header.is_none() && loaded.dims == [784] && Name::of(part.samples.input.path()).has("emnist") {
        (loaded.dims, loaded.order) = (vec![28, 28], Some(Order::Columns));
    }
    Ok(loaded)
}
