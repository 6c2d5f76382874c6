//! Gives each worker of Mesa's software adapter a core of its own.
//!
//! They sleep between dispatches. Some kernels, above all in virtual machines, then wake them all on one
//! core, and a training step of short dispatches takes twice as long.

use std::{fs, thread};

use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_setaffinity};

/// Mesa does not name its workers, so they inherit this from the thread that opens the device.
const OPENER: &str = "gpu-entsel-gpu";

/// Runs `open`, and then places the workers that it started. Where that fails they stay as they are.
pub(super) fn placing<T: Send>(open: impl Fn() -> T + Sync) -> T {
    thread::scope(|scope| {
        let Ok(opening) = thread::Builder::new().name(OPENER.into()).spawn_scoped(scope, &open) else {
            return open();
        };
        let opened = crate::error::joined(opening);
        place();
        opened
    })
}

fn place() -> Option<()> {
    let allowed = sched_getaffinity(None).ok()?;
    let cores = Vec::from_iter((0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core)));
    let describe = |task: fs::DirEntry| {
        let id = Pid::from_raw(task.file_name().to_str()?.parse().ok()?)?;
        Some((id, fs::read_to_string(task.path().join("comm")).ok()?))
    };
    let tasks = Vec::from_iter(fs::read_dir("/proc/self/task").ok()?.flatten().filter_map(describe));
    // Mesa starts a rasteriser thread for each core and then a worker for each. With fewer, they are left to roam.
    let last_rasteriser = format!("llvmpipe-{}\n", cores.len() - 1);
    let is_last = |(_, name): &(Pid, String)| *name == last_rasteriser;
    for rest in tasks
        .split(is_last)
        .skip(1)
        .filter(|rest| rest.first().is_some_and(|(_, name)| !name.starts_with("llvmpipe")))
    {
        let workers = rest.iter().filter(|(_, name)| name.trim_end() == OPENER);
        for (&(worker, _), &core) in workers.zip(&cores) {
            let mut own = CpuSet::new();
            own.set(core);
            sched_setaffinity(Some(worker), &own).ok()?;
        }
    }
    Some(())
}
