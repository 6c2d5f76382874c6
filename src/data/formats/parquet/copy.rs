//! Reads the chosen rows of a Parquet source again, for an export.

use std::io;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{BooleanArray, RecordBatch};
use arrow_schema::Schema;
use rayon::prelude::*;

use super::arrays;
use super::plan::Plan;
use super::shard::{Shard, batch_len};
use super::write::Writer;
use crate::data::formats::Reading;
use crate::data::formats::export::Job;
use crate::data::formats::find::Part;
use crate::{Error, Result};

/// Copies the chosen rows of a Parquet source, with all their columns.
pub fn copy(job: &Job, parts: &[Part], path: &Path) -> Result<()> {
    let shards = Shard::open_all(parts)?;
    let schema = shards[0].annotated_schema();
    if let Some(other) = shards.iter().find(|shard| shard.annotated_schema().fields() != schema.fields()) {
        return Err(Error::file(
            other.input.path(),
            "its columns differ from the first file's; export to an .npz or a folder",
        ));
    }
    // A range of row numbers would not fit the subset.
    let mut notes = schema.metadata().clone();
    notes.retain(|key, value| key != "pandas" || !value.contains(r#""kind": "range""#));
    let schema = Arc::new(Schema::new_with_metadata(schema.fields().clone(), notes));
    Writer::create(job, path, |writer| {
        chosen_rows(
            job,
            &shards,
            |_| Ok(None),
            |batch, _| {
                writer.write(
                    &RecordBatch::try_new(schema.clone(), batch.columns().to_vec())
                        .map_err(io::Error::other)?,
                )
            },
        )
    })
}

/// Shows `visit` the file of each chosen sample, on all cores.
pub fn each_image(
    job: &Job,
    parts: &[Part],
    visit: impl Fn(u32, &[u8]) -> io::Result<()> + Sync,
) -> io::Result<()> {
    image_batches(job, parts, |samples, files| {
        samples.par_iter().zip(files).try_for_each(|(&sample, bytes)| visit(sample, bytes))
    })
}

pub fn image_batches(
    job: &Job,
    parts: &[Part],
    mut visit: impl FnMut(&[u32], Vec<&[u8]>) -> io::Result<()>,
) -> io::Result<()> {
    let reading = Reading::new(&job.dataset.origin().located.source, job.monitor);
    let shards = Shard::open_all(parts).map_err(io::Error::other)?;
    chosen_rows(
        job,
        &shards,
        |shard| Ok(Some(Plan::new(shard, &reading)?.columns)),
        |batch, samples| {
            visit(
                samples,
                arrays::image_files(batch.column(0)).into_iter().map(Option::unwrap_or_default).collect(),
            )
        },
    )
}

/// Shows `visit` the chosen rows, a batch at a time, and which samples they are.
fn chosen_rows(
    job: &Job,
    shards: &[Shard],
    columns_of: impl Fn(&Shard) -> Result<Option<Vec<usize>>>,
    mut visit: impl FnMut(&RecordBatch, &[u32]) -> io::Result<()>,
) -> io::Result<()> {
    let (dataset, mut rest) = (job.dataset, job.samples);
    for shard in shards.iter().filter(|shard| shard.len() > 0) {
        let len = if dataset.origin().has_image_files {
            shard.images_in_batch()
        } else {
            batch_len(dataset.unscaled().shape.values())
        };
        let columns = columns_of(shard).map_err(io::Error::other)?;
        for rows in shard.runs(shard.len()) {
            for batch in shard.batches(rows, columns.as_deref(), len).map_err(io::Error::other)? {
                job.checkpoint(job.samples.len() - rest.len())?;
                let (first, batch) = batch.map_err(io::Error::other)?;
                let row_of = |sample: &u32| dataset.index_of(*sample as usize) as usize - shard.first - first;
                let samples;
                (samples, rest) =
                    rest.split_at(rest.partition_point(|sample| row_of(sample) < batch.num_rows()));
                let mut is_chosen = vec![false; batch.num_rows()];
                samples.iter().for_each(|sample| is_chosen[row_of(sample)] = true);
                let chosen =
                    arrow_select::filter::filter_record_batch(&batch, &BooleanArray::from(is_chosen));
                visit(&chosen.map_err(io::Error::other)?, samples)?;
            }
        }
    }
    Ok(())
}
