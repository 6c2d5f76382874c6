//! The local entropy of convolution kernels: two dispatches for all layers.

use super::layers::ConvLayer;
use super::program::{Call, PARAMETERS, Program};
use super::tensor::{Tensor, quads};
use super::{Graph, Network};
use crate::Result;
use crate::gpu::{Buffer, Kernel, Recording, params};
use crate::kernels::{BIT_STEPS, entropies_by_pairs};

params! {
    pub(crate) struct Layer {
        first_task: u32,
        offset: u32,
        tasks: u32,
        side: u32,
        outputs: u32,
        group_inputs: u32,
        group_outputs: u32,
        merged: u32,
    }
}

params! {
    pub(crate) struct SliceParams { layers: u32, tasks: u32, slices: f32, image_entropy: f32, twin_width: f32 }
}

/// The WGSL of a kernel that has a thread for each four slices.
macro_rules! on_slices {
    ($($file:literal),+) => { $crate::gpu::wgsl!("lib/tensor", "lib/slices", $($file),+) };
}
pub(super) use on_slices;

pub(crate) const KERNEL_RANGES: Kernel<SliceParams> =
    Kernel::new("kernel_ranges", on_slices!("ops/kernel_ranges"), &[]);
pub(crate) const KERNEL_ENTROPY: Kernel<SliceParams> = Kernel::new(
    "kernel_entropy",
    on_slices!("lib/bytes", "lib/totals", "entropy/taps_1", "entropy/disk_1", "ops/kernel_entropy"),
    &[],
);

/// Where the slices of some layers lie among the parameters.
#[derive(Debug)]
pub(super) struct Slices {
    layers: Vec<Layer>,
    pub params: SliceParams,
}

impl Layer {
    fn slices(&self) -> f64 {
        f64::from(self.outputs) * f64::from(self.group_inputs)
    }
}

impl Slices {
    pub fn of(convs: &[ConvLayer]) -> Self {
        let (mut layers, mut tasks) = (Vec::new(), 0);
        for ConvLayer { conv, weights, .. } in convs.iter().filter(|conv| conv.has_slices()) {
            let layout = weights.layout;
            let layer = Layer {
                first_task: tasks,
                offset: weights.offset as u32,
                tasks: (layout.tap_rows * quads(layout.outputs)) as u32,
                side: conv.kernel as u32,
                outputs: layout.outputs as u32,
                group_inputs: layout.group_inputs as u32,
                group_outputs: layout.group_outputs as u32,
                merged: layout.merged as u32,
            };
            tasks += layer.tasks;
            layers.push(layer);
        }
        let slices = layers.iter().map(Layer::slices).sum::<f64>() as f32;
        Self {
            params: SliceParams { layers: layers.len() as u32, tasks, slices, ..Default::default() },
            layers,
        }
    }

    /// Starts a call, and binds what `lib/slices.wgsl` declares.
    pub fn dispatch<'a>(
        &self,
        program: &'a mut Program,
        kernel: &'static Kernel<SliceParams>,
        params: SliceParams,
        totals: Tensor,
    ) -> Call<'a, SliceParams> {
        let layers = program.table(&self.layers);
        program.dispatch(kernel, params).read(layers).read(PARAMETERS).write(totals.memory)
    }

    /// Returns the shaders' `totals`.
    pub fn measure(&self, program: &mut Program) -> Tensor {
        let (totals, tasks) = (program.matrix(1 + self.layers.len(), 1), self.params.tasks as usize);
        let entropies = program.table(&entropies_by_pairs());
        program.clear(totals.memory);
        self.dispatch(program, &KERNEL_RANGES, self.params, totals).threads(tasks);
        self.dispatch(program, &KERNEL_ENTROPY, self.params, totals).read(entropies).threads(tasks);
        totals
    }
}

/// Measures a network's kernel entropy μ.
///
/// Each convolution's weights are scaled from their lowest and highest to the levels 0 to 255. μ is the mean
/// local entropy, at radius 1, of all k×k slices with k > 1.
#[derive(Debug)]
pub struct KernelEntropy {
    recording: Recording,
    totals: Buffer<[u64; 2]>,
    /// Of each layer that has any.
    slices: Vec<f64>,
}

/// What [`KernelEntropy`] found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct KernelBits {
    /// μ, in bits.
    pub mean: f64,
    /// That of each convolution with k > 1.
    pub layers: Vec<f64>,
}

impl KernelEntropy {
    /// For a network and its graph, unless that has no such convolution.
    pub fn new(network: &Network, graph: &Graph) -> Result<Option<Self>> {
        if !graph.has_slices() {
            return Ok(None);
        }
        let (gpu, slices) = (network.gpu(), Slices::of(&graph.conv_layers(graph.output())));
        let mut program = Program::new(gpu.profile(), 1);
        // The network's own buffer takes the place of PARAMETERS.
        program.matrix(1, 1);
        let totals = slices.measure(&mut program);
        let own = program.slots[1..].iter().map(|slot| gpu.buffer(slot.bytes as usize / 4));
        let buffers =
            std::iter::once(Ok(network.parameters().clone())).chain(own).collect::<Result<Vec<_>>>()?;
        let (recording, totals) =
            (program.record(0..program.len(), gpu, &buffers)?, buffers[totals.memory.0].cast());
        Ok(Some(Self { recording, totals, slices: slices.layers.iter().map(Layer::slices).collect() }))
    }

    /// Waits for the work submitted so far, and measures the weights as it leaves them.
    pub fn measure(&self) -> Result<KernelBits> {
        let gpu = self.recording.gpu();
        gpu.submit(&self.recording)?;
        let totals = gpu.download(&self.totals)?;
        let bits = |(&[steps, _], slices): (&[u64; 2], &f64)| steps as f64 / BIT_STEPS / slices;
        Ok(KernelBits {
            mean: bits((&totals[0], &self.slices.iter().sum())),
            layers: totals[1..].iter().zip(&self.slices).map(bits).collect(),
        })
    }
}
