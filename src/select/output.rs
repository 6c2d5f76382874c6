//! Subsets as tables.

use std::io::{self, Write};

use super::{Selection, ValidationSet};
use crate::data::Dataset;

impl Selection {
    /// Writes `index,label,score,rank,selected` for each sample, in source order, then `weight,predicted,suspect`
    /// if a proxy judged them, and `path` for image files.
    pub fn write_csv(&self, dataset: &Dataset, out: impl Write) -> io::Result<()> {
        let added = if self.guidance.is_some() { ",weight,predicted,suspect" } else { "" };
        dataset.roster().write_table(&format!("score,rank,selected{added}"), out, |sample, cells| {
            cells.decimal(Some(self.scores[sample]))?;
            cells.whole(self.ranks.as_ref().map(|ranks| ranks[sample]))?;
            cells.whole(Some(self.selected[sample].into()))?;
            let Some(guidance) = &self.guidance else { return Ok(()) };
            cells.decimal(Some(guidance.weights[sample].into()))?;
            cells.text(&dataset.labels().names()[guidance.predicted[sample] as usize])?;
            cells.whole(Some(guidance.suspects[sample].into()))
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
