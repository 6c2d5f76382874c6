//! Devices, typed buffers and recorded work.
//!
//! Kernels append dispatches to a [`Recording`]. Whoever owns the frame submits it: [`Gpu::run`]
//! does so and waits, and [`Recording::encode`] puts it in an encoder of your own.

mod adapter;
mod buffer;
mod device;
#[cfg(test)]
pub(crate) mod guards;
mod kernel;
mod memory;
mod profile;
mod recording;
mod transfer;
mod unroll;
mod windows;
#[cfg(target_os = "linux")]
mod workers;

pub use adapter::{DeviceInfo, DeviceKind, devices};
pub use buffer::Buffer;
pub use device::Gpu;
pub(crate) use kernel::{Kernel, Params, Switch, params, wgsl};
pub use profile::Profile;
pub(crate) use recording::Dispatch;
pub use recording::{Recording, Step};
pub(crate) use transfer::Download;
pub(crate) use windows::Windows;

#[cfg(test)]
pub(crate) use adapter::choose as choose_adapter;
