//! Work for the device, kept as data so that it can be inspected and replayed.

use bytemuck::Pod;
use wgpu::BufferUsages;

use super::{Buffer, Gpu, Kernel, Params};
use crate::error::ensure;
use crate::{BufferError, Result};

/// A list of dispatches with all that they need. Encoding it creates nothing on the device, and it
/// can be encoded any number of times.
#[derive(Clone, Debug)]
pub struct Recording {
    gpu: Gpu,
    steps: Vec<Step>,
}

/// One dispatch or one clear of a [`Recording`].
#[derive(Clone, Debug)]
pub struct Step {
    /// The kernel's name, or `clear`.
    pub name: &'static str,
    /// The bytes that it reads and writes, counted from its shape, not measured. Where that depends
    /// on the data, this is the most; a value that many threads read counts once.
    pub bytes: u64,
    action: Action,
}

#[derive(Clone, Debug)]
enum Action {
    Dispatch { pipeline: wgpu::ComputePipeline, bindings: wgpu::BindGroup, grid: [u32; 2] },
    Clear(Buffer<u32>),
}

impl Recording {
    /// An empty recording for this device.
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), steps: Vec::new() }
    }

    /// The device that it records for.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// What has been recorded, in order.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Appends the work to `encoder`.
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder) {
        Step::encode_all(&self.steps, encoder);
    }

    /// Appends the work of another recording for the same device.
    pub fn extend(&mut self, other: &Self) {
        self.steps.extend_from_slice(&other.steps);
    }

    pub(crate) fn clear(&mut self, buffer: &Buffer<u32>) {
        self.steps.push(Step { name: "clear", bytes: buffer.bytes(), action: Action::Clear(buffer.clone()) });
    }

    /// Starts a dispatch of `kernel`, which [`Dispatch::threads`] completes.
    pub(crate) fn dispatch<'a, P: Params>(&'a mut self, kernel: &'a Kernel<P>, params: P) -> Dispatch<'a, P> {
        Dispatch { recording: self, kernel, params, choices: Vec::new(), buffers: Vec::new(), bytes: None }
    }
}

impl Step {
    /// Appends any run of steps to `encoder`, with neighbouring dispatches in one compute pass.
    pub fn encode_all(steps: &[Self], encoder: &mut wgpu::CommandEncoder) {
        let is_dispatch = |step: &Self| matches!(step.action, Action::Dispatch { .. });
        for run in steps.chunk_by(|a, b| is_dispatch(a) && is_dispatch(b)) {
            if let Action::Clear(buffer) = &run[0].action {
                encoder.clear_buffer(buffer.raw(), buffer.offset(), Some(buffer.bytes()));
                continue;
            }
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for step in run {
                if let Action::Dispatch { pipeline, bindings, grid: [x, y] } = &step.action {
                    pass.set_pipeline(pipeline);
                    pass.set_bind_group(0, bindings, &[]);
                    pass.dispatch_workgroups(*x, *y, 1);
                }
            }
        }
    }
}

/// A dispatch under construction. Buffers are given in the order of their bindings.
#[must_use = "nothing is recorded until `threads` is called"]
pub(crate) struct Dispatch<'a, P> {
    recording: &'a mut Recording,
    kernel: &'a Kernel<P>,
    params: P,
    choices: Vec<usize>,
    /// Each with whether it is written.
    buffers: Vec<(Buffer<u8>, bool)>,
    bytes: Option<u64>,
}

