//! Lists rows class by class, so that a thread can keep a class's sums or pivot in registers.

use std::ops::Range;

use super::radix::sort_low_bits;
use super::{Order, Pairs, Segmented, Window, starts, total};
use crate::Result;
use crate::error::ensure;
use crate::gpu::{Buffer, Recording};

/// The rows of each window of a data set, ordered by class and then by index.
#[derive(Clone, Debug)]
pub struct ClassGroups {
    /// The class of each entry.
    pub labels: Buffer<u32>,
    /// The index of each entry.
    pub members: Buffer<u32>,
    window_starts: Vec<u32>,
}

impl ClassGroups {
    /// Records the grouping of `labels`, each below `classes`, within windows of the given lengths.
    pub fn record(
        recording: &mut Recording,
        labels: &Buffer<u32>,
        classes: usize,
        window_rows: &[u32],
    ) -> Result<Self> {
        let sorted = Pairs::new(recording.gpu(), total(window_rows))?;
        let input = Segmented { keys: labels, values: None, lengths: window_rows, order: Order::Ascending };
        sort_low_bits(recording, input, classes.next_power_of_two().ilog2(), &sorted)?;
        Ok(Self { labels: sorted.keys, members: sorted.values, window_starts: starts(window_rows) })
    }

    /// Checks that `window` is one of those that were grouped.
    pub(super) fn check(&self, window: &Window) -> Result<()> {
        let Range { start, end } = window.rows;
        let next = self.window_starts.partition_point(|&boundary| boundary as usize <= start);
        let holds_start = &self.window_starts[next - 1..];
        ensure!(
            window.rows.is_empty() || holds_start.iter().take(2).map(|&row| row as usize).eq([start, end]),
            "rows {start}..{end} are not one of the windows that were grouped"
        );
        Ok(())
    }
}
