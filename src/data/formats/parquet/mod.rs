//! Parquet: a column for each value, a column of lists, or a column of image files.

mod arrays;
mod copy;
mod plan;
mod shard;
mod write;

use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::RecordBatch;
pub(super) use copy::{copy, each_image};
use rayon::prelude::*;
pub(super) use write::write;

use super::find::{Name, Part};
use super::images::{Packer, Piece};
use super::options::product;
use super::spool::narrow;
use super::{Loaded, Reading, open, targets};
use crate::data::Labels;
use crate::data::codec::Codec;
use crate::data::dataset::check_size;
use crate::data::rows::Rows;
use crate::data::transpose::transpose;
use crate::error::ensure;
use crate::{Error, Result, Shape};
use plan::{Kind, Plan};
use shard::Shard;

pub(super) fn read(parts: &[Part], reading: &Reading) -> Result<Loaded> {
    let shards = Shard::open_all(parts)?;
    let total = shards.iter().map(Shard::len).sum();
    check_size(total, Shape::vector(1))?;
    if let Some(count) = Name::of(shards[0].input.path())
        .shard_count()
        .filter(|&count| 1 < shards.len() && shards.len() < count)
    {
        reading
            .note(format!("only {} of {count} shards are there, and indices count only those", shards.len()));
    }
    let reader = Reader { reading, packer: Packer::new(reading, total), done: AtomicUsize::new(0), total };
    let read = |shard: &Shard| reader.read(shard).map_err(|error| error.in_file(shard.input.path()));
    let read: Vec<_> = shards.par_iter().filter(|shard| shard.len() > 0).map(read).collect();

    let (mut numbers, mut pieces, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    for shard in read {
        let (contents, own_labels) = shard?;
        labels.push(own_labels);
        match contents {
            Contents::Numbers(loaded) => numbers.push(*loaded),
            Contents::Images(own) => pieces.extend(own),
        }
    }
    ensure!(
        numbers.is_empty() || pieces.is_empty(),
        "only some of these files hold images; name one file or --split"
    );
    let loaded = if pieces.is_empty() { open::concat(numbers) } else { reader.packer.finish(pieces) }?;
    Ok(Loaded { labels: targets::concat(labels)?, ..loaded })
}

struct Reader<'a> {
    reading: &'a Reading<'a>,
    packer: Packer<'a>,
    done: AtomicUsize,
    total: usize,
}

enum Contents {
    Numbers(Box<Loaded>),
    Images(Vec<Piece>),
}

impl Reader<'_> {
    fn read(&self, shard: &Shard) -> Result<(Contents, Option<(Labels, String)>)> {
        let plan = Plan::new(shard, self.reading)?;
        let labels = match plan.label.clone().filter(|_| self.reading.wants_labels()) {
            Some((column, place)) => Some((arrays::labels(shard, column)?, place)),
            None => None,
        };
        if plan.kind == Kind::Images {
            let pieces = shard
                .map_batches(&plan.columns, 0, |first, batch| pack(shard, first, batch, &self.packer))?;
            return Ok((Contents::Images(pieces.into_iter().flatten().collect()), labels));
        }
        let values = product(&plan.dims);
        let blocks = shard.map_batches(&plan.columns, values, |first, batch| {
            let done = self.done.fetch_add(batch.num_rows(), Ordering::Relaxed);
            self.reading.monitor.checkpoint("reading", done, self.total)?;
            let (codec, bytes) = match plan.kind {
                Kind::Lists => rows_of_lists(first, batch, &plan.list_dims),
                _ => rows_of_columns(first, batch, &plan.columns),
            }?;
            self.reading.spool.block(bytes, codec, values)
        })?;
        let loaded = Loaded { names: plan.names, ..Loaded::new(Rows::new(values, blocks), plan.dims, None) };
        Ok((Contents::Numbers(loaded.into()), labels))
    }
}

fn rows_of_lists(first: usize, batch: &RecordBatch, dims: &[usize]) -> Result<(Codec, Vec<u8>)> {
    let (codec, bytes) = arrays::lists(batch.column(0), first, dims)?;
    let (codec, bytes) = narrow(codec, &bytes);
    Ok((codec, bytes.into_owned()))
}

/// The batch has the `wanted` columns in the order of the file.
fn rows_of_columns(first: usize, batch: &RecordBatch, wanted: &[usize]) -> Result<(Codec, Vec<u8>)> {
    let (mut columns, mut in_file) = (Vec::new(), wanted.to_vec());
    in_file.sort_unstable();
    for place in wanted.iter().map(|column| in_file.partition_point(|other| other < column)) {
        let (column, field) = (batch.column(place), batch.schema_ref().field(place));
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

fn pack(shard: &Shard, first: usize, batch: &RecordBatch, packer: &Packer) -> Result<Vec<Piece>> {
    let files = arrays::image_files(batch.column(0));
    let piece = |start: usize| {
        packer.pack((start..files.len().min(start + packer.piece_len())).map(|row| {
            let index = (shard.first + first + row) as u32;
            let picture = files[row]
                .ok_or_else(|| "it holds no bytes".into())
                .and_then(|bytes| packer.decode(index, bytes));
            let name = || format!("{}, row {}", shard.input.path().display(), first + row);
            (index, picture.map_err(|problem| (name(), problem)))
        }))
    };
    (0..files.len()).into_par_iter().step_by(packer.piece_len()).map(piece).collect()
}
