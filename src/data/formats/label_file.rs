//! Labels in a file of their own, one for each sample in order.

use std::path::Path;

use super::array::Array;
use super::find::Member;
use super::format::Format;
use super::options::some_of;
use super::targets::OR_WITHOUT;
use super::{Column, Reading, csv, idx, numpy, targets};
use crate::data::Labels;
use crate::error::ensure;
use crate::{Error, Result};

/// The labels of the `samples` in `data`, and where they were.
pub(super) fn read(
    member: &Member,
    samples: usize,
    data: &Path,
    reading: &Reading,
) -> Result<Option<(Labels, String)>> {
    let (input, mut column) = (&member.input, reading.source.label_column.as_ref());
    let mut member = member.clone();
    let check_count = |count: usize| {
        let header = if count == samples + 1 {
            "if its first line is a header, write `label` there, or else "
        } else {
            ""
        };
        ensure!(
            count == samples,
            "it holds {count} labels, but {} holds {samples} images; {header}name their labels with --labels, or {OR_WITHOUT}",
            data.display()
        );
        Ok(())
    };
    let from_array = |array: Array, column| {
        // MATLAB's labels are one row.
        if array.rows.len() == 1 && array.dims == [samples] && samples > 1 && !array.is_text {
            return targets::from_array(array.rows.codec(), &array.to_vec()?, &[], 0, None);
        }
        targets::check_dims(&array.dims[..array.dims.len() - usize::from(array.is_text)])?;
        check_count(array.rows.len()).and_then(|()| of_array(&array, column))
    };
    let labels = match Format::of(input)? {
        _ if column == Some(&Column::None) => return Ok(None),
        Format::Idx => from_array(idx::read_array(input.stream()?, reading)?, column),
        Format::Npy => from_array(numpy::read_array(&member, reading)?, column),
        Format::Npz => {
            if member.key.is_none() {
                member = only_array(&member, column)?;
            }
            column = column.filter(|column| Some(column.to_string()) != member.key);
            from_array(numpy::read_array(&member, reading)?, column)
        }
        Format::Csv => csv::labels_in_order(input, samples, column, reading.monitor)
            .and_then(|labels| check_count(labels.classes().len()).map(|()| labels)),
        _ => Err(Error::Invalid("it cannot hold labels; give --labels an IDX, NumPy or CSV file".into())),
    };
    let place = member.to_string();
    Ok(Some((labels.map_err(|error| error.in_file(Path::new(&place)))?, place)))
}

fn only_array(archive: &Member, column: Option<&Column>) -> Result<Member> {
    let mut members = numpy::members(&archive.input)?;
    let keys = Vec::from_iter(members.iter().filter_map(|member| member.key.clone()));
    let named = keys.iter().position(|key| column.is_some_and(|column| column.to_string() == *key));
    let place = named.or((keys.len() == 1).then_some(0)).ok_or_else(|| {
        Error::file(
            archive.input.path(),
            format!("it holds several arrays; give --label-column one of {}", some_of(&keys)),
        )
    })?;
    Ok(members.swap_remove(place))
}

pub(super) fn of_array(array: &Array, column: Option<&Column>) -> Result<Labels> {
    const PIECE_BYTES: usize = 16 << 20;
    let rows = &array.rows;
    if array.is_text {
        ensure!(
            array.dims.iter().rev().skip(1).all(|&size| size == 1),
            "it holds several labels for each sample; give --labels one of them, or {OR_WITHOUT}"
        );
        return targets::from_names(numpy::strings(array)?.iter().map(String::as_str));
    }
    // One-hot rows can take more memory than the samples.
    let row_bytes = rows.values * rows.codec().value_bytes;
    let piece_len = PIECE_BYTES.div_ceil(row_bytes);
    let piece = |first: usize| {
        let mut bytes = vec![0; piece_len.min(rows.len() - first) * row_bytes];
        rows.read_array(first * row_bytes, &mut bytes)?;
        targets::from_array(rows.codec(), &bytes, &array.dims, first, column)
    };
    Ok(Labels::concat((0..rows.len()).step_by(piece_len).map(piece).collect::<Result<_>>()?))
}
