//! A device with its queue, its tile profile and its compiled kernels.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use wgpu::{ErrorFilter, Features};

use super::{DeviceInfo, DeviceKind, Profile, Recording, adapter};
use crate::error::ensure;
use crate::{Error, Result};

/// A kernel's name, its profile and the choice made for each of its switches.
pub(super) type Variant = (&'static str, Profile, Vec<usize>);

/// A device that runs kernels. Clones share the device and its compiled kernels.
///
/// On GL, drive a device from one thread at a time.
#[derive(Clone, Debug)]
pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    info: DeviceInfo,
    limits: wgpu::Limits,
    profile: Profile,
    pipelines: Arc<Mutex<HashMap<Variant, wgpu::ComputePipeline>>>,
    /// The first failure that no error scope could catch. Only a device that we own reports these.
    failure: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Opens the best device, or the one with the given index or part of a name in
    /// [`devices`](super::devices).
    ///
    /// On Linux, each worker thread of Mesa's software adapter is bound to a core of its own.
    pub fn open(wanted: Option<&str>) -> Result<Self> {
        #[cfg(target_os = "linux")]
        return super::workers::placing(|| Self::request(wanted));
        #[cfg(not(target_os = "linux"))]
        Self::request(wanted)
    }

    fn request(wanted: Option<&str>) -> Result<Self> {
        let adapter = adapter::choose(wanted)?;
        let mut features = Features::SUBGROUP;
        if DeviceInfo::from(&adapter.get_info()).kind == DeviceKind::Software {
            // Its memory is the host's, so it needs no staging copy; and it loads 64 bits faster.
            features |= Features::MAPPABLE_PRIMARY_BUFFERS | Features::SHADER_INT64;
        }
        let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            label: Some("gpu-entsel"),
            required_features: features & adapter.features(),
            required_limits: adapter.limits(),
            ..Default::default()
        }))
        .map_err(device_error)?;

        let gpu = Self::borrow(&device, &queue);
        let failure = gpu.failure.clone();
        device.on_uncaptured_error(Arc::new(move |error| drop(failure.set(one_line(error)))));
        let failure = gpu.failure.clone();
        device.set_device_lost_callback(move |_, why| drop(failure.set(format!("it was lost ({why})"))));
        Ok(gpu)
    }

    /// Runs on an application's device, within its limits and features, and leaves its callbacks alone.
    pub fn borrow(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            info: DeviceInfo::from(&device.adapter_info()),
            limits: device.limits(),
            profile: Profile::supported(device)[0],
            pipelines: Arc::default(),
            failure: Arc::default(),
        }
    }

    /// The same device with another of its [`profiles`](Self::profiles).
    pub fn with_profile(&self, profile: Profile) -> Result<Self> {
        ensure!(profile.runs_on(&self.device), "{} cannot run the {profile} profile", self.info);
        Ok(Self { profile, ..self.clone() })
    }

    /// The tile profiles that this device can run, the default first.
    pub fn profiles(&self) -> Vec<Profile> {
        Profile::supported(&self.device)
    }

    /// The tile profile in use.
    pub fn profile(&self) -> Profile {
        self.profile
    }

    /// Which adapter this is.
    pub fn info(&self) -> &DeviceInfo {
        &self.info
    }

    /// The underlying device.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The underlying queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// The most bytes that one buffer can hold and still be bound whole.
    pub fn binding_limit(&self) -> usize {
        // Below 2 GiB, so that no index in a shader comes near overflow.
        const CAP: u64 = (1 << 31) - 256;
        let limit = self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size).min(CAP);
        limit as usize / 16 * 16
    }

    /// Submits the recording and waits for it.
    pub fn run(&self, recording: &Recording) -> Result<()> {
        self.wait(Some(self.submit(recording)?))
    }

    pub(crate) fn submit(&self, recording: &Recording) -> Result<wgpu::SubmissionIndex> {
        self.submit_with(|encoder| recording.encode(encoder))
    }

    /// Submits what `record` records, and does not wait.
    pub(crate) fn submit_recorded<T>(&self, record: impl FnOnce(&mut Recording) -> Result<T>) -> Result<T> {
        let mut recording = Recording::new(self);
        let recorded = record(&mut recording)?;
        self.submit(&recording).map(|_| recorded)
    }

    pub(crate) fn submit_with(
        &self,
        encode: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<wgpu::SubmissionIndex> {
        self.checked(|| {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            encode(&mut encoder);
            self.queue.submit([encoder.finish()])
        })?
        .ok_or_else(|| device_error("it refused the work"))
    }

    /// Waits for one submission, or for all of them.
    pub(crate) fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        let until = wgpu::PollType::Wait { submission_index, timeout: None };
        self.checked(|| self.device.poll(until))?.map(drop).map_err(device_error)
    }

    /// Runs `work` while another thread runs `prepare`, which compiles kernels that `work` needs later.
    pub(crate) fn preparing<T>(&self, prepare: impl FnOnce() + Send, work: impl FnOnce() -> T) -> T {
        std::thread::scope(|scope| {
            // GL's context lock panics a thread that has waited too long for another.
            if self.device.adapter_info().backend != wgpu::Backend::Gl {
                scope.spawn(prepare);
            }
            work()
        })
    }

    pub(super) fn limits(&self) -> &wgpu::Limits {
        &self.limits
    }

    pub(super) fn pipeline(
        &self,
        variant: Variant,
        compile: impl FnOnce() -> Result<wgpu::ComputePipeline>,
    ) -> Result<wgpu::ComputePipeline> {
        // The lock is not held while compiling, so that threads can compile side by side.
        let pipelines = || self.pipelines.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pipeline) = pipelines().get(&variant) {
            return Ok(pipeline.clone());
        }
        let compiled = compile()?;
        Ok(pipelines().entry(variant).or_insert(compiled).clone())
    }

    /// Calls wgpu, and turns the errors that it would otherwise panic on into a `Result`.
    pub(super) fn checked<T>(&self, call: impl FnOnce() -> T) -> Result<T> {
        let scopes = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory]
            .map(|filter| self.device.push_error_scope(filter));
        let value = call();
        let errors: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        match (self.failure.get(), errors.first()) {
            (Some(failure), _) => Err(device_error(failure)),
            (None, Some(error)) => Err(device_error(error)),
            (None, None) => Ok(value),
        }
    }
}

pub(super) fn device_error(cause: impl ToString) -> Error {
    Error::Device(one_line(cause))
}

fn one_line(text: impl ToString) -> String {
    text.to_string().split_whitespace().collect::<Vec<_>>().join(" ")
}
