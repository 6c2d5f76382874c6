//! How much memory a device has to spare.

use sysinfo::System;

use super::{DeviceKind, Gpu};

impl Gpu {
    /// The free bytes of a device that shares the host's memory, which may grant an allocation and end the
    /// process later. Any other device tells only by refusing one.
    pub(crate) fn free_memory(&self) -> Option<u64> {
        if !matches!(self.info().kind, DeviceKind::Software | DeviceKind::Integrated) {
            return None;
        }
        let mut system = System::new().ok()?;
        system.refresh_memory();
        let in_container =
            system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
        Some(system.available_memory().min(in_container.unwrap_or(u64::MAX))).filter(|&bytes| bytes > 0)
    }
}
