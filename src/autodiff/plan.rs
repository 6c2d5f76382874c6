//! Lets tensors that are never alive together share a buffer.
//!
//! They share whole buffers and not ranges of one, because a dispatch may not read and write the same buffer.

use std::cmp::Reverse;
use std::ops::Range;

use super::program::Slot;

pub struct Plan {
    /// The size of each buffer, the largest first.
    pub buffer_bytes: Vec<u64>,
    /// The buffer of each slot.
    pub homes: Vec<usize>,
}

impl Plan {
    /// The largest slots choose first, and each takes the smallest buffer that is free for its lifetime.
    pub fn new(slots: &[Slot], reuses: bool) -> Self {
        let mut by_size = Vec::from_iter(0..slots.len());
        by_size.sort_by_key(|&slot| Reverse(slots[slot].bytes));

        let mut plan = Self { buffer_bytes: Vec::new(), homes: vec![0; slots.len()] };
        let mut bookings: Vec<Vec<Range<usize>>> = Vec::new();
        for slot in by_size {
            let lifetime = slots[slot].lifetime.clone().unwrap_or_default();
            let is_apart =
                |booked: &Range<usize>| booked.end <= lifetime.start || lifetime.end <= booked.start;
            let free = bookings.iter().rposition(|booked| reuses && booked.iter().all(is_apart));
            plan.homes[slot] = free.unwrap_or_else(|| {
                plan.buffer_bytes.push(slots[slot].bytes);
                bookings.push(Vec::new());
                bookings.len() - 1
            });
            bookings[plan.homes[slot]].push(lifetime);
        }
        plan
    }

    pub fn bytes(&self) -> u64 {
        self.buffer_bytes.iter().fold(0, |sum, &bytes| sum.saturating_add(bytes))
    }
}
