//! The WGSL kernels. Each function checks its arguments and appends dispatches to a
//! [`Recording`](crate::gpu::Recording); none submits or waits.
//!
//! Results go to buffers that the caller passes in, which may be longer than needed and must not share
//! a `wgpu::Buffer` with an input. Scratch memory belongs to the recording.

mod center;
mod entropy;
mod features;
mod groups;
mod histograms;
mod images;
mod moments;
mod picks;
mod pivots;
mod radix;
mod score;
mod window;

#[cfg(test)]
pub(crate) mod tests;

pub use center::center;
pub(crate) use center::room_to_center;
pub(crate) use entropy::{BIT_STEPS, entropies_by_pairs};
pub use entropy::{LocalEntropy, Radius};
pub use features::{MAX_FEATURES, Surprisal};
pub use groups::ClassGroups;
pub use histograms::{Histograms, ValueSums};
pub use images::{ImageRun, Images};
pub use moments::Moments;
pub(crate) use picks::{gather, random_keys, ranks, spread};
pub use pivots::Pivots;
pub use radix::{Key, Order, Pairs, Segmented, sort, top_k};
pub(crate) use score::compile_score;
pub use score::score;
pub(crate) use window::ELEMENT;
pub use window::{RowFormat, Window};

/// Where each of a run of segments starts, and then where the last one ends.
fn starts(lengths: &[u32]) -> Vec<u32> {
    let ends = lengths.iter().scan(0, |end, &len| {
        *end += len;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

/// The number of elements in a run of segments.
pub(crate) fn total(lengths: &[u32]) -> usize {
    lengths.iter().map(|&len| len as usize).sum()
}
