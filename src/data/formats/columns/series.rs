//! Tells an id or a label from the values beside it, by what it holds.

use super::{GIVE_COLUMN, Head};
use crate::Result;
use crate::data::formats::layout::usual_shape;
use crate::error::ensure;

/// Columns whose names, if they have any, do not tell an id or a label at either end from the values.
pub struct Series<'a> {
    pub head: &'a Head<'a>,
    pub columns: Vec<usize>,
    /// The number of values that `--shape` calls for.
    pub asked: Option<usize>,
}

impl Series<'_> {
    /// Takes ids off the ends and, if it is sought, the label.
    pub fn trim(&mut self, seeks_label: bool) -> Result<Option<usize>> {
        self.trim_ids();
        let label = if seeks_label { self.label()? } else { None };
        self.columns.retain(|&column| Some(column) != label);
        self.trim_ids();
        Ok(label)
    }

    /// The column at each end, and its neighbour.
    fn ends(&self) -> Vec<(usize, usize)> {
        match self.columns[..] {
            [first, second, .., before_last, last] => vec![(first, second), (last, before_last)],
            [first, middle, last] => vec![(first, middle), (last, middle)],
            _ => Vec::new(),
        }
    }

    /// Whether the columns are as many as the values of a sample should be.
    fn is_complete(&self) -> bool {
        let len = self.columns.len();
        self.asked.map_or(usual_shape(len).is_some(), |asked| asked == len)
            || !self.head.names.is_empty() && self.is_picture(len)
    }

    fn is_picture(&self, len: usize) -> bool {
        let is_square = |len: usize| len > 1 && len.isqrt().pow(2) == len;
        self.asked.map_or(is_square(len) || len.is_multiple_of(3) && is_square(len / 3), |asked| asked == len)
    }

    fn trim_ids(&mut self) {
        let head = self.head;
        while !self.is_complete() {
            let is_id = |&(end, next): &(usize, usize)| {
                let is_beyond_bytes = |column| head.numbers(column).iter().any(|&number| number > 255.0);
                // In a few rows, pixels are as unique as ids.
                let is_telling =
                    || (head.cells)(end).len() >= 8 || is_beyond_bytes(end) && !is_beyond_bytes(next);
                let stands_out = || head.is_unique(end) && is_telling() && self.gap(end, next) > 0.5;
                let len = self.columns.len();
                head.is_empty(end)
                    || head.is_text(end) && head.is_unique(end)
                    || head.counts_up(end) && !head.counts_up(next)
                    || !self.is_picture(len) && stands_out()
            };
            let Some((id, _)) = self.ends().into_iter().find(is_id) else { return };
            self.columns.retain(|&column| column != id);
        }
    }

    /// A pixel has much the same values as the pixel beside it, and a label has not.
    fn label(&self) -> Result<Option<usize>> {
        let (head, len) = (self.head, self.columns.len());
        let [first, last] = self.ends()[..] else { return Ok(None) };
        // Even then, a column that is plainly no pixel must not pass for one.
        if self.is_complete()
            && (self.asked.is_some() || !head.names.is_empty() || (head.cells)(first.0).len() < 30)
        {
            return Ok(None);
        }
        if let Some(&(text, _)) = [first, last].iter().find(|&&(end, _)| head.is_text(end)) {
            return Ok(Some(text));
        }
        let gap = |(end, next)| if head.is_whole(end) { self.gap(end, next) } else { 0.0 };
        let ((label, next), wide, narrow) = if gap(first) >= gap(last) {
            (first, gap(first), gap(last))
        } else {
            (last, gap(last), gap(first))
        };
        let stands_out = wide > 0.3 + 1.0 / (head.cells)(label).len() as f64 && wide - narrow > 0.2;
        let leaves_picture = self.is_picture(len - 1) || self.is_picture(len - 2) && head.is_unique(next);
        if stands_out && (leaves_picture || !head.is_whole(next)) {
            return Ok(Some(label));
        }
        let are_fractions = !head.is_whole(first.0) && !head.is_whole(last.0);
        ensure!(
            !leaves_picture
                && (are_fractions || !head.names.is_empty() || self.is_picture(len) && !stands_out),
            "its labels could be in the first column, in the last or in neither; {GIVE_COLUMN}"
        );
        Ok(None)
    }

    /// The largest difference between the two columns' cumulative distributions.
    fn gap(&self, one: usize, other: usize) -> f64 {
        let [one, other] = [one, other].map(|column| {
            let mut numbers = self.head.numbers(column);
            numbers.sort_by(f64::total_cmp);
            numbers
        });
        let share = |numbers: &[f64], limit| {
            numbers.partition_point(|&number| number <= limit) as f64 / numbers.len().max(1) as f64
        };
        one.iter()
            .chain(&other)
            .map(|&limit| (share(&one, limit) - share(&other, limit)).abs())
            .fold(0.0, f64::max)
    }
}
