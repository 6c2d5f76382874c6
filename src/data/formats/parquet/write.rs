//! Writes samples as Parquet.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, FixedSizeListArray, Int64Array, RecordBatch, StringArray,
    StructArray, make_array,
};
use arrow_buffer::Buffer;
use arrow_data::ArrayData;
use arrow_schema::{Field, Schema};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use rayon::prelude::*;

use super::arrays::{self, NUMBER_TYPES};
use super::plan::{EXTENSION_METADATA, EXTENSION_NAME, Plan, TENSOR, Tensor};
use super::shard::{Shard, batch_len};
use crate::data::codec::Codec;
use crate::data::formats::Reading;
use crate::data::formats::export::{Job, Values};
use crate::data::formats::find::{Found, Part};
use crate::data::formats::input::CHECK_PATH;
use crate::{Error, Result};

const GROUP_BYTES: usize = 64 << 20;
const IMAGES_IN_BATCH: usize = 16;
/// Makes Hugging Face's `datasets` decode the column.
const IMAGE_FEATURE: &str = r#"{"info": {"features": {"image": {"_type": "Image"}}}}"#;

/// Takes its schema from the first batch.
struct Writer<'a> {
    file: &'a File,
    parquet: Option<ArrowWriter<&'a File>>,
}

impl Writer<'_> {
    fn create(job: &Job, path: &Path, write: impl FnOnce(&mut Writer) -> io::Result<()>) -> Result<()> {
        job.create(path, |file| {
            let mut writer = Writer { file, parquet: None };
            write(&mut writer)?;
            writer.parquet.into_iter().try_for_each(|parquet| Ok(parquet.close().map(drop)?))
        })
    }

    fn write(&mut self, batch: &RecordBatch) -> io::Result<()> {
        let parquet = match &mut self.parquet {
            Some(parquet) => parquet,
            None => {
                let notes = batch.schema_ref().metadata().iter();
                let notes = notes
                    .map(|(key, value)| parquet::file::metadata::KeyValue::new(key.clone(), value.clone()));
                let properties = WriterProperties::builder()
                    .set_compression(Compression::SNAPPY)
                    .set_key_value_metadata(Some(notes.collect()));
                self.parquet.insert(ArrowWriter::try_new(
                    self.file,
                    batch.schema(),
                    Some(properties.build()),
                )?)
            }
        };
        parquet.write(batch)?;
        if parquet.memory_size() > GROUP_BYTES {
            parquet.flush()?;
        }
        Ok(())
    }
}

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

fn image_batches(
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

/// Image files as Hugging Face's `image {bytes, path}`, and arrays as Arrow's tensors, each with `label`.
pub fn write(job: &Job, path: &Path) -> Result<()> {
    let (dataset, located) = (job.dataset, &job.dataset.origin().located);
    let numbers = job.labels().and_then(|labels| labels.numbers());
    let batch = |samples: &[u32], image: Field, images: ArrayRef, notes| {
        let classes = samples.iter().map(|&sample| dataset.labels().classes()[sample as usize] as usize);
        let labels: ArrayRef = match &numbers {
            Some(numbers) => Arc::new(Int64Array::from_iter_values(classes.map(|class| numbers[class]))),
            None => {
                Arc::new(StringArray::from_iter_values(classes.map(|class| &dataset.labels().names()[class])))
            }
        };
        let label = job.labels().map(|_| (Field::new("label", labels.data_type().clone(), false), labels));
        let (fields, columns): (Vec<_>, _) = [(image, images)].into_iter().chain(label).unzip();
        RecordBatch::try_new(Arc::new(Schema::new_with_metadata(fields, notes)), columns)
            .expect("the fields fit")
    };
    let of_files = |samples: &[u32], files: Vec<&[u8]>| {
        let name = |&sample: &u32| {
            let (folder, file) = located.image_file(dataset.index_of(sample as usize))?;
            Some(folder.inner(file).to_string_lossy())
        };
        let (bytes, names): (ArrayRef, ArrayRef) =
            (Arc::new(BinaryArray::from(files)), Arc::new(StringArray::from_iter(samples.iter().map(name))));
        let child =
            |name, array: ArrayRef| (Arc::new(Field::new(name, array.data_type().clone(), true)), array);
        let images: ArrayRef = Arc::new(StructArray::from(vec![child("bytes", bytes), child("path", names)]));
        let notes = HashMap::from([("huggingface".to_owned(), IMAGE_FEATURE.to_owned())]);
        batch(samples, Field::new("image", images.data_type().clone(), false), images, notes)
    };
    Writer::create(job, path, |writer| match &located.found {
        Found::Images(_) => {
            let read = |&sample: &u32| {
                let file = located.path_of(dataset.index_of(sample as usize)).expect("it was read");
                fs::read(file).map_err(Error::io(file, CHECK_PATH))
            };
            let files =
                |piece: &[u32]| Ok((piece.to_vec(), piece.iter().map(read).collect::<Result<Vec<_>>>()?));
            job.in_order(IMAGES_IN_BATCH, files, |(samples, files)| {
                // One array of Arrow's holds less than 2 GiB.
                let len =
                    if files.iter().map(Vec::len).sum::<usize>() < GROUP_BYTES { samples.len() } else { 1 };
                (samples.chunks(len).zip(files.chunks(len))).try_for_each(|(samples, files)| {
                    writer.write(&of_files(samples, files.iter().map(Vec::as_slice).collect()))
                })
            })
        }
        Found::Files(_, parts) if dataset.origin().has_image_files => {
            image_batches(job, parts, |samples, files| writer.write(&of_files(samples, files)))
        }
        _ => {
            let upright = Values::upright(dataset);
            let values = Values { codec: Codec { big_endian: false, ..upright.codec }, ..upright };
            let tensors = |piece: &[u32]| {
                let (field, tensors) = to_tensors(&job.values_of(piece, &values)?, piece.len(), &values);
                Ok(batch(piece, field, tensors, HashMap::new()))
            };
            job.in_order(dataset.unscaled().rows.piece_rows(), tensors, |batch| writer.write(&batch))
        }
    })
}

fn to_tensors(bytes: &[u8], len: usize, values: &Values) -> (Field, ArrayRef) {
    let Codec { kind, value_bytes, .. } = values.codec;
    let (data_type, ..) = NUMBER_TYPES
        .into_iter()
        .find(|own| (own.1, own.2) == (kind, value_bytes))
        .expect("Arrow has every type");
    let count = bytes.len() / value_bytes;
    let numbers =
        ArrayData::builder(data_type.clone()).len(count).add_buffer(Buffer::from_slice_ref(bytes)).build();
    let item = Arc::new(Field::new_list_field(data_type, true));
    let lists: ArrayRef = Arc::new(FixedSizeListArray::new(
        item,
        (count / len) as i32,
        make_array(numbers.expect("the bytes fit")),
        None,
    ));
    let field = Field::new(
        if values.dims.len() == 1 { "features" } else { "image" },
        lists.data_type().clone(),
        false,
    );
    let shape = serde_json::to_string(&Tensor { shape: values.dims.clone() }).expect("numbers are JSON");
    let notes = [(EXTENSION_NAME.to_owned(), TENSOR.to_owned()), (EXTENSION_METADATA.to_owned(), shape)];
    (if values.dims.len() == 1 { field } else { field.with_metadata(HashMap::from(notes)) }, lists)
}
