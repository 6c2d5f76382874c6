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
    let labels = match Format::of(input)? {
        _ if column == Some(&Column::None) => return Ok(None),
        Format::Idx => of_array(&idx::read_array(input.stream()?, reading)?, column),
        Format::Npy => of_array(&numpy::read_array(&member, reading)?, column),
        Format::Npz => {
            if member.key.is_none() {
                member = only_array(&member, column)?;
            }
            column = column.filter(|column| Some(column.to_string()) != member.key);
            of_array(&numpy::read_array(&member, reading)?, column)
        }
        Format::Csv => csv::labels_in_order(input, samples, column, reading.monitor),
        _ => Err(Error::Invalid("it cannot hold labels; give --labels an IDX, NumPy or CSV file".into())),
    };
    let labels = labels.map_err(|error| error.in_file(input.path()))?;
    if labels.classes().len() != samples {
        let problem = format!(
            "it holds {} labels, but {} holds {samples} images; name their labels with --labels, or {OR_WITHOUT}",
            labels.classes().len(),
            data.display(),
        );
        return Err(Error::file(Path::new(&member.to_string()), problem));
    }
    Ok(Some((labels, member.to_string())))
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
    let labels = || {
        if !array.is_text {
            return targets::from_array(array.rows.codec(), &array.to_vec()?, &array.dims, column);
        }
        ensure!(
            array.dims.iter().rev().skip(1).all(|&size| size == 1),
            "it holds several labels for each sample; give --labels one of them, or {OR_WITHOUT}"
        );
        targets::from_names(numpy::strings(array)?.iter().map(String::as_str))
    };
    labels().map_err(|error| error.in_file(&array.path))
}
