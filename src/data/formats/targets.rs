//! Turns what a file gives as targets into classes, and picks among the classes.

use rustc_hash::FxHashMap;

use super::Column;
use super::Reading;
use super::options::{product, show_sizes, some_of};
use crate::data::Labels;
use crate::data::codec::{Codec, Kind};
use crate::error::ensure;
use crate::{Error, Result};

pub(super) const OR_WITHOUT: &str = "--label-column none does without labels";

/// Whether a row with these dimensions could be one label.
pub(super) fn check_dims(dims: &[usize]) -> Result<()> {
    ensure!(
        dims.iter().filter(|&&size| size > 1).count() <= 1,
        "it holds {} values for each sample, not one label; name the labels with --labels, or {OR_WITHOUT}",
        show_sizes(dims)
    );
    Ok(())
}

/// From rows that are each one number or one-hot, and belong to the samples from `first` on.
pub(super) fn from_array(
    codec: Codec,
    bytes: &[u8],
    dims: &[usize],
    first: usize,
    column: Option<&Column>,
) -> Result<Labels> {
    check_dims(dims)?;
    let (width, size) = (product(dims), codec.value_bytes);
    let rows = bytes.chunks_exact(width * size);
    if let Some(column) =
        column.map(|column| column.find(&[], width)).transpose().map_err(Error::Invalid)?.flatten()
    {
        return from_numbers(
            codec,
            &Vec::from_iter(rows.flat_map(|row| &row[column * size..][..size]).copied()),
            first,
        );
    }
    if width == 1 {
        return from_numbers(codec, bytes, first);
    }
    let hot = |(sample, row)| {
        let row = codec.to_f64(row);
        let mut set = row.iter().zip(0..).filter(|(value, _)| **value != 0.0);
        let problem = match (set.next(), set.next()) {
            (Some((1.0, class)), None) => return Ok(class),
            (None, _) => "has no label",
            _ if row.iter().all(|&value| value == 0.0 || value == 1.0) => {
                "has several labels, as in a multi-label task"
            }
            _ => "is not one-hot",
        };
        Err(Error::Invalid(format!(
            "it holds {width} values for each sample, and sample {sample} {problem}; --label-column 0 takes \
             one column as the classes, --labels another file, and {OR_WITHOUT}"
        )))
    };
    Ok(Labels::from_numbers(&(first..).zip(rows).map(hot).collect::<Result<Vec<_>>>()?))
}

fn from_numbers(codec: Codec, bytes: &[u8], first: usize) -> Result<Labels> {
    if codec == Codec::of::<u8>() {
        return Ok(Labels::ordered(
            (0..=u8::MAX).map(|n| n.to_string()).collect(),
            bytes.iter().map(|&n| n.into()).collect(),
        ));
    }
    if codec.kind != Kind::Float {
        return Ok(Labels::from_keys(codec.to_integers(bytes)));
    }
    let values = codec.to_f64(bytes);
    match values.iter().position(|&value| value as i64 as f64 != value) {
        None => Ok(Labels::from_keys(values.into_iter().map(|value| value as i64))),
        Some(sample) if values[sample].is_nan() => Err(missing(&format!("sample {}", first + sample))),
        Some(sample) => {
            Err(not_a_class(&format!("sample {}", first + sample), &(values[sample] as f32).to_string()))
        }
    }
}

pub(super) fn from_names<'a>(names: impl Iterator<Item = &'a str>) -> Result<Labels> {
    let labels = Labels::from_keys(names);
    match labels.classes().iter().position(|&class| labels.names()[class as usize].is_empty()) {
        Some(sample) => Err(missing(&format!("sample {sample}"))),
        None => Ok(labels),
    }
}

pub(super) fn missing(place: &str) -> Error {
    Error::Invalid(format!("{place} has no label; give it one or remove it, or {OR_WITHOUT}"))
}

pub(super) fn not_a_class(place: &str, label: &str) -> Error {
    Error::Invalid(format!(
        "{place} has the label {label}, like a regression target, but classes are whole numbers or names; \
         bin them and give --labels, or {OR_WITHOUT}"
    ))
}

/// Pools labels, and the words that say where they were.
pub(super) fn concat(parts: Vec<Option<(Labels, String)>>) -> Result<Option<(Labels, String)>> {
    if parts.iter().all(Option::is_none) {
        return Ok(None);
    }
    ensure!(
        parts.iter().all(Option::is_some),
        "only some of these have labels; name one file or split, or {OR_WITHOUT}"
    );
    let (labels, mut places): (Vec<_>, Vec<_>) = parts.into_iter().flatten().unzip();
    places.dedup();
    Ok(Some((Labels::concat(labels), places.join(" + "))))
}

/// Whether each sample is in the classes of `--only-classes`, if that was given.
pub(super) fn wanted_samples(labels: Option<&Labels>, reading: &Reading) -> Result<Option<Vec<bool>>> {
    let only_classes = &reading.source.only_classes;
    if only_classes.is_empty() {
        return Ok(None);
    }
    let labels =
        labels.ok_or(Error::Invalid("--only-classes needs labels; name them with --labels".into()))?;
    let class_of: FxHashMap<_, _> = labels.names().iter().map(String::as_str).zip(0..).collect();
    let mut wanted = vec![false; labels.names().len()];
    // A label may itself hold a comma or a hyphen, so it is tried whole first.
    let items = only_classes.iter().flat_map(|list| match class_of.contains_key(list.as_str()) {
        true => vec![list.as_str()],
        false => list.split(',').map(str::trim).collect(),
    });
    let mut lacking = None;
    for item in items {
        let in_range = |class: &usize| {
            let number = labels.names()[*class].parse().ok();
            parse_range(item).zip(number).is_some_and(|(range, number)| range.contains(&number))
        };
        let classes: Vec<_> = match class_of.get(item) {
            Some(&class) => vec![class],
            None => (0..wanted.len()).filter(in_range).collect(),
        };
        lacking = lacking.or(classes.is_empty().then_some(item));
        classes.into_iter().for_each(|class| wanted[class] = true);
    }
    if let Some(item) = lacking.filter(|_| !(reading.may_lack_classes && wanted.contains(&true))) {
        let names = some_of(labels.names());
        return Err(Error::Invalid(format!("it has no class `{item}`; give --only-classes some of {names}")));
    }
    Ok(Some(labels.classes().iter().map(|&class| wanted[class as usize]).collect()))
}

/// `10-35`, `-5--1` or `7`.
fn parse_range(text: &str) -> Option<std::ops::RangeInclusive<i128>> {
    let hyphen = text.match_indices('-').map(|(place, _)| place).find(|&place| place > 0);
    let (low, high) = hyphen.map_or((text, text), |place| (&text[..place], &text[place + 1..]));
    Some(low.trim().parse().ok()?..=high.trim().parse().ok()?)
}
