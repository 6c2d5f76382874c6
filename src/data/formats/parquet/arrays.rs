//! What Arrow's arrays hold, in this crate's terms.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::Buffer;
use arrow_schema::DataType;

use super::shard::Shard;
use crate::data::Labels;
use crate::data::codec::{Codec, Kind};
use crate::data::formats::options::product;
use crate::data::formats::targets::{self, OR_WITHOUT};
use crate::error::ensure;
use crate::{Error, Result};

pub const NUMBER_TYPES: [(DataType, Kind, usize); 11] = [
    (DataType::UInt8, Kind::Unsigned, 1),
    (DataType::UInt16, Kind::Unsigned, 2),
    (DataType::UInt32, Kind::Unsigned, 4),
    (DataType::UInt64, Kind::Unsigned, 8),
    (DataType::Int8, Kind::Signed, 1),
    (DataType::Int16, Kind::Signed, 2),
    (DataType::Int32, Kind::Signed, 4),
    (DataType::Int64, Kind::Signed, 8),
    (DataType::Float16, Kind::Float, 2),
    (DataType::Float32, Kind::Float, 4),
    (DataType::Float64, Kind::Float, 8),
];

pub fn codec_of(data_type: &DataType) -> Option<Codec> {
    let data_type = if *data_type == DataType::Boolean { &DataType::UInt8 } else { data_type };
    NUMBER_TYPES
        .iter()
        .find(|(own, ..)| own == data_type)
        .and_then(|&(_, kind, bytes)| Codec::new(kind, bytes, false))
}

pub fn innermost(data_type: &DataType) -> &DataType {
    if let DataType::List(item) = data_type { innermost(item.data_type()) } else { data_type }
}

pub fn first_null(array: &dyn Array) -> Option<usize> {
    array.logical_nulls().filter(|nulls| nulls.null_count() > 0)?.iter().position(|is_valid| !is_valid)
}

pub fn numbers(array: &dyn Array) -> Result<(Codec, Buffer)> {
    let codec = codec_of(array.data_type()).ok_or_else(|| {
        Error::Invalid(format!(
            "it has a column of {} among its values; remove that, or give it to --label-column",
            array.data_type()
        ))
    })?;
    if let Some(flags) = array.as_boolean_opt() {
        return Ok((codec, flags.values().iter().map(u8::from).collect()));
    }
    let (data, size) = (array.to_data(), codec.value_bytes);
    Ok((codec, data.buffers()[0].slice_with_length(data.offset() * size, data.len() * size)))
}

/// The lengths of the first row's lists, from the outside in.
pub fn list_dims(array: &dyn Array) -> Vec<usize> {
    match array.as_list_opt::<i32>().filter(|lists| !lists.is_empty()) {
        Some(lists) => [vec![lists.value_length(0) as usize], list_dims(&lists.value(0))].concat(),
        None => Vec::new(),
    }
}

/// The numbers in lists that must all have these `dims`. `first` is the number of the first row.
pub fn lists(array: &ArrayRef, first: usize, dims: &[usize]) -> Result<(Codec, Buffer)> {
    let (mut array, mut in_row) = (array.clone(), 1);
    for &dim in dims {
        let lists = array.as_list::<i32>();
        if let Some(place) = lists.offsets().lengths().position(|len| len != dim) {
            let (row, len) = (first + place / in_row, lists.value_length(place));
            return Err(Error::Invalid(format!(
                "row {row} has a list of {len} where the first row has {dim}; repair or remove it"
            )));
        }
        (array, in_row) =
            (lists.values().slice(lists.offsets()[0] as usize, lists.len() * dim), in_row * dim);
    }
    match first_null(&array) {
        Some(place) => {
            Err(Error::Invalid(format!("row {} lacks a value; repair or remove it", first + place / in_row)))
        }
        None => numbers(&array),
    }
}

/// The bytes of each file, from a column of them or from Hugging Face's `{bytes, path}`.
pub fn image_files(array: &dyn Array) -> Vec<Option<&[u8]>> {
    let bytes =
        array.as_struct_opt().and_then(|image| image.column_by_name("bytes")).map_or(array, |bytes| bytes);
    bytes.as_binary::<i32>().iter().collect()
}

/// As they would stand in a CSV. What has no such form is empty.
pub fn texts(array: &dyn Array) -> Vec<String> {
    let texts: Vec<String> = match (array.as_string_opt::<i32>(), numbers(array)) {
        (Some(strings), _) => strings.iter().map(|text| text.unwrap_or_default().to_owned()).collect(),
        (_, Ok((codec, bytes))) => codec.to_f64(&bytes).iter().map(f64::to_string).collect(),
        _ => vec![String::new(); array.len()],
    };
    texts
        .into_iter()
        .enumerate()
        .map(|(row, text)| if array.is_null(row) { String::new() } else { text })
        .collect()
}

pub fn labels(shard: &Shard, column: usize) -> Result<Labels> {
    let batches = shard.map_batches(&[column], 1, |first, batch| Ok((first, batch.column(0).clone())))?;
    if let Some(row) = batches.iter().find_map(|(first, array)| Some(first + first_null(array)?)) {
        return Err(targets::missing(&format!("row {row}")));
    }
    let data_type = shard.fields()[column].data_type();
    if *data_type == DataType::Utf8 {
        return targets::from_names(
            batches.iter().flat_map(|(_, array)| array.as_string::<i32>().iter().flatten()),
        );
    }
    let several = format!(
        "it has several labels for each sample, or no classes; give --label-column another column, or {OR_WITHOUT}"
    );
    let codec = codec_of(innermost(data_type)).ok_or(Error::Invalid(several.clone()))?;
    let (dims, mut bytes) = (list_dims(&batches[0].1), Vec::new());
    ensure!(product(&dims) > 0, "{several}");
    for (first, array) in &batches {
        bytes.extend_from_slice(&lists(array, *first, &dims).map_err(|_| Error::Invalid(several.clone()))?.1);
    }
    targets::from_array(codec, &bytes, &dims, 0, None)
}
