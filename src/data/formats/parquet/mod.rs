//! Parquet: a column for each value, a column of lists, or a column of image files.

mod arrays;
mod plan;
mod shard;
mod write;

use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::RecordBatch;
use rayon::prelude::*;
pub(super) use write::{copy, each_image, write};

use super::find::Part;
use super::images::Packer;
use super::spool::narrow;
use super::{Loaded, Reading, open};
use crate::data::codec::Codec;
use crate::data::dataset::check_size;
use crate::data::rows::{Block, Rows};
use crate::data::transpose::transpose;
use crate::error::ensure;
use crate::{Error, Result, Shape};
use plan::{Kind, Plan};
use shard::Shard;

pub(super) fn read(parts: &[Part], reading: &Reading) -> Result<Loaded> {
    let shards = Shard::open_all(parts)?;
    let total = shards.iter().map(Shard::len).sum();
    check_size(total, Shape::vector(1))?;
    let (packer, done) = (Packer::new(reading, total), AtomicUsize::new(0));
    let read = |shard: &Shard| {
        let plan = Plan::new(shard, reading)?;
        let labels = match plan.label.clone().filter(|_| reading.wants_labels()) {
            Some((column, place)) => arrays::labels(shard, column)?.zip(Some(place)),
            None => None,
        };
        let numbers = |to_rows: &(dyn Fn(usize, &RecordBatch) -> Result<(Codec, Vec<u8>)> + Sync)| {
            let values = super::options::product(&plan.dims);
            let blocks: Vec<Block> = shard.map_batches(&plan.columns, values, |first, batch| {
                reading.monitor.checkpoint(
                    "reading",
                    done.fetch_add(batch.num_rows(), Ordering::Relaxed),
                    total,
                )?;
                let (codec, bytes) = to_rows(first, batch)?;
                reading.spool.block(bytes, codec, values)
            })?;
            Ok((Loaded::new(Rows::new(values, blocks), plan.dims.clone(), labels.clone()), None))
        };
        match plan.kind {
            Kind::Columns => numbers(&rows_of_columns),
            Kind::Lists => numbers(&|first, batch| {
                let (codec, bytes) = arrays::lists(batch.column(0), first, &plan.list_dims)?;
                let (codec, bytes) = narrow(codec, &bytes);
                Ok((codec, bytes.into_owned()))
            }),
            Kind::Images => {
                let pieces =
                    shard.map_batches(&plan.columns, 0, |first, batch| pack(shard, first, batch, &packer))?;
                Ok((Loaded::new(Rows::new(0, Vec::new()), Vec::new(), labels), Some(pieces)))
            }
        }
    };
    let filled = shards.par_iter().filter(|shard| shard.len() > 0);
    let read: Vec<Result<_>> =
        filled.map(|shard| read(shard).map_err(|error: Error| error.in_file(shard.input.path()))).collect();
    let (loaded, pieces): (Vec<_>, Vec<_>) = read.into_iter().collect::<Result<_>>()?;
    if pieces.iter().all(Option::is_none) {
        return open::concat(loaded);
    }
    ensure!(
        pieces.iter().all(Option::is_some),
        "only some of these files hold images; name one file or --split"
    );
    let labels = super::targets::concat(loaded.into_iter().map(|shard| shard.labels).collect())?;
    Ok(Loaded { labels, ..packer.finish(pieces.into_iter().flatten().flatten().flatten().collect())? })
}

fn rows_of_columns(first: usize, batch: &RecordBatch) -> Result<(Codec, Vec<u8>)> {
    let mut columns = Vec::new();
    for (column, field) in batch.columns().iter().zip(batch.schema_ref().fields()) {
        if let Some(row) = arrays::first_null(column) {
            return Err(Error::Invalid(format!(
                "row {} has no value in column `{}`; repair or remove it",
                first + row,
                field.name()
            )));
        }
        columns.push(arrays::numbers(column)?);
    }
    let columns = Vec::from_iter(columns.iter().map(|(codec, bytes)| narrow(*codec, bytes)));
    let codec = columns.iter().map(|&(codec, _)| codec).reduce(Codec::wider).unwrap_or(Codec::of::<u8>());
    let mut by_column = Vec::with_capacity(columns.len() * batch.num_rows() * codec.value_bytes);
    columns.iter().for_each(|(own, bytes)| own.recode(bytes, codec, &mut by_column));
    let mut by_row = vec![0; by_column.len()];
    transpose(&by_column, columns.len(), codec.value_bytes, &mut by_row);
    Ok((codec, by_row))
}

fn pack(
    shard: &Shard,
    first: usize,
    batch: &RecordBatch,
    packer: &Packer,
) -> Result<Vec<super::images::Piece>> {
    let files = arrays::image_files(batch.column(0));
    let piece = |start: usize| {
        packer.pack((start..files.len().min(start + packer.piece_len())).map(|row| {
            let picture =
                files[row].ok_or_else(|| "it holds no bytes".into()).and_then(|bytes| packer.decode(bytes));
            let name = || format!("{}, row {}", shard.input.path().display(), first + row);
            ((shard.first + first + row) as u32, picture.map_err(|problem| (name(), problem)))
        }))
    };
    (0..files.len()).into_par_iter().step_by(packer.piece_len()).map(piece).collect()
}
