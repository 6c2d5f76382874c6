//! A graph on a device: its buffers, and its passes as recordings.

use super::backward::backward;
use super::forward::{apart, forward, nested};
use super::fuse::fuse;
use super::graph::{Graph, Input, Node, Value};
use super::ops::norm::BatchNorm;
use super::parameter::{Weights, flat_quads};
use super::plan::Plan;
use super::program::{CLOCK, GRADIENTS, PARAMETERS, Program, STATISTICS, Slot};
use super::tensor::{Memory, Tensor};
use crate::error::ensure;
use crate::gpu::{Buffer, Gpu, Recording, params};
use crate::{Error, Result};

/// The largest batch.
const MOST_SAMPLES: usize = 1 << 14;

params! {
    pub struct Clock { step: u32, seed_low: u32, seed_high: u32 }
}

/// Which passes a [`Network`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passes {
    /// Only inference, which takes far less memory.
    Inference,
    /// Inference, and the forward and backward pass of training.
    Training,
}

/// A [`Graph`] on a device, for batches of one size.
///
/// Its inputs and its output hold sample after sample and pixel after pixel, with each pixel's channels
/// filled up with zeros to a multiple of four.
#[derive(Clone, Debug)]
pub struct Network {
    batch: usize,
    bytes: u64,
    buffers: Vec<Buffer<f32>>,
    ends: Ends,
    inference: Recording,
    training: Recording,
}

/// The memory that the host sees.
#[derive(Clone, Debug)]
struct Ends {
    /// Each with its gradient, if it is a variable.
    inputs: Vec<(Memory, Option<Memory>)>,
    output: Tensor,
    output_gradient: Memory,
    shown: Vec<Memory>,
}

/// How far the graph is changed on its way to the device.
#[derive(Clone, Copy)]
pub(super) enum Style<'a> {
    /// Ops are fused, and tensors share buffers.
    Fast,
    /// Each op has its own dispatches, and these values stay for the host.
    Showing(&'a [Value]),
    /// Each op has its own dispatches, and each tensor its own buffer.
    #[cfg(test)]
    Plain,
}

/// Both passes and the plan of their memory, before anything is allocated.
struct Draft {
    program: Program,
    plan: Plan,
    ends: Ends,
    inference_calls: usize,
}

impl Draft {
    fn new(gpu: &Gpu, graph: &Graph, batch: usize, passes: Passes, style: Style) -> Self {
        let (fuses, reuses, shown) = match style {
            Style::Fast => (true, true, &[][..]),
            Style::Showing(values) => (false, true, values),
            #[cfg(test)]
            Style::Plain => (false, false, &[][..]),
        };
        let nodes = if fuses { fuse(&graph.nodes) } else { graph.nodes.clone() };
        let homes = if fuses { nested(&nodes) } else { apart(&nodes) };
        let trains = passes == Passes::Training;
        let mut program = Program::new(gpu.profile(), batch);
        let parameters = flat_quads(graph.parameters());
        // PARAMETERS, GRADIENTS, STATISTICS and CLOCK.
        for quads in [parameters, parameters * usize::from(trains), flat_quads(graph.statistics()), 1] {
            let flat = program.matrix(1, quads);
            program.keep(flat);
        }

        let mut keep = |node: usize, is_kept: bool| {
            is_kept.then(|| program.tensor(nodes[node].shape)).map(|tensor| program.keep(tensor))
        };
        let (last, input) = (nodes.len() - 1, |node: usize| nodes[node].op_as::<Input>());
        let is_kept = |node| input(node).is_some() || node == last || shown.contains(&Value(node));
        let kept = Vec::from_iter((0..=last).map(|node| keep(node, is_kept(node))));
        let shown = shown.iter().filter_map(|value| Some(kept[value.0]?.memory)).collect();
        let is_variable = |node| trains && input(node).is_some_and(|input| input.has_gradient);
        let variables = Vec::from_iter((0..=last).map(|node| keep(node, is_variable(node))));
        let output_gradient = keep(last, true).expect("it is kept");
        let inputs = (0..=last).filter(|&node| input(node).is_some());
        let inputs =
            inputs.filter_map(|node| Some((kept[node]?.memory, variables[node].map(|tensor| tensor.memory))));
        let inputs = inputs.collect();

        let output = forward(&mut program, &nodes, &homes, &kept, false)[last].value;
        let inference_calls = program.len();
        if trains {
            let traces = forward(&mut program, &nodes, &homes, &kept, true);
            backward(&mut program, &nodes, &traces, output_gradient, &variables, fuses);
        }
        let plan = Plan::new(&program.slots, reuses);
        Self {
            program,
            plan,
            ends: Ends { inputs, output, output_gradient: output_gradient.memory, shown },
            inference_calls,
        }
    }

