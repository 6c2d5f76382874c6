//! Lists adapters, best first, and picks one.

use std::fmt;

use serde::{Deserialize, Serialize};
use wgpu::{Adapter, Backends, DeviceType};

use crate::{Error, Result};

/// What sort of processor an adapter is. The order is the order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceKind {
    /// A GPU with memory of its own.
    Discrete,
    /// A GPU that shares the host's memory.
    Integrated,
    /// A GPU passed into a virtual machine.
    Virtual,
    /// A GPU whose driver does not say, as is usual on GL.
    Other,
    /// A driver that runs shaders on the CPU.
    Software,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// An adapter, as `gpu-entsel devices` lists it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceInfo {
    /// The name that the driver gives.
    pub name: String,
    /// `vulkan`, `metal`, `dx12` or `gl`.
    pub backend: String,
    /// What sort of processor it is.
    pub kind: DeviceKind,
    /// The driver and its version.
    pub driver: String,
}

impl From<&wgpu::AdapterInfo> for DeviceInfo {
    fn from(info: &wgpu::AdapterInfo) -> Self {
        let kind = match info.device_type {
            DeviceType::DiscreteGpu => DeviceKind::Discrete,
            DeviceType::IntegratedGpu => DeviceKind::Integrated,
            DeviceType::VirtualGpu => DeviceKind::Virtual,
            DeviceType::Other => DeviceKind::Other,
            DeviceType::Cpu => DeviceKind::Software,
        };
        let driver = format!("{} {}", info.driver, info.driver_info).trim().to_owned();
        Self { name: info.name.clone(), backend: info.backend.to_string(), kind, driver }
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}, {}", self.name, self.backend, self.kind)
    }
}

/// Every adapter that can run the kernels, best first. `WGPU_BACKEND` narrows the search.
///
/// Having none is an error, whose message names the driver to install.
pub fn devices() -> Result<Vec<DeviceInfo>> {
    Ok(adapters(true)?.iter().map(describe).collect())
}

/// The adapter with the given index or part of a name, or else the best.
pub(crate) fn choose(wanted: Option<&str>) -> Result<Adapter> {
    let mut adapters = adapters(wanted.is_some())?;
    let infos: Vec<_> = adapters.iter().map(describe).collect();
    Ok(adapters.swap_remove(wanted.map_or(Ok(0), |wanted| position(&infos, wanted))?))
}

fn position(devices: &[DeviceInfo], wanted: &str) -> Result<usize> {
    let by_index = wanted.parse().ok().filter(|&index| index < devices.len());
    // A short number is meant as an index, though it is part of many names; "4090" is a name.
    let is_index = wanted.len() <= 2 && wanted.parse::<usize>().is_ok();
    let part = wanted.to_lowercase();
    let matches = |device: &DeviceInfo| !is_index && device.to_string().to_lowercase().contains(&part);
    by_index.or_else(|| devices.iter().position(matches)).ok_or_else(|| {
        let choices: Vec<_> =
            devices.iter().enumerate().map(|(index, device)| format!("{index} for {device}")).collect();
        Error::Invalid(format!("--device {wanted} matches no device; use {}", choices.join(", or ")))
    })
}

/// The adapters, best first. Unless `all` are needed, GL is not started where it could not come first.
fn adapters(all: bool) -> Result<Vec<Adapter>> {
    let allowed = Backends::from_env().unwrap_or(Backends::all());
    let mut adapters = adapters_on(allowed - Backends::GL);
    if all || adapters.iter().all(|adapter| describe(adapter).kind > DeviceKind::Integrated) {
        adapters.extend(adapters_on(allowed & Backends::GL));
    }
    adapters.sort_by_key(|adapter| describe(adapter).kind);
    if adapters.is_empty() { Err(Error::NoAdapter(remedy(allowed))) } else { Ok(adapters) }
}

fn adapters_on(backends: Backends) -> Vec<Adapter> {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    // Some drivers would grant more than the device has, and then page.
    let memory_budget_thresholds =
        wgpu::MemoryBudgetThresholds { for_resource_creation: Some(99), for_device_loss: None };
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor { backends, memory_budget_thresholds, ..descriptor });
    let mut adapters = pollster::block_on(instance.enumerate_adapters(backends));
    adapters.retain(|adapter| {
        adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
    });
    adapters
}

fn describe(adapter: &Adapter) -> DeviceInfo {
    DeviceInfo::from(&adapter.get_info())
}

fn remedy(searched: Backends) -> String {
    let install = if cfg!(target_os = "linux") {
        "install your GPU's Vulkan driver, or the package mesa-vulkan-drivers (vulkan-swrast on Arch) \
         to run on the CPU"
    } else {
        "install or update your GPU's driver"
    };
    if searched == Backends::all() { install.into() } else { format!("unset WGPU_BACKEND, or {install}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_found_by_index_or_by_part_of_its_description() {
        let device = |name: &str, backend: &str, kind| DeviceInfo {
            name: name.into(),
            backend: backend.into(),
            kind,
            driver: String::new(),
        };
        let devices = [
            device("NVIDIA GeForce RTX 4090", "vulkan", DeviceKind::Discrete),
            device("llvmpipe (LLVM 15.0.6)", "vulkan", DeviceKind::Software),
            device("llvmpipe (LLVM 15.0.6)", "gl", DeviceKind::Software),
        ];
        for (wanted, index) in [("2", 2), ("4090", 0), ("nvidia", 0), ("LLVMpipe", 1), ("gl", 2)] {
            assert_eq!(position(&devices, wanted).unwrap(), index, "{wanted}");
        }
        for wanted in ["4", "15", "radeon"] {
            assert!(position(&devices, wanted).unwrap_err().to_string().contains("0 for NVIDIA"));
        }
    }
}
