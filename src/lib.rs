//! Measures the information in image data on any GPU, and picks the samples worth training on.
//!
//! | module | what it is for |
//! | --- | --- |
//! | [`select`] | choosing a subset to train or to validate on, from a data set or from buffers on the device |
//! | `compare` | training on the subsets of several methods, to see which is best |
//! | [`inspect`] | the information in a data set, and its constant and repeated samples |
//! | [`measure`] | the entropy and the entropy map of one image |
//! | [`train`] | training a network, and predicting with it |
//! | [`diagnose`] | how information flows through a trained network, and whether that fits its data |
//! | [`nn`] | the families of networks, and their files |
//! | [`autodiff`] | graphs of ops with their gradients |
//! | [`design`] | the size of network that data calls for |
//! | [`data`] | data sets, from memory or from files |
//! | [`kernels`] | the WGSL kernels, among them a general segmented sort and top-k |
//! | [`gpu`] | devices, typed buffers and recorded work |
//!
//! With `default-features = false` there is no command line and no file format; the features `formats`
//! and `parquet` bring the file formats back, and `report` the pictures.

pub mod autodiff;
#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "formats")]
pub mod compare;
pub mod data;
pub mod design;
pub mod diagnose;
mod error;
pub mod gpu;
pub mod inspect;
pub mod kernels;
pub mod measure;
mod monitor;
pub mod nn;
#[cfg(feature = "report")]
pub mod report;
mod sample;
pub mod select;
pub mod train;

pub use error::{BufferError, Error, Result, Unreadable};
pub use monitor::{Monitor, TrainingStatus};
pub use sample::{Element, Levels, MAX_VALUES, Scale, Shape};
pub use wgpu;
