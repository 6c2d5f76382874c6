//! Dispatches over buffers that do not exist yet, so that their memory can be planned first.

use std::ops::Range;

use super::tensor::{Memory, Sink, Tensor, View, quads};
use crate::gpu::{Buffer, Gpu, Kernel, Params, Profile, Recording};
use crate::{Result, Shape};

// Every program starts with these.
pub const PARAMETERS: Memory = Memory(0);
pub const GRADIENTS: Memory = Memory(1);
pub const STATISTICS: Memory = Memory(2);
pub const CLOCK: Memory = Memory(3);

const QUAD_BYTES: u64 = 16;

pub struct Program {
    pub profile: Profile,
    pub batch: usize,
    pub slots: Vec<Slot>,
    calls: Vec<Record>,
    tables: Vec<(Memory, Vec<f32>)>,
}

type Record = Box<dyn Fn(&mut Recording, &[Buffer<f32>]) -> Result<()>>;

/// What the planner knows of a [`Memory`].
pub struct Slot {
    pub bytes: u64,
    /// The calls from the first that uses it to the last.
    pub lifetime: Option<Range<usize>>,
}

impl Program {
    pub fn new(profile: Profile, batch: usize) -> Self {
        Self { profile, batch, slots: Vec::new(), calls: Vec::new(), tables: Vec::new() }
    }

    /// The number of calls so far.
    pub fn len(&self) -> usize {
        self.calls.len()
    }

    pub fn matrix(&mut self, rows: usize, quads: usize) -> Tensor {
        let bytes = (rows as u64).saturating_mul(quads as u64).saturating_mul(QUAD_BYTES);
        self.slots.push(Slot { bytes: bytes.max(QUAD_BYTES), lifetime: None });
        Tensor { memory: Memory(self.slots.len() - 1), view: View::packed(rows, quads) }
    }

    /// Room for a batch of this shape.
    pub fn tensor(&mut self, shape: Shape) -> Tensor {
        self.matrix(self.batch * shape.height * shape.width, quads(shape.channels))
    }

    /// Gives the tensor a buffer to itself, which the host may use.
    pub fn keep(&mut self, tensor: Tensor) -> Tensor {
        self.slots[tensor.memory.0].lifetime = Some(0..usize::MAX);
        tensor
    }

    /// A buffer that holds these values.
    pub fn table<T: bytemuck::Pod>(&mut self, values: &[T]) -> Memory {
        let table = self.matrix(1, size_of_val(values).div_ceil(QUAD_BYTES as usize));
        self.tables.push((table.memory, bytemuck::pod_collect_to_vec(values)));
        self.keep(table).memory
    }

    /// Adds a call that fills a buffer with zeros.
    pub fn clear(&mut self, memory: Memory) {
        self.note_use(memory);
        self.calls.push(Box::new(move |recording, buffers| {
            recording.clear(&buffers[memory.0].cast());
            Ok(())
        }));
    }

    /// By the call that comes next.
    fn note_use(&mut self, memory: Memory) {
        let now = self.calls.len();
        let lifetime = self.slots[memory.0].lifetime.get_or_insert(now..now);
        lifetime.end = lifetime.end.max(now + 1);
    }

    /// Whether each thread works alone, on a CPU.
    pub fn is_software(&self) -> bool {
        matches!(self.profile, Profile::Software { .. })
    }

    /// The rows for each thread of a kernel that does little with each, and the threads that this takes.
    pub fn share_rows(&self, tensor: Tensor) -> (u32, usize) {
        let run = if self.is_software() { (tensor.rows() * tensor.quads() / 256).clamp(1, 32) } else { 4 };
        (run as u32, tensor.rows().div_ceil(run) * tensor.quads())
    }

    /// Starts a call, as [`Recording::dispatch`] does.
    pub fn dispatch<P: Params>(&mut self, kernel: &'static Kernel<P>, params: P) -> Call<'_, P> {
        Call { program: self, kernel, params, choices: Vec::new(), uses: Vec::new() }
    }

    /// `buffers` has one for each slot. This also fills the tables.
    pub fn record(&self, calls: Range<usize>, gpu: &Gpu, buffers: &[Buffer<f32>]) -> Result<Recording> {
        self.tables.iter().try_for_each(|(memory, values)| gpu.write(&buffers[memory.0], values))?;
        let mut recording = Recording::new(gpu);
        self.calls[calls].iter().try_for_each(|call| call(&mut recording, buffers)).map(|()| recording)
    }
}

#[must_use = "nothing is added until `threads` is called"]
pub struct Call<'a, P: 'static> {
    program: &'a mut Program,
    kernel: &'static Kernel<P>,
    params: P,
    choices: Vec<usize>,
    /// Each with whether it is written.
    uses: Vec<(Memory, bool)>,
}

impl<P: Params> Call<'_, P> {
    pub fn choose(self, choices: impl Into<Vec<usize>>) -> Self {
        Self { choices: choices.into(), ..self }
    }

    pub fn read(mut self, memory: Memory) -> Self {
        self.uses.push((memory, false));
        self
    }

    /// For a binding that the kernel leaves alone if there is no tensor.
    pub fn read_any(self, tensor: Option<Tensor>) -> Self {
        self.read(tensor.map_or(PARAMETERS, |tensor| tensor.memory))
    }

    pub fn write(mut self, memory: Memory) -> Self {
        self.uses.push((memory, true));
        self
    }

    /// Binds what `lib/sink.wgsl` declares, which comes first.
    pub fn sink(self, sink: &Sink) -> Self {
        self.read_any(sink.addend).read_any(sink.gate).read(PARAMETERS).write(sink.output.memory)
    }

    pub fn crews(self, crews: usize) {
        let (_, tiles) = self.kernel.tiling(self.program.profile);
        self.threads(crews * tiles.crew as usize);
    }

    pub fn threads(self, threads: usize) {
        let Self { program, kernel, params, choices, uses } = self;
        uses.iter().for_each(|&(memory, _)| program.note_use(memory));
        program.calls.push(Box::new(move |recording, buffers| {
            let start = recording.dispatch(kernel, params).choose(choices.clone());
            let bound = uses.iter().fold(start, |dispatch, &(Memory(slot), is_written)| {
                if is_written { dispatch.write(&buffers[slot]) } else { dispatch.read(&buffers[slot]) }
            });
            bound.threads(threads)
        }));
    }
}
