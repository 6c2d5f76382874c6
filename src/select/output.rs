//! Subsets as tables.

use std::io::{self, Write};

use super::{Selection, ValidationSet};
use crate::data::Dataset;

impl Selection {
    /// Writes `index,label,score,rank,selected` for each sample, in source order, and `path` for image files.
    pub fn write_csv(&self, dataset: &Dataset, out: impl Write) -> io::Result<()> {
        dataset.roster().write_table("score,rank,selected", out, |sample, cells| {
            cells.decimal(Some(self.scores[sample]))?;
            cells.whole(self.ranks.as_ref().map(|ranks| ranks[sample]))?;
            cells.whole(Some(self.selected[sample].into()))
        })
    }
}

impl ValidationSet {
    /// Writes `index,label,surprisal,selected` for each sample, in source order, and `path` for image files.
    pub fn write_csv(&self, dataset: &Dataset, out: impl Write) -> io::Result<()> {
        dataset.roster().write_table("surprisal,selected", out, |sample, cells| {
            cells.decimal(Some(self.surprisals[sample]))?;
            cells.whole(Some(self.selected[sample].into()))
        })
    }
}