    /// The buffers of the plan, or what about it is too large. `spare` bytes must be left over.
    fn allocate(&self, gpu: &Gpu, spare: u64) -> Result<Vec<Buffer<f32>>, String> {
        let (largest, limit) = (self.plan.buffer_bytes[0], gpu.binding_limit() as u64);
        if largest > limit {
            let [largest, limit] = [largest, limit].map(mebibytes);
            return Err(format!(
                ", of which one tensor takes {largest}, and this device binds at most {limit}"
            ));
        }
        if let Some(free) = gpu.free_memory().filter(|&free| free < self.plan.bytes().saturating_add(spare)) {
            return Err(format!(", and {} are free", mebibytes(free)));
        }
        let sizes = self.plan.buffer_bytes.iter().chain([&spare.min(limit)]).copied().collect::<Vec<_>>();
        let buffers = sizes.iter().map(|&bytes| gpu.buffer(bytes as usize / 4));
        buffers.collect::<Result<_>>().map_err(|_| ", which this device cannot allocate".into())
    }
}

fn mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}

impl Network {
    /// Fuses, plans and records the graph for batches of 1 to 16,384 samples. The weights start as zeros.
    ///
    /// If the device is too small, the error gives the memory needed and a batch that fits.
    pub fn new(gpu: &Gpu, graph: &Graph, batch: usize, passes: Passes) -> Result<Self> {
        Self::build(gpu, graph, batch, passes, Style::Fast)
    }

    /// For inference, with a buffer for each of these values of the graph.
    pub(crate) fn showing(
        gpu: &Gpu,
        graph: &Graph,
        batch: usize,
        values: &[Value],
    ) -> Result<(Self, Vec<Buffer<f32>>)> {
        let network = Self::build(gpu, graph, batch, Passes::Inference, Style::Showing(values))?;
        let buffers = network.ends.shown.iter().map(|memory| network.buffers[memory.0].clone()).collect();
        Ok((network, buffers))
    }

    pub(super) fn build(
        gpu: &Gpu,
        graph: &Graph,
        batch: usize,
        passes: Passes,
        style: Style,
    ) -> Result<Self> {
        ensure!(!graph.nodes.is_empty(), "the graph is empty");
        ensure!(
            (1..=MOST_SAMPLES).contains(&batch),
            "give --batch a number from 1 to {MOST_SAMPLES}, not {batch}"
        );
        let has_one_value = |node: &Node| {
            node.op_as::<BatchNorm>().is_some() && batch * node.shape.height * node.shape.width == 1
        };
        ensure!(
            passes == Passes::Inference || !graph.nodes.iter().any(has_one_value),
            "batch norm cannot learn from one value for each channel; give a --batch of 2 or more"
        );
        // An optimiser keeps up to two numbers for each parameter.
        let spare =
            if passes == Passes::Training { 2 * 16 * flat_quads(graph.parameters()) as u64 } else { 0 };
        let draft = Draft::new(gpu, graph, batch, passes, style);
        let pool = draft.allocate(gpu, spare).map_err(|problem| {
            let smaller = (0..batch.next_power_of_two().ilog2()).rev().map(|power| 1 << power);
            let fits =
                |&batch: &usize| Draft::new(gpu, graph, batch, passes, style).allocate(gpu, spare).is_ok();
            let fix = match smaller.into_iter().find(fits) {
                Some(batch) => format!("--batch {batch} fits"),
                None => "no batch fits, so give a smaller --size or model".into(),
            };
            let needed = mebibytes(draft.plan.bytes().saturating_add(spare));
            Error::Invalid(format!(
                "at --batch {batch} the model needs {needed} on the device{problem}; {fix}"
            ))
        })?;

        let Draft { program, plan, ends, inference_calls } = draft;
        let sized = |(slot, &home): (&Slot, &usize)| pool[home].first(slot.bytes as usize / 4);
        let buffers = program.slots.iter().zip(&plan.homes).map(sized).collect::<Result<Vec<_>>>()?;
        let record = |calls| program.record(calls, gpu, &buffers);
        let (inference, training) = (record(0..inference_calls)?, record(inference_calls..program.len())?);
        let network = Self { batch, bytes: plan.bytes(), buffers, ends, inference, training };
        network.reset().map(|()| network)
    }

