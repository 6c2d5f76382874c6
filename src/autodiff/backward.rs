//! Reverse-mode differentiation.
//!
//! A gradient is never changed in place. Each contribution writes a new tensor, and adds the old one on
//! the way, so one tensor can be the gradient of several values and no kernel reads what it writes.

use super::Value;
use super::forward::Trace;
use super::fuse::count_readers;
use super::graph::{Input, Node};
use super::ops::{Identity, copy, sum_rows};
use super::program::{GRADIENTS, Program};
use super::tensor::{Sink, Tensor, View};

/// The contributions to a value's gradient so far.
#[derive(Clone, Copy)]
struct Gradient {
    tensor: Tensor,
    /// Whether it is already zero where the value's ReLU was.
    is_gated: bool,
}

struct Tape<'a> {
    nodes: &'a [Node],
    traces: &'a [Trace],
    /// Whether a value depends on a parameter or a variable.
    is_wanted: Vec<bool>,
    gradients: Vec<Option<Gradient>>,
    fuses: bool,
}

impl Tape<'_> {
    fn sink(&mut self, program: &mut Program, Value(value): Value) -> Option<Sink> {
        if !self.is_wanted[value] {
            return None;
        }
        let output = program.tensor(self.nodes[value].shape);
        let gate = (self.fuses && self.nodes[value].rectifies).then_some(self.traces[value].value);
        let earlier = self.gradients[value].replace(Gradient { tensor: output, is_gated: gate.is_some() });
        Some(Sink { addend: earlier.map(|earlier| earlier.tensor), gate, ..output.into() })
    }

    fn pass_on(&mut self, program: &mut Program, value: Value, tensor: Tensor) {
        if self.fuses && self.gradients[value.0].is_none() {
            self.gradients[value.0] = Some(Gradient { tensor, is_gated: false });
        } else if let Some(sink) = self.sink(program, value) {
            copy(program, tensor, sink);
        }
    }
}

/// What an op has at hand for its backward pass.
pub struct Backward<'a, 'b> {
    pub program: &'a mut Program,
    /// Of the op's own result.
    pub gradient: Tensor,
    pub saved: Option<Tensor>,
    inputs: &'a [Value],
    tape: &'a mut Tape<'b>,
}

impl Backward<'_, '_> {
    pub fn input(&self, input: usize) -> Tensor {
        self.tape.traces[self.inputs[input].0].value
    }

    /// Where the op must now write an input's gradient, unless nothing needs it.
    pub fn sink(&mut self, input: usize) -> Option<Sink> {
        self.tape.sink(self.program, self.inputs[input])
    }

    /// Gives an input a gradient that is there already.
    pub fn pass_on(&mut self, input: usize, gradient: Tensor) {
        self.tape.pass_on(self.program, self.inputs[input], gradient);
    }
}

/// Where the gradient of a parameter goes.
pub fn gradient_of(parameter: View) -> Sink {
    Tensor { memory: GRADIENTS, view: parameter }.into()
}

/// Writes out the backward pass from the output's gradient. `variables` has, by node, where theirs go.
pub fn backward(
    program: &mut Program,
    nodes: &[Node],
    traces: &[Trace],
    output_gradient: Tensor,
    variables: &[Option<Tensor>],
    fuses: bool,
) {
    let mut is_wanted: Vec<bool> = Vec::new();
    for node in nodes {
        let is_data = node.op_as::<Input>().is_some_and(|input| !input.has_gradient);
        let only_passes_on = node.op_as::<Identity>().is_some() && node.bias.is_none();
        is_wanted.push(if only_passes_on { node.reads().any(|value| is_wanted[value.0]) } else { !is_data });
    }
    let mut tape = Tape { nodes, traces, is_wanted, gradients: vec![None; nodes.len()], fuses };
    tape.gradients[nodes.len() - 1] = Some(Gradient { tensor: output_gradient, is_gated: false });
    let (idle_biases, mut visited) = (idle_biases(nodes), Vec::new());

    for (index, node) in nodes.iter().enumerate().rev() {
        let Some(Gradient { tensor: mut gradient, is_gated }) = tape.gradients[index] else { continue };
        if node.rectifies && !is_gated {
            let gated = program.tensor(node.shape);
            copy(program, gradient, Sink { gate: Some(traces[index].value), ..gated.into() });
            gradient = gated;
        }
        if let Some(residual) = node.residual {
            tape.pass_on(program, residual, gradient);
        }
        if let Some(bias) = node.bias.filter(|_| !(fuses && idle_biases[index])) {
            sum_rows(program, gradient, gradient_of(bias));
        }
        if let Some(variable) = variables[index] {
            copy(program, gradient, variable.into());
        }
        let saved = traces[index].saved;
        node.op.backward(Backward { program, gradient, saved, inputs: &node.inputs, tape: &mut tape });
        visited.push((node, gradient, saved));
    }
    visited
        .into_iter()
        .for_each(|(node, gradient, saved)| node.op.add_to_gradients(program, gradient, saved));
}

/// The nodes whose bias goes straight into a batch norm. Its gradient is zero, and stays unwritten.
fn idle_biases(nodes: &[Node]) -> Vec<bool> {
    let (readers, mut is_idle) = (count_readers(nodes), vec![false; nodes.len()]);
    for node in nodes.iter().filter(|node| node.op.cancels_bias()) {
        let Value(input) = node.inputs[0];
        is_idle[input] = readers[input] == 1 && !nodes[input].rectifies;
    }
    is_idle
}
