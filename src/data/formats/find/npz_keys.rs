//! Pairs the arrays of an `.npz` by their keys, or else by their shapes.

use super::splits::Set;
use super::{Member, Name, Part, Role};
use crate::Result;
use crate::data::formats::columns::is_id;
use crate::data::formats::input::Input;
use crate::data::formats::options::some_of;
use crate::data::formats::{Column, Source, numpy};
use crate::error::ensure;

struct Array {
    key: String,
    name: Name,
    /// `None` if it cannot be read, which it will say if it is chosen.
    dims: Option<Vec<usize>>,
    member: Member,
}

impl Array {
    fn new(member: Member) -> Self {
        let key = member.key.clone().unwrap_or_default();
        Self { name: Name::parse(&key), dims: numpy::dims(&member), key, member }
    }

    fn has_rank(&self, test: impl Fn(usize) -> bool) -> bool {
        self.dims.as_ref().is_some_and(|dims| test(dims.len()))
    }

    fn len(&self) -> Option<usize> {
        self.dims.as_ref()?.first().copied()
    }
}

pub fn sets_in(input: &Input, source: &Source) -> Result<Vec<Set<Part>>> {
    let arrays = Vec::from_iter(numpy::members(input)?.into_iter().map(Array::new));
    let asked = source.label_column.as_ref().map(ToString::to_string);
    let is_asked = |array: &Array| Some(&array.key) == asked.as_ref();
    // The best evidence that there is decides: a key that says so, then images, then any rows.
    let evidence = |array: &Array| match array.name.role() {
        _ if is_asked(array) || array.has_rank(|rank| rank < 2) => 0,
        Some(Role::Labels) => 0,
        Some(Role::Samples) => 3,
        None => 1 + usize::from(array.has_rank(|rank| rank > 2)),
    };
    let best = arrays.iter().map(evidence).max().unwrap_or(0);
    ensure!(best > 0, "it holds no array with a row for each sample; name the file of images");
    let (samples, others): (Vec<_>, Vec<_>) = arrays.iter().partition(|array| evidence(array) == best);

    let set = |array: &&Array| {
        let words = match samples.iter().filter(|other| other.name.set() == array.name.set()).count() {
            _ if samples.len() == 1 && array.name.split().is_none() => Vec::new(),
            1 => array.name.set(),
            _ => array.name.words.clone(),
        };
        let labels = labels_of(array, &others, source)?.map(|labels| labels.member.clone());
        Ok(Set { words, content: Part { samples: array.member.clone(), labels } })
    };
    samples.iter().map(set).collect()
}

fn labels_of<'a>(samples: &Array, others: &[&'a Array], source: &Source) -> Result<Option<&'a Array>> {
    let asked = match &source.label_column {
        _ if source.labels.is_some() => return Ok(None),
        Some(Column::None) => return Ok(None),
        Some(Column::Named(asked)) => Some(asked),
        None => None,
    };
    if let Some(named) = others.iter().find(|other| Some(&other.key) == asked) {
        return Ok(Some(named));
    }
    let is_partner =
        |other: &Array| other.name.role() == Some(Role::Labels) && other.name.set() == samples.name.set();
    let fits = |other: &Array| {
        other.len() == samples.len()
            && other.has_rank(|rank| rank <= 2)
            && !is_id(&other.key)
            && other.name.split() == samples.name.split()
    };
    let mut found = Vec::from_iter(others.iter().copied().filter(|other| is_partner(other)));
    if found.is_empty() {
        found.extend(others.iter().copied().filter(|other| fits(other)));
    }
    ensure!(
        found.len() < 2,
        "several of its arrays could be the labels; give --label-column one of {}",
        some_of(&Vec::from_iter(found.iter().map(|other| &other.key)))
    );
    Ok(found.pop())
}
