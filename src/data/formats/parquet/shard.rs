//! One Parquet file, read a batch at a time.

use std::ops::Range;

use arrow_array::RecordBatch;
use arrow_schema::{Fields, SchemaRef};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use rayon::prelude::*;

use crate::Result;
use crate::data::formats::find::Part;
use crate::data::formats::guard::guarded;
use crate::data::formats::input::{Input, damaged};
use crate::error::Error;

const BATCH_VALUES: usize = 1 << 20;
const IMAGE_BATCH_BYTES: u64 = 8 << 20;

pub struct Shard {
    pub input: Input,
    /// The index of its first row among all the shards.
    pub first: usize,
    /// With Parquet's own types, so that there is one kind of list and of string.
    plain: ArrowReaderMetadata,
    /// With the types and the notes that its writer left.
    annotated: ArrowReaderMetadata,
    /// The first row of each row group, and then the number of rows.
    starts: Vec<usize>,
}

impl Shard {
    pub fn open_all(parts: &[Part]) -> Result<Vec<Self>> {
        let shards: Vec<_> = parts.par_iter().map(|part| Self::open(&part.samples.input)).collect();
        let mut first = 0;
        let place = |shard: Result<Self>| {
            let shard = Self { first, ..shard? };
            first = first.saturating_add(shard.len());
            Ok(shard)
        };
        shards.into_iter().map(place).collect()
    }

    fn open(input: &Input) -> Result<Self> {
        let file = input.file()?;
        let plain = attempt(input, || {
            ArrowReaderMetadata::load(&file, ArrowReaderOptions::new().with_skip_arrow_metadata(true))
        })?;
        let annotated = attempt(input, || {
            ArrowReaderMetadata::try_new(plain.metadata().clone(), ArrowReaderOptions::new())
        })?;
        let mut starts = vec![0_usize];
        for group in plain.metadata().row_groups() {
            starts.push(starts[starts.len() - 1].saturating_add(group.num_rows() as usize));
        }
        Ok(Self { input: input.clone(), first: 0, plain, annotated, starts })
    }

    pub fn len(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    pub fn images_in_batch(&self) -> usize {
        let bytes = self.input.len().unwrap_or(0) / self.len().max(1) as u64;
        (IMAGE_BATCH_BYTES / bytes.max(1)).clamp(1, 256) as usize
    }

    pub fn fields(&self) -> &Fields {
        self.plain.schema().fields()
    }

    pub fn annotated_schema(&self) -> &SchemaRef {
        self.annotated.schema()
    }

    /// The rows in order, in runs that each lie within a row group and are at most `longest`.
    pub fn runs(&self, longest: usize) -> Vec<Range<usize>> {
        let runs = |group: &[usize]| {
            let end = group[1];
            (group[0]..end).step_by(longest).map(move |start| start..end.min(start + longest))
        };
        self.starts.windows(2).flat_map(runs).collect()
    }

    /// Some `columns` in plain types, or all as they were written. Each batch comes with its first row.
    pub fn batches(
        &self,
        mut rows: Range<usize>,
        columns: Option<&[usize]>,
        batch_len: usize,
    ) -> Result<impl Iterator<Item = Result<(usize, RecordBatch)>> + use<'_>> {
        let metadata = if columns.is_some() { &self.plain } else { &self.annotated };
        let mask =
            |columns: &[usize]| ProjectionMask::roots(metadata.parquet_schema(), columns.iter().copied());
        let builder =
            ParquetRecordBatchReaderBuilder::new_with_metadata(self.input.file()?, metadata.clone());
        let group = self.starts.partition_point(|&start| start <= rows.start) - 1;
        let builder = builder
            .with_row_groups(vec![group])
            .with_offset(rows.start - self.starts[group])
            .with_limit(rows.len())
            .with_projection(columns.map_or(ProjectionMask::all(), mask));
        let mut reader = Some(attempt(&self.input, || builder.with_batch_size(batch_len).build())?);
        let miscounted = || damaged(self.input.path(), "it has more or fewer rows than it says");
        Ok(std::iter::from_fn(move || {
            let mut live = reader.take()?;
            match attempt(&self.input, || live.next().transpose()) {
                Ok(Some(batch)) if batch.num_rows() <= rows.len() => {
                    (rows.start, reader) = (rows.start + batch.num_rows(), Some(live));
                    Some(Ok((rows.start - batch.num_rows(), batch)))
                }
                Ok(None) if rows.is_empty() => None,
                Ok(_) => Some(Err(miscounted())),
                Err(error) => Some(Err(error)),
            }
        }))
    }

    /// The first rows of a column, in a shard that has any.
    pub fn head(&self, column: usize, len: usize) -> Result<RecordBatch> {
        let no_rows = || Error::Invalid("it holds no rows".into());
        let rows = self.runs(self.len().max(1)).into_iter().next().ok_or_else(no_rows)?;
        Ok(self.batches(rows, Some(&[column]), len)?.next().ok_or_else(no_rows)??.1)
    }

    /// Maps every batch of rows that have so many `values`, or none for image files, on all cores.
    pub fn map_batches<T: Send>(
        &self,
        columns: &[usize],
        values: usize,
        map: impl Fn(usize, &RecordBatch) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let batch_len = if values == 0 { self.images_in_batch() } else { batch_len(values) };
        // Starting within a row group costs a little, so only large ones are shared.
        let longest = self.len().div_ceil(rayon::current_num_threads()).max(batch_len);
        let map_run = |rows| -> Result<Vec<T>> {
            self.batches(rows, Some(columns), batch_len)?
                .map(|batch| batch.and_then(|(first, batch)| map(first, &batch)))
                .collect()
        };
        let runs: Vec<_> = self.runs(longest).into_par_iter().map(map_run).collect();
        Ok(runs.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}

pub fn batch_len(values: usize) -> usize {
    BATCH_VALUES.div_ceil(values).min(1 << 16)
}

fn attempt<T, E: ToString>(input: &Input, read: impl FnOnce() -> Result<T, E>) -> Result<T> {
    guarded(|| read().map_err(|error| error.to_string()))
        .flatten()
        .map_err(|cause| damaged(input.path(), cause))
}
