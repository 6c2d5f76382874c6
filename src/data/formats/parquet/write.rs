//! Writes samples as Parquet.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryArray, FixedSizeListArray, Int64Array, RecordBatch, StringArray, StructArray, make_array,
};
use arrow_buffer::Buffer;
use arrow_data::ArrayData;
use arrow_schema::{Field, Schema};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use serde_json::json;

use super::arrays::NUMBER_TYPES;
use super::copy::image_batches;
use crate::data::Dataset;
use crate::data::codec::Codec;
use crate::data::formats::export::{Job, Values};
use crate::data::formats::find::Found;
use crate::data::formats::input::CHECK_PATH;
use crate::{Error, Result};

const GROUP_BYTES: usize = 64 << 20;
const FILES_IN_PIECE: usize = 8;

/// Takes its schema from the first batch.
pub struct Writer<'a> {
    file: &'a File,
    parquet: Option<ArrowWriter<&'a File>>,
}

impl Writer<'_> {
    pub fn create(job: &Job, path: &Path, write: impl FnOnce(&mut Writer) -> io::Result<()>) -> Result<()> {
        job.create(path, |file| {
            let mut writer = Writer { file, parquet: None };
            write(&mut writer)?;
            writer.parquet.into_iter().try_for_each(|parquet| Ok(parquet.close().map(drop)?))
        })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> io::Result<()> {
        let parquet = match &mut self.parquet {
            Some(parquet) => parquet,
            None => {
                let notes = batch.schema_ref().metadata().iter();
                let notes = notes.map(|(key, value)| KeyValue::new(key.clone(), value.clone()));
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

/// The columns `image`, as Hugging Face's `{bytes, path}` or as nested lists, and `label`.
pub fn write(job: &Job, path: &Path) -> Result<()> {
    let (dataset, origin) = (job.dataset, job.dataset.origin());
    let batches = Batches { dataset, numbers: dataset.labels().numbers() };
    Writer::create(job, path, |writer| match &origin.located.found {
        Found::Images(_) => {
            let read = |&sample: &u32| {
                let file = origin.located.path_of(dataset.index_of(sample as usize)).expect("it was read");
                Ok((sample, fs::read(file).map_err(Error::io(file, CHECK_PATH))?))
            };
            let piece = |samples: &[u32]| {
                let files = samples.iter().map(read).collect::<Result<Vec<_>>>()?;
                // One array holds less than 2 GiB, so a large file has its own.
                let runs = files.chunk_by(|(_, one), (_, other)| one.len().max(other.len()) < GROUP_BYTES);
                let runs = runs.map(|run| run.iter().map(|(sample, bytes)| (*sample, &bytes[..])).unzip());
                Ok(Vec::from_iter(
                    runs.map(|(samples, files): (Vec<_>, _)| batches.of_files(&samples, files)),
                ))
            };
            job.in_order(FILES_IN_PIECE, piece, |piece| {
                piece.iter().try_for_each(|batch| writer.write(batch))
            })
        }
        Found::Files(_, parts) if origin.has_image_files => {
            image_batches(job, parts, |samples, files| writer.write(&batches.of_files(samples, files)))
        }
        _ => {
            let upright = Values::upright(dataset);
            let values = Values { codec: Codec { big_endian: false, ..upright.codec }, ..upright };
            let piece =
                |samples: &[u32]| Ok(batches.of_values(samples, &job.values_of(samples, &values)?, &values));
            job.in_order(dataset.unscaled().rows.piece_rows(), piece, |batch| writer.write(&batch))
        }
    })
}

struct Batches<'a> {
    dataset: &'a Dataset,
    /// The labels, if they are numbers.
    numbers: Option<Vec<i64>>,
}

impl Batches<'_> {
    fn of_files(&self, samples: &[u32], files: Vec<&[u8]>) -> RecordBatch {
        let name = |&sample: &u32| {
            let (folder, file) =
                self.dataset.origin().located.image_file(self.dataset.index_of(sample as usize))?;
            Some(folder.inner(file).to_string_lossy())
        };
        let child =
            |name, array: ArrayRef| (Arc::new(Field::new(name, array.data_type().clone(), true)), array);
        let images = StructArray::from(vec![
            child("bytes", Arc::new(BinaryArray::from(files))),
            child("path", Arc::new(StringArray::from_iter(samples.iter().map(name)))),
        ]);
        // Hugging Face's `datasets` decodes the images only if this describes every column.
        let label =
            json!({"_type": "Value", "dtype": if self.numbers.is_some() { "int64" } else { "string" }});
        let mut features = json!({"image": {"_type": "Image"}});
        if !self.dataset.labels().is_none() {
            features["label"] = label;
        }
        let notes =
            HashMap::from([("huggingface".to_owned(), json!({"info": {"features": features}}).to_string())]);
        self.with_labels(samples, "image", Arc::new(images), notes)
    }

    fn of_values(&self, samples: &[u32], bytes: &[u8], values: &Values) -> RecordBatch {
        let Codec { kind, value_bytes, .. } = values.codec;
        let (data_type, ..) = NUMBER_TYPES
            .into_iter()
            .find(|own| (own.1, own.2) == (kind, value_bytes))
            .expect("Arrow has every type");
        let numbers = ArrayData::builder(data_type)
            .len(bytes.len() / value_bytes)
            .add_buffer(Buffer::from_slice_ref(bytes));
        let lists =
            values.dims.iter().rfold(make_array(numbers.build().expect("the bytes fit")), |items, &len| {
                let item = Arc::new(Field::new_list_field(items.data_type().clone(), true));
                Arc::new(FixedSizeListArray::new(item, len as i32, items, None))
            });
        self.with_labels(
            samples,
            if values.dims.len() == 1 { "features" } else { "image" },
            lists,
            HashMap::new(),
        )
    }

    fn with_labels(
        &self,
        samples: &[u32],
        name: &str,
        column: ArrayRef,
        notes: HashMap<String, String>,
    ) -> RecordBatch {
        let labels = self.dataset.labels();
        let classes = samples.iter().map(|&sample| labels.classes()[sample as usize] as usize);
        let label_column: ArrayRef = match &self.numbers {
            Some(numbers) => Arc::new(Int64Array::from_iter_values(classes.map(|class| numbers[class]))),
            None => Arc::new(StringArray::from_iter_values(classes.map(|class| &labels.names()[class]))),
        };
        let columns =
            [(name, column)].into_iter().chain((!labels.is_none()).then_some(("label", label_column)));
        let (fields, columns): (Vec<_>, _) = columns
            .map(|(name, column)| (Field::new(name, column.data_type().clone(), true), column))
            .unzip();
        RecordBatch::try_new(Arc::new(Schema::new_with_metadata(fields, notes)), columns)
            .expect("the fields fit")
    }
}
