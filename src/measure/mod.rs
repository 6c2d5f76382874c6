//! Measures the information in data on the host, of any size, and brings the results back.
//!
//! ```
//! use gpu_entsel::Shape;
//! use gpu_entsel::data::Image;
//! use gpu_entsel::gpu::Gpu;
//! use gpu_entsel::measure::{Radius, entropy_map};
//!
//! let shape = Shape { height: 3, width: 3, channels: 1 };
//! let image = Image::from_values(&[0_u8, 0, 9, 0, 5, 9, 7, 7, 7], shape)?;
//! let map = entropy_map(&Gpu::open(None)?, &image, Radius::default(), &())?;
//!
//! // The first pixel and its two neighbours are all 0.
//! assert_eq!(map.bits[0], 0.0);
//! assert!((map.bits.iter().sum::<f32>() / 9.0 - 1.109788).abs() < 1e-5);
//! # Ok::<(), gpu_entsel::Error>(())
//! ```

mod bands;
#[cfg(feature = "formats")]
mod batch;
mod map;
mod meter;
mod rows;
mod statistics;
mod surprisal;

#[cfg(test)]
mod tests;

pub use bands::{entropy_map, measure_image};
#[cfg(feature = "formats")]
pub(crate) use batch::{BATCH_BYTES, BATCH_IMAGES, measure_batch};
pub use map::EntropyMap;
pub use meter::Measures;
pub(crate) use rows::measure_rows;
pub(crate) use statistics::Tally;
pub use statistics::{Spread, Spreads, Statistics};
pub(crate) use surprisal::total_surprisals;

#[cfg(feature = "formats")]
pub(crate) use bands::in_bands;

pub use crate::kernels::Radius;
