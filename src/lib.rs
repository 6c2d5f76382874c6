//! Measures the information in image data on any GPU, and picks the samples worth training on.
//!
//! | module | what it is for |
//! | --- | --- |
//! | [`select`] | choosing a subset, from a data set or from buffers on the device |
//! | [`data`] | data sets, from memory or from files |
//! | [`kernels`] | the WGSL kernels, among them a general segmented sort and top-k |
//! | [`gpu`] | devices, typed buffers and recorded work |
//!
//! With `default-features = false` there is no command line and no file format; the features `formats`
//! and `parquet` bring the file formats back.

#[cfg(feature = "cli")]
pub mod cli;
pub mod data;
mod error;
pub mod gpu;
pub mod kernels;
mod monitor;
mod sample;
pub mod select;

pub use error::{BufferError, Error, Result, Unreadable};
pub use monitor::Monitor;
pub use sample::{Element, MAX_VALUES, Scale, Shape};
pub use wgpu;
