//! Data sets, from memory or from files. Nothing here knows of the GPU.
//!
//! ```no_run
//! # #[cfg(feature = "formats")] {
//! use gpu_entsel::data::{Export, Source};
//! use gpu_entsel::gpu::Gpu;
//! use gpu_entsel::select::{Options, select};
//!
//! let dataset = Source { path: Some("photos".into()), ..Source::default() }.open(&())?;
//! let selection = select(&Gpu::open(None)?, &dataset, &Options::default(), &())?;
//!
//! let export = Export::new("kept.parquet".as_ref(), &dataset.origin().located)?;
//! export.write(&dataset, selection.selected, &())?.commit()?;
//! # }
//! # Ok::<(), gpu_entsel::Error>(())
//! ```

mod codec;
mod dataset;
mod exact;
#[cfg(feature = "formats")]
mod formats;
mod image;
mod labels;
mod roster;
mod rows;
mod samples;
mod shrink;
mod store;
mod survey;
mod thumbnail;
mod transpose;

pub use codec::Value;
pub use dataset::{Dataset, MAX_CLASSES, MAX_SAMPLES};
#[cfg(feature = "cli")]
pub(crate) use formats::behind_links;
#[cfg(feature = "formats")]
pub use formats::{
    Column, Dims, Draft, Export, Located, MAX_PIXELS, Origin, Purpose, Size, Source, write_indices,
};
#[cfg(feature = "formats")]
pub(crate) use formats::{Opened, Shown, write_npy};
pub(crate) use image::Fingerprint;
pub use image::{Image, MAX_IMAGE_VALUES};
pub use labels::Labels;
pub use roster::Roster;
pub use thumbnail::Thumbnail;
