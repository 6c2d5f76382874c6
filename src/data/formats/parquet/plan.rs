//! Which columns of a Parquet file are its samples and its labels.

use std::cell::RefCell;
use std::collections::HashMap;

use arrow_schema::DataType;
use serde::Deserialize;

use super::arrays;
use super::shard::Shard;
use crate::data::dataset::check_size;
use crate::data::formats::Reading;
use crate::data::formats::columns::{Head, is_label};
use crate::data::formats::options::{product, some_of};
use crate::error::ensure;
use crate::{Error, Result, Shape};

const HEAD_ROWS: usize = 500;
const EXTENSION_METADATA: &str = "ARROW:extension:metadata";

/// What Arrow's tensor type notes of a column of lists.
#[derive(Deserialize)]
struct Tensor {
    shape: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Images,
    Lists,
    Columns,
}

pub struct Plan {
    pub kind: Kind,
    pub columns: Vec<usize>,
    /// Those of a sample, except for images.
    pub dims: Vec<usize>,
    /// Those of the columns of single values.
    pub names: Vec<String>,
    /// The lengths of the lists within lists.
    pub list_dims: Vec<usize>,
    /// Its column, and that in words.
    pub label: Option<(usize, String)>,
}

impl Plan {
    pub fn new(shard: &Shard, reading: &Reading) -> Result<Self> {
        let names = Vec::from_iter(shard.fields().iter().map(|field| field.name().clone()));
        let known = RefCell::new(HashMap::new());
        // A column that cannot be read says so when it is read in full.
        let read = |column| {
            shard.head(column, HEAD_ROWS).map(|batch| arrays::texts(batch.column(0))).unwrap_or_default()
        };
        let cells = |column| known.borrow_mut().entry(column).or_insert_with(|| read(column)).clone();
        let head = Head { names: &names, width: names.len(), cells: &cells };
        let described = |label: Option<usize>| label.map(|label| (label, head.describe(label)));

        let Some((kind, column)) = sample_column(shard, &names, reading)? else {
            let roles = head.roles(reading)?;
            check_size(shard.len(), Shape::vector(roles.values.len()))?;
            return Ok(Self {
                kind: Kind::Columns,
                columns: roles.values,
                dims: roles.dims,
                names: roles.names,
                list_dims: Vec::new(),
                label: described(roles.label),
            });
        };
        let label =
            if reading.wants_labels() { head.label(Some(column), reading.label_column())? } else { None };
        let mut plan = Self {
            kind,
            columns: vec![column],
            dims: Vec::new(),
            names: Vec::new(),
            list_dims: Vec::new(),
            label: described(label),
        };
        if kind == Kind::Lists {
            plan.list_dims = arrays::list_dims(shard.head(column, 1)?.column(0));
            check_size(shard.len(), Shape::vector(product(&plan.list_dims)))?;
            let notes = shard.annotated_schema().field(column).metadata();
            let tensor =
                notes.get(EXTENSION_METADATA).and_then(|json| serde_json::from_str::<Tensor>(json).ok());
            let shape = tensor
                .map(|tensor| tensor.shape)
                .filter(|shape| !shape.is_empty() && product(shape) == product(&plan.list_dims));
            plan.dims = shape.unwrap_or(plan.list_dims.clone());
        }
        Ok(plan)
    }
}

/// The one column that holds whole samples, if there is one. Images go before lists.
fn sample_column(shard: &Shard, names: &[String], reading: &Reading) -> Result<Option<(Kind, usize)>> {
    let kind = |column: usize| match shard.fields()[column].data_type() {
        DataType::Binary => Some(Kind::Images),
        DataType::Struct(fields) => fields
            .find("bytes")
            .filter(|(_, field)| *field.data_type() == DataType::Binary)
            .map(|_| Kind::Images),
        list @ DataType::List(_) => arrays::codec_of(arrays::innermost(list)).map(|_| Kind::Lists),
        _ => None,
    };
    if let Some(asked) = &reading.source.sample_column {
        let Some(column) = asked.find(names, names.len()).map_err(Error::Invalid)? else { return Ok(None) };
        let kind = kind(column).ok_or_else(|| {
            Error::Invalid(format!(
                "column `{asked}` holds neither images nor lists of numbers; give --sample-column another"
            ))
        })?;
        return Ok(Some((kind, column)));
    }
    let asked_label = reading.label_column().and_then(|asked| asked.find(names, names.len()).ok().flatten());
    let columns = (0..names.len()).filter(|&column| !is_label(&names[column]) && Some(column) != asked_label);
    let mut found = Vec::from_iter(columns.filter_map(|column| Some((kind(column)?, column))));
    let best = found.iter().map(|&(kind, _)| kind).min();
    found.retain(|&(kind, _)| Some(kind) == best);
    ensure!(
        found.len() < 2,
        "several of its columns could be the samples; give --sample-column one of {}",
        some_of(&Vec::from_iter(found.iter().map(|&(_, column)| &names[column])))
    );
    let is_series =
        |column: &usize| kind(*column).is_none() && names[*column].ends_with(|c: char| c.is_ascii_digit());
    if let [(Kind::Lists, list)] = found[..] {
        ensure!(
            (0..names.len()).filter(is_series).count() < 4,
            "its samples could be the lists in `{}` or its numbered columns; give --sample-column that name, or none",
            names[list]
        );
    }
    Ok(found.pop())
}
