//! Data sets as people keep them on disk.
//!
//! `find` settles which files a [`Source`] stands for. Each format turns its files into a [`Loaded`], and
//! `open` makes a data set of that. `export` goes the other way.

mod array;
mod cifar;
mod columns;
mod csv;
mod export;
mod find;
mod format;
mod guard;
mod idx;
mod images;
mod input;
mod label_file;
mod layout;
mod listing;
mod numpy;
mod open;
mod options;
#[cfg(feature = "parquet")]
mod parquet;
mod source;
mod spool;
mod subset;
mod targets;

use std::sync::Mutex;

#[cfg(feature = "cli")]
pub(crate) use export::behind_links;
pub use export::{Draft, Export};
pub use images::MAX_PIXELS;
pub(crate) use images::Shown;
pub use listing::write_indices;
pub(crate) use listing::write_npy;
pub(crate) use open::Opened;
pub use options::{Column, Dims, Size};
pub use source::{Located, Origin, Purpose, Source};

use super::Labels;
use super::rows::Rows;
use super::samples::Order;
use crate::{Monitor, Unreadable};

/// What every reader has at hand.
struct Reading<'a> {
    source: &'a Source,
    monitor: &'a dyn Monitor,
    spool: spool::Spool,
    notes: Mutex<Vec<String>>,
    /// What takes image files, if they are not to be kept.
    own_sizes: Option<&'a images::OwnSizes<'a>>,
    /// Whether `--only-classes` may name classes that this data lacks.
    may_lack_classes: bool,
}

impl<'a> Reading<'a> {
    fn new(source: &'a Source, monitor: &'a dyn Monitor) -> Self {
        Self {
            source,
            monitor,
            spool: Default::default(),
            notes: Default::default(),
            own_sizes: None,
            may_lack_classes: false,
        }
    }

    /// Tells the user of a choice that was made for them.
    fn note(&self, note: String) {
        let mut notes = self.notes.lock().expect("no note panics");
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// The column of labels to look for beside the samples. With `--labels`, `--label-column` is about that file.
    fn label_column(&self) -> Option<&Column> {
        self.source.label_column.as_ref().filter(|_| self.source.labels.is_none())
    }

    /// Whether the labels that come with the samples will be used.
    fn wants_labels(&self) -> bool {
        self.source.labels.is_none() && self.source.label_column != Some(Column::None)
    }
}

/// What a reader found.
struct Loaded {
    rows: Rows,
    /// The dimensions of a row, as the source states them.
    dims: Vec<usize>,
    /// Those of the values, if they were columns with names.
    names: Vec<String>,
    /// The order of a row's values, where the format settles it.
    order: Option<Order>,
    /// One for each sample of the source, and where they were.
    labels: Option<(Labels, String)>,
    /// Set if the rows are decoded image files.
    decoded: Option<Decoded>,
}

struct Decoded {
    /// The source's index of each row.
    indices: Vec<u32>,
    unreadable: Vec<Unreadable>,
    was_scaled: bool,
}

impl Loaded {
    fn new(rows: Rows, dims: Vec<usize>, labels: Option<(Labels, String)>) -> Self {
        Self { rows, dims, names: Vec::new(), order: None, labels, decoded: None }
    }
}

const GET_AGAIN: &str = "download or write it again";
