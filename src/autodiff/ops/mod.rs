//! The ops. Each file has its op's kernels, both its passes, and the [`Graph`](super::Graph) method that adds it.

pub(crate) mod concat;
pub(crate) mod conv;
mod dense;
pub(crate) mod dropout;
pub(crate) mod elementwise;
pub(crate) mod first_layer;
pub(crate) mod loss;
pub(crate) mod mcce;
pub(crate) mod norm;
pub(crate) mod pool;
pub(crate) mod product;
pub(crate) mod sums;

pub(super) use concat::Concat;
pub use conv::Conv;
#[cfg(test)]
pub(super) use dense::Dense;
pub(super) use elementwise::{Identity, copy};
pub(super) use pool::Pool;
pub use pool::Pooling;
pub(super) use sums::sum_rows;

/// The WGSL of a kernel that writes through a sink.
macro_rules! with_sink {
    ($($file:literal),+) => { $crate::gpu::wgsl!("lib/tensor", "lib/sink", $($file),+) };
}
use with_sink;