impl<P: Params> Dispatch<'_, P> {
    /// Sets the kernel's switches, each by an index into its values.
    pub fn choose(mut self, choices: impl Into<Vec<usize>>) -> Self {
        self.choices = choices.into();
        self
    }

    pub fn read<T: Pod>(mut self, buffer: &Buffer<T>) -> Self {
        self.buffers.push((buffer.cast(), false));
        self
    }

    pub fn write<T: Pod>(mut self, buffer: &Buffer<T>) -> Self {
        self.buffers.push((buffer.cast(), true));
        self
    }

    /// States [`Step::bytes`], for a kernel that does not touch each of its buffers once and whole.
    pub fn moving(mut self, bytes: usize) -> Self {
        self.bytes = Some(bytes as u64);
        self
    }

    /// Records the dispatch with at least this many crews.
    pub fn crews(self, crews: usize) -> Result<()> {
        let (_, tiles) = self.kernel.tiling(self.recording.gpu.profile());
        self.threads(crews * tiles.crew as usize)
    }

    /// Records the dispatch with at least this many threads. Shaders ignore the surplus.
    pub fn threads(self, threads: usize) -> Result<()> {
        if threads == 0 {
            return Ok(());
        }
        let gpu = &self.recording.gpu;
        let name = self.kernel.name;
        let clashes = |(index, (one, writes_one)): (usize, &(Buffer<u8>, bool))| {
            self.buffers[..index].iter().any(|(other, writes_other)| match (writes_one, writes_other) {
                (false, false) => false,
                (true, true) => one.overlaps(other),
                _ => one.raw() == other.raw(),
            })
        };
        if self.buffers.iter().enumerate().any(clashes) {
            return Err(BufferError::Aliased { kernel: name }.into());
        }
        let grid = fold_grid(gpu, threads, self.kernel.tiling(gpu.profile()).1.workgroup)?;
        let pipeline = self.kernel.pipeline(gpu, &self.choices)?;

        let params = gpu.buffer_with::<u8>(size_of::<P>().next_multiple_of(16), BufferUsages::UNIFORM)?;
        gpu.write(&params.first(size_of::<P>())?, bytemuck::bytes_of(&self.params))?;
        let buffers = || self.buffers.iter().map(|(buffer, _)| buffer);
        let entries = (0..)
            .zip(std::iter::once(&params).chain(buffers()))
            .map(|(binding, buffer)| Ok(wgpu::BindGroupEntry { binding, resource: bind(gpu, buffer)? }))
            .collect::<Result<Vec<_>>>()?;
        let bindings = gpu.checked(|| {
            let layout = &pipeline.get_bind_group_layout(0);
            gpu.device().create_bind_group(&wgpu::BindGroupDescriptor {
                label: Some(name),
                layout,
                entries: &entries,
            })
        })?;

        let bytes = self.bytes.unwrap_or_else(|| buffers().map(Buffer::bytes).sum());
        self.recording.steps.push(Step {
            name,
            bytes,
            action: Action::Dispatch { pipeline, bindings, grid },
        });
        Ok(())
    }
}

fn bind<'a>(gpu: &Gpu, buffer: &'a Buffer<u8>) -> Result<wgpu::BindingResource<'a>> {
    buffer.require(BufferUsages::STORAGE, gpu.limits().min_storage_buffer_offset_alignment.into())?;
    let size = gpu.check_binding(buffer.bytes())?;
    // A size of zero would bind all the rest of the buffer.
    ensure!(size > 0, "an empty buffer cannot be bound");
    #[cfg(test)]
    let size = super::guards::widen(gpu, buffer);
    let size = wgpu::BufferSize::new(size);
    Ok(wgpu::BindingResource::Buffer(wgpu::BufferBinding {
        buffer: buffer.raw(),
        offset: buffer.offset(),
        size,
    }))
}

/// Lays workgroups out in two dimensions, since one holds only 65,535. `lib/thread.wgsl` undoes it.
fn fold_grid(gpu: &Gpu, threads: usize, workgroup: u32) -> Result<[u32; 2]> {
    let groups = threads.div_ceil(workgroup as usize);
    let limit = gpu.limits().max_compute_workgroups_per_dimension as usize;
    let lines = groups.div_ceil(limit);
    ensure!(threads < 1 << 31 && lines <= limit, "{threads} threads are too many for one dispatch");
    Ok([groups.div_ceil(lines) as u32, lines as u32])
}
