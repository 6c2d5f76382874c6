//! Picks the samples worth training on, and with [`validation_set`] those that can stand for a validation set.
//!
//! [`select`] takes a [`Dataset`](crate::data::Dataset) of any size and returns the result to the host.
//! [`record`] works on data that is already on the device, and leaves the result there.
//!
//! ```
//! use gpu_entsel::data::{Dataset, Labels};
//! use gpu_entsel::gpu::Gpu;
//! use gpu_entsel::select::{Keep, Method, Options, select};
//! use gpu_entsel::Shape;
//!
//! let pixels: Vec<u8> = vec![0, 255, 0, 0, 255, 255, 0, 0, 0, 0, 0, 255];
//! let dataset = Dataset::from_values(&pixels, Shape::vector(4), Labels::from_numbers(&[7, 7, 7]))?;
//! let options = Options { method: Method::Centmax, keep: Keep::Count(2), ..Options::default() };
//!
//! let selection = select(&Gpu::open(None)?, &dataset, &options, &())?;
//! assert_eq!(selection.indices, [1, 2]);
//! # Ok::<(), gpu_entsel::Error>(())
//! ```

mod keep;
mod options;
#[cfg(feature = "formats")]
mod output;
mod predictive;
mod quotas;
mod selection;
mod stages;
mod streaming;
mod validation;

#[cfg(test)]
mod tests;

pub use keep::{Fraction, Keep};
pub use options::{Method, Options};
#[cfg(feature = "formats")]
pub(crate) use predictive::Guide;
pub use predictive::{Check, Fallback, Guidance};
pub use quotas::quotas;
pub use selection::{ClassSummary, Selection};
pub use stages::{DeviceSelection, Samples, record};
pub use streaming::{MAX_PIVOT_VALUES, select, warm_up};
pub use validation::{Entropies, Rule, ValidationOptions, ValidationSet, validation_set, warm_up_validation};
