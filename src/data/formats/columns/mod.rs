//! Which columns of a table are values, labels and ids. CSV and Parquet share this.

mod series;

use std::collections::{HashMap, HashSet};

use series::Series;

use super::csv::parse_number;
use super::find::Name;
use super::options::{parse_sizes, product, shorten, some_of};
use super::{Column, Reading};
use crate::error::ensure;
use crate::{Error, Result, Shape};

const GIVE_COLUMN: &str = "give --label-column a name, first, last or none";
const ONE_HOT: &str = "One-hot or multi-label columns must first be made into one column of classes";

/// The start of a table.
pub(super) struct Head<'a> {
    /// Empty without a header.
    pub names: &'a [String],
    pub width: usize,
    /// The first cells of a column, as text.
    pub cells: &'a dyn Fn(usize) -> Vec<String>,
}

pub(super) struct Roles {
    /// In the order of the numbers in their names, if they are one series.
    pub values: Vec<usize>,
    pub label: Option<usize>,
    /// Of the values: flat, unless their names end in one like `28x28`.
    pub dims: Vec<usize>,
    /// Of the values, if the table has a header.
    pub names: Vec<String>,
}

impl Head<'_> {
    /// For a table with a column for each value. A note names whatever is neither a value nor the label.
    pub fn roles(&self, reading: &Reading) -> Result<Roles> {
        let mut label = self.named_label(reading.label_column(), reading.wants_labels())?;
        let plain = self.plain_columns(label);
        let numbered = self.numbered(&plain);
        let is_series = self.names.is_empty() || 2 * numbered.len() > plain.len();
        let mut values = match is_series {
            true if self.names.is_empty() => plain.clone(),
            true => numbered,
            false => self.without_odd_ends(&plain),
        };

        let is_open = label.is_none() && reading.label_column().is_none();
        let spare = Vec::from_iter(
            plain
                .into_iter()
                .filter(|column| values.binary_search(column).is_err() && !self.is_unique(*column)),
        );
        if is_open && reading.wants_labels() && (!spare.is_empty() || !is_series) {
            ensure!(spare.len() == 1, "none of its columns is named `label`; {GIVE_COLUMN}");
            label = Some(spare[0]);
        }
        if is_series {
            let shape = reading.source.shape.as_ref().filter(|shape| !shape.sizes.is_empty());
            let mut series =
                Series { head: self, columns: values, asked: shape.map(|shape| product(&shape.sizes)) };
            label = label.or(series.trim(is_open && label.is_none())?);
            values = series.columns;
        }
        ensure!(
            !values.is_empty(),
            "it has no columns of values; give each value a column of its own or, if it lists labels, give it to --labels"
        );
        Shape::vector(values.len()).check()?;

        let is_left_out = |column: &usize| {
            values.binary_search(column).is_err() && Some(*column) != label && !self.is_empty(*column)
        };
        let left_out =
            Vec::from_iter((0..self.width).filter(is_left_out).map(|column| self.describe(column)));
        if !left_out.is_empty() {
            reading.note(format!("left out {}, as no part of the samples", some_of(&left_out)));
        }
        self.sort_by_number(&mut values);
        let names = Vec::from_iter(values.iter().filter_map(|&column| self.names.get(column).cloned()));
        let dims = names
            .last()
            .and_then(|last| parse_sizes(last))
            .filter(|dims| dims.len() > 1 && product(dims) == values.len());
        Ok(Roles { dims: dims.unwrap_or(vec![values.len()]), values, label, names })
    }

    /// For a table whose samples are elsewhere, or in its column `taken`.
    pub fn label(&self, taken: Option<usize>, asked: Option<&Column>) -> Result<Option<usize>> {
        if let label @ Some(_) = self.named_label(asked, true)? {
            return Ok(label);
        }
        let mut others = if asked.is_some() { Vec::new() } else { self.plain_columns(taken) };
        others.retain(|&column| !self.is_empty(column) && !self.is_unique(column));
        ensure!(others.len() < 2, "several of its columns could be the labels; {GIVE_COLUMN}. {ONE_HOT}");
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
        let columns = |test: &dyn Fn(&str) -> bool| {
            Vec::from_iter((0..self.names.len()).filter(|&column| test(&self.names[column])))
        };
        let mut named = columns(&is_label);
        // Unless it is a coordinate.
        if named.is_empty() && columns(&|name| name.eq_ignore_ascii_case("z")).is_empty() {
            named = columns(&|name| name.eq_ignore_ascii_case("y"));
        }
        let is_plain =
            |column: &usize| ["label", "fine_label"].contains(&&*self.names[*column].to_lowercase());
        match (&named[..], &Vec::from_iter(named.iter().copied().filter(is_plain))[..]) {
            (&[only], _) | (_, &[only]) => Ok(Some(only)),
            ([_, _, ..], _) if is_wanted => Err(Error::Invalid(format!(
                "it has several columns of labels; give --label-column one of {}. {ONE_HOT}",
                some_of(&Vec::from_iter(named.iter().map(|&column| &self.names[column])))
            ))),
            _ => Ok(None),
        }
    }

    /// All but `taken` and those whose names say that they are ids or labels. Fractions are no ids, whatever their name.
    fn plain_columns(&self, taken: Option<usize>) -> Vec<usize> {
        let is_plain = |column: usize| {
            self.names
                .get(column)
                .is_none_or(|name| !(is_label(name) || is_id(name) && self.is_whole(column)))
        };
        (0..self.width).filter(|&column| Some(column) != taken && is_plain(column)).collect()
    }

    /// Among features that each have a name, text and ids stand at the ends.
    fn without_odd_ends(&self, columns: &[usize]) -> Vec<usize> {
        let is_odd = |column: usize| {
            self.is_text(column)
                || self.counts_up(column)
                || self.is_unique(column) && (self.cells)(column).len() >= 30
        };
        let is_end = |column| [columns.first(), columns.last()].contains(&Some(column));
        columns.iter().filter(|&column| !(is_end(column) && is_odd(*column))).copied().collect()
    }

    /// Some programs sort columns as text: `pixel1`, `pixel10`, `pixel2`.
    fn sort_by_number(&self, columns: &mut [usize]) {
        let parted = |column: usize| {
            let name = self.names.get(column)?;
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
            Some((stem, name[stem.len()..].parse::<u64>().ok()?))
        };
        let stem = |column| parted(column).map(|(stem, _)| stem);
        if columns.iter().all(|&column| stem(column).is_some() && stem(column) == stem(columns[0])) {
            columns.sort_by_cached_key(|&column| parted(column));
        }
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
    words(name).iter().any(|word| LABELS.contains(&&**word))
}

pub(super) fn is_id(name: &str) -> bool {
    const IDS: [&str; 22] = [
        "id",
        "ids",
        "index",
        "indices",
        "idx",
        "uuid",
        "key",
        "imageid",
        "rowid",
        "sampleid",
        "unnamed",
        "filenames",
        "no",
        "nr",
        "number",
        "name",
        "file",
        "filename",
        "path",
        "paths",
        "usage",
        "split",
    ];
    let words = words(name);
    let is_bare = !name.contains(char::is_alphanumeric)
        || ["row", "sample", "level_0"].contains(&&*name.to_lowercase())
        || name.starts_with("__index");
    !is_label(name) && (is_bare || words.last().is_some_and(|word| IDS.contains(&&**word)))
}