    fn reset(&self) -> Result<()> {
        let output = self.ends.output;
        let mut mean = vec![0.0; self.output_gradient().len()];
        mean.iter_mut().step_by(4 * output.quads()).for_each(|first| *first = 1.0 / output.rows() as f32);
        self.gpu().write(self.output_gradient(), &mean)?;
        self.gpu().submit_recorded(|recording| {
            let variables = self.ends.inputs.iter().filter_map(|&(_, gradient)| gradient);
            let zeroed = [PARAMETERS, GRADIENTS, STATISTICS, CLOCK].into_iter().chain(variables);
            zeroed.for_each(|memory| recording.clear(&self.buffers[memory.0].cast()));
            Ok(())
        })
    }

    /// The device.
    pub fn gpu(&self) -> &Gpu {
        self.inference.gpu()
    }

    /// The samples in a batch.
    pub fn batch(&self) -> usize {
        self.batch
    }

    /// The size of all its buffers.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The forward pass with running statistics and without dropout.
    pub fn inference(&self) -> &Recording {
        &self.inference
    }

    /// The forward and the backward pass. It is empty for [`Passes::Inference`].
    pub fn training(&self) -> &Recording {
        &self.training
    }

    /// The number of the graph's inputs.
    pub fn inputs(&self) -> usize {
        self.ends.inputs.len()
    }

    /// The buffer of an input. They count from 0 in the order in which they were added; any other index panics.
    pub fn input(&self, index: usize) -> &Buffer<f32> {
        &self.buffers[self.ends.inputs[index].0.0]
    }

    /// The gradient of an input that is a [`Graph::variable`].
    pub fn input_gradient(&self, index: usize) -> Option<&Buffer<f32>> {
        Some(&self.buffers[self.ends.inputs.get(index)?.1?.0])
    }

    /// The graph's last value.
    pub fn output(&self) -> &Buffer<f32> {
        &self.buffers[self.ends.output.memory.0]
    }

    /// Where the backward pass starts. At first it is the gradient of the mean of the output's first channel.
    pub fn output_gradient(&self) -> &Buffer<f32> {
        &self.buffers[self.ends.output_gradient.0]
    }

    /// All parameters, flat; see [`Parameter::read`](super::Parameter::read).
    pub fn parameters(&self) -> &Buffer<f32> {
        &self.buffers[PARAMETERS.0]
    }

    /// Their gradients, in the same places.
    pub fn gradients(&self) -> &Buffer<f32> {
        &self.buffers[GRADIENTS.0]
    }

    pub(crate) fn clock(&self) -> Buffer<Clock> {
        self.buffers[CLOCK.0].cast()
    }

    /// Sets what dropout draws from: the step, which a training step advances, and the seed.
    pub fn set_clock(&self, step: u32, seed: u64) -> Result<()> {
        self.gpu()
            .write(&self.clock(), &[Clock { step, seed_low: seed as u32, seed_high: (seed >> 32) as u32 }])
    }

    /// Copies weights to the device.
    pub fn load(&self, weights: &Weights) -> Result<()> {
        self.gpu().write(self.parameters(), &weights.parameters)?;
        self.gpu().write(&self.buffers[STATISTICS.0], &weights.statistics)
    }

    /// Waits for the work submitted so far, and copies the weights to the host.
    pub fn weights(&self, graph: &Graph) -> Result<Weights> {
        let download =
            |memory: Memory, list| self.gpu().download(&self.buffers[memory.0].first(4 * flat_quads(list))?);
        Ok(Weights {
            parameters: download(PARAMETERS, graph.parameters())?,
            statistics: download(STATISTICS, graph.statistics())?,
        })
    }
}
