//! Data sets, from memory or from files. Nothing here knows of the GPU.

mod codec;
mod dataset;
#[cfg(feature = "formats")]
mod formats;
mod labels;
mod rows;
mod samples;
mod store;
mod survey;
mod transpose;

pub use codec::Value;
pub use dataset::{Dataset, MAX_CLASSES, MAX_SAMPLES};
#[cfg(feature = "cli")]
pub(crate) use formats::behind_links;
#[cfg(feature = "formats")]
pub use formats::{Column, Dims, Draft, Export, Located, MAX_PIXELS, Origin, Size, Source};
#[cfg(feature = "formats")]
pub(crate) use formats::{as_text, path_as_text};
pub use labels::Labels;
