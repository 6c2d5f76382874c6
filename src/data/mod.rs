//! Data sets, from memory or from files. Nothing here knows of the GPU.

mod codec;
mod dataset;
#[cfg(feature = "formats")]
mod idx;
mod labels;
#[cfg(feature = "formats")]
mod source;
mod store;

pub use codec::Value;
pub use dataset::{Dataset, MAX_SAMPLES};
pub use labels::Labels;
#[cfg(feature = "formats")]
pub use source::{Origin, Source};
