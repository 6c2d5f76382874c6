//! The devices that tests run on.

use std::fmt::Debug;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use proptest::test_runner::{Config, RngSeed};
use wgpu::{Features, Limits};

use crate::Result;
use crate::gpu::{Gpu, Profile, Recording, choose_adapter, guards};

/// The size of a binding on the cramped device.
pub const CRAMPED_BYTES: usize = 32 << 10;

pub struct Devices {
    /// As the command line opens it.
    pub owned: Gpu,
    /// Borrowed, with wgpu's default limits.
    pub standard: Gpu,
    /// Borrowed, with limits so low that small data needs many windows and folded grids.
    pub cramped: Gpu,
}

/// The devices, for one test at a time, as GL needs. With no adapter this fails.
pub fn devices() -> MutexGuard<'static, Devices> {
    static DEVICES: LazyLock<Mutex<Devices>> = LazyLock::new(|| {
        let cramped = Limits {
            max_storage_buffer_binding_size: CRAMPED_BYTES as u64,
            max_compute_workgroups_per_dimension: 100,
            ..Limits::default()
        };
        let owned = Gpu::open(None).unwrap();
        Mutex::new(Devices {
            owned,
            standard: borrowed(Limits::default(), Features::SUBGROUP | Features::SHADER_INT64),
            cramped: borrowed(cramped, Features::SUBGROUP),
        })
    });
    DEVICES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn borrowed(required_limits: Limits, wanted: Features) -> Gpu {
    let adapter = choose_adapter(None).unwrap();
    let required_features = adapter.features() & wanted;
    let descriptor = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    Gpu::borrow(&device, &queue)
}

/// Runs `check` in each profile, and then looks at the guards of every buffer that it made.
pub fn in_every_profile(gpu: &Gpu, check: impl Fn(&Gpu)) {
    // Where subgroups are wider than 8, this has several teams in each, as on AMD and Intel GPUs.
    let widest = gpu.device().adapter_info().subgroup_max_size;
    let narrow_teams = Some(Profile::Subgroup { narrowest: 8, widest })
        .filter(|&narrow| !gpu.profiles().contains(&narrow) && gpu.with_profile(narrow).is_ok());
    for profile in gpu.profiles().into_iter().chain(narrow_teams) {
        guards::forget();
        check(&gpu.with_profile(profile).unwrap());
        assert!(guards::intact(gpu), "a kernel wrote outside its buffer in the {profile} profile");
    }
}

/// Records and runs twice, so that state left by one run cannot go unnoticed in the next.
pub fn run<T>(gpu: &Gpu, record: impl FnOnce(&mut Recording) -> Result<T>) -> T {
    let mut recording = Recording::new(gpu);
    let recorded = record(&mut recording).unwrap();
    gpu.run(&recording).unwrap();
    gpu.run(&recording).unwrap();
    recorded
}

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        max_shrink_iters: 32,
        ..Config::default()
    }
}

/// Like `assert_eq`, but names only the first difference.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(gpu: &Gpu, actual: &[T], expected: &[T]) {
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert_eq!(actual, expected, "at {index} in the {} profile", gpu.profile());
    }
}

/// A NaN is never close.
#[track_caller]
pub fn assert_close(gpu: &Gpu, actual: &[impl Into<f64> + Copy], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (index, (&actual, expected)) in actual.iter().zip(expected).enumerate() {
        let (actual, profile) = (actual.into(), gpu.profile());
        assert!(
            (actual - expected).abs() <= tolerance,
            "{actual} is not {expected} at {index} in the {profile} profile"
        );
    }
}

#[test]
fn every_profile_that_the_adapter_allows_is_tested() {
    let gpu = &devices().standard;
    let mut names: Vec<_> = gpu.profiles().iter().map(ToString::to_string).collect();
    names.sort();
    let info = gpu.device().adapter_info();
    if gpu.device().features().contains(Features::SUBGROUP) && info.subgroup_min_size >= 8 {
        assert_eq!(names, ["software", "subgroup", "workgroup"]);
    } else {
        assert_eq!(names, ["software", "workgroup"]);
    }
}
