//! Which columns of a table are values, labels and ids. CSV and Parquet share this.

mod series;

use std::collections::{HashMap, HashSet};

use series::Series;

use super::csv::parse_number;
use super::find::Name;
use super::options::{parse_sizes, product, shorten, some_of};
use super::{Column, Reading};
use crate::error::ensure;
use crate::{Error, Result};

const GIVE_COLUMN: &str = "give --label-column a name, first, last or none";

/// The start of a table.
pub(super) struct Head<'a> {
    /// Empty without a header.
    pub names: &'a [String],
    pub width: usize,
    /// The first cells of a column, as text.
    pub cells: &'a dyn Fn(usize) -> Vec<String>,
}

pub(super) struct Roles {
    pub values: Vec<usize>,
    pub label: Option<usize>,
    /// Of the values: flat, unless their names end in one like `28x28`.
    pub dims: Vec<usize>,
}

impl Head<'_> {
    /// For a table with a column for each value.
    pub fn roles(&self, reading: &Reading) -> Result<Roles> {
        let mut label = self.named_label(reading.label_column(), reading.wants_labels())?;
        let mut values = self.plain_columns(label);
        let numbered = self.numbered(&values);
        let has_series = self.names.is_empty() || 2 * numbered.len() > values.len();
        let mut others = Vec::new();
        if has_series && !self.names.is_empty() {
            others = values.into_iter().filter(|column| numbered.binary_search(column).is_err()).collect();
            values = numbered;
        } else if !has_series {
            let ends = [values.first(), values.last()].map(Option::<&usize>::copied);
            others = values
                .extract_if(.., |&mut column| {
                    ends.contains(&Some(column)) && (self.is_text(column) || self.counts_up(column))
                })
                .collect();
        }
        let (ids, others): (Vec<_>, Vec<_>) = others.into_iter().partition(|&column| self.is_unique(column));
        let is_open = label.is_none() && reading.label_column().is_none();
        if is_open && reading.wants_labels() && (!others.is_empty() || !has_series) {
            ensure!(others.len() == 1, "none of its columns is named `label`; {GIVE_COLUMN}");
            label = Some(others[0]);
        }
        let mut left_out = [ids, others].concat();
        if has_series {
            let asked = reading
                .source
                .shape
                .as_ref()
                .filter(|shape| !shape.sizes.is_empty())
                .map(|shape| product(&shape.sizes));
            let seeks_label = is_open && label.is_none();
            let mut series = Series { head: self, columns: values, asked, ids: Vec::new() };
            label = label.or(series.trim(seeks_label)?);
            values = series.columns;
            left_out.extend(series.ids);
        }
        left_out.retain(|&column| Some(column) != label && !self.is_empty(column));
        if !left_out.is_empty() {
            let names = Vec::from_iter(left_out.iter().map(|&column| self.describe(column)));
            reading.note(format!("left out {}, as no part of the samples", some_of(&names)));
        }
        ensure!(!values.is_empty(), "it has no columns of values; if it lists labels, give it to --labels");
        let last = values.last().and_then(|&last| parse_sizes(self.names.get(last)?));
        let dims =
            last.filter(|dims| dims.len() > 1 && product(dims) == values.len()).unwrap_or(vec![values.len()]);
        Ok(Roles { values, label, dims })
    }

    /// For a table whose samples are elsewhere, or in its column `taken`.
    pub fn label(&self, taken: Option<usize>, asked: Option<&Column>) -> Result<Option<usize>> {
        if let label @ Some(_) = self.named_label(asked, true)? {
            return Ok(label);
        }
        let mut others = if asked.is_some() { Vec::new() } else { self.plain_columns(taken) };
        others.retain(|&column| !self.is_empty(column));
        if others.len() > 1 {
            others.retain(|&column| !self.is_unique(column));
        }
        ensure!(
            others.len() < 2,
            "several of its columns could be the labels, or it has several for each sample; {GIVE_COLUMN}"
        );
        Ok(others.pop())
    }

    pub fn describe(&self, column: usize) -> String {
        match self.names.get(column).filter(|name| !name.is_empty()) {
            Some(name) => format!("column `{}`", shorten(name)),
            None if column == 0 => "the first column".into(),
            None if column + 1 == self.width => "the last column".into(),
            None => format!("column {column}"),
        }
    }

    fn named_label(&self, asked: Option<&Column>, is_wanted: bool) -> Result<Option<usize>> {
        if let Some(asked) = asked {
            return asked.find(self.names, self.width).map_err(Error::Invalid);
        }
        let named = Vec::from_iter((0..self.names.len()).filter(|&column| is_label(&self.names[column])));
        let is_plain =
            |column: &usize| ["label", "fine_label"].contains(&&*self.names[*column].to_lowercase());
        match (&named[..], &Vec::from_iter(named.iter().copied().filter(is_plain))[..]) {
            (&[only], _) | (_, &[only]) => Ok(Some(only)),
            ([_, _, ..], _) if is_wanted => Err(Error::Invalid(format!(
                "it has several columns of labels; give --label-column one of {}",
                some_of(&Vec::from_iter(named.iter().map(|&column| &self.names[column])))
            ))),
            _ => Ok(None),
        }
    }

    /// All but `taken` and those whose names say that they are ids or labels.
    fn plain_columns(&self, taken: Option<usize>) -> Vec<usize> {
        let is_plain = |name: &String| !is_id(name) && !is_label(name);
        (0..self.width)
            .filter(|&column| Some(column) != taken && self.names.get(column).is_none_or(is_plain))
            .collect()
    }

    /// Those whose names differ from another's only by a number.
    fn numbered(&self, columns: &[usize]) -> Vec<usize> {
        let stem = |column: usize| {
            let name = self.names.get(column).filter(|name| name.contains(|c: char| c.is_ascii_digit()))?;
            Some(name.replace(|c: char| c.is_ascii_digit(), ""))
        };
        let mut uses = HashMap::new();
        columns
            .iter()
            .filter_map(|&column| stem(column))
            .for_each(|stem| *uses.entry(stem).or_insert(0) += 1);
        columns.iter().copied().filter(|&column| stem(column).is_some_and(|stem| uses[&stem] > 1)).collect()
    }

    fn numbers(&self, column: usize) -> Vec<f64> {
        let numbers = (self.cells)(column).into_iter().filter_map(|cell| parse_number(cell.as_bytes()));
        numbers.filter(|number| number.is_finite()).collect()
    }

    fn is_empty(&self, column: usize) -> bool {
        (self.cells)(column).iter().all(String::is_empty)
    }

    fn is_text(&self, column: usize) -> bool {
        let cells = (self.cells)(column);
        2 * cells.iter().filter(|cell| !cell.is_empty() && parse_number(cell.as_bytes()).is_none()).count()
            > cells.len()
    }

    fn is_whole(&self, column: usize) -> bool {
        self.numbers(column).iter().all(|number| number.fract() == 0.0)
    }

    /// Names or whole numbers that never repeat, as ids are.
    fn is_unique(&self, column: usize) -> bool {
        let cells = (self.cells)(column);
        cells.len() > 2 && HashSet::<&String>::from_iter(&cells).len() == cells.len() && self.is_whole(column)
    }

    fn counts_up(&self, column: usize) -> bool {
        let numbers = self.numbers(column);
        numbers.len() > 2 && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
    }
}

fn words(name: &str) -> Vec<String> {
    let words = Name::parse(name).words.into_iter();
    words
        .map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned())
        .filter(|word| !word.is_empty())
        .collect()
}

pub(super) fn is_label(name: &str) -> bool {
    const LABELS: [&str; 8] =
        ["label", "labels", "class", "classes", "classid", "target", "targets", "category"];
    name.eq_ignore_ascii_case("y") || words(name).iter().any(|word| LABELS.contains(&&**word))
}

pub(super) fn is_id(name: &str) -> bool {
    const IDS: [&str; 22] = [
        "id", "ids", "index", "indices", "idx", "uuid", "key", "imageid", "rowid", "sampleid", "unnamed",
        "level", "no", "nr", "number", "name", "file", "filename", "path", "paths", "usage", "split",
    ];
    let words = words(name);
    let is_bare = !name.contains(char::is_alphanumeric) || ["row", "sample"].contains(&&*name.to_lowercase());
    !is_label(name) && (is_bare || words.last().is_some_and(|word| IDS.contains(&&**word)))
}
