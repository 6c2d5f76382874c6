//! Writes out the forward pass, with the parts of a concatenation side by side in one buffer.

use super::Value;
use super::graph::{Forward, Input, Node};
use super::ops::Concat;
use super::program::Program;
use super::tensor::{Sink, Tensor};

/// Where a value lies: within which other, and from which quad on.
#[derive(Clone, Copy, PartialEq)]
pub struct Home {
    pub whole: usize,
    pub quad: usize,
}

/// Each value in a tensor of its own.
pub fn apart(nodes: &[Node]) -> Vec<Home> {
    (0..nodes.len()).map(|whole| Home { whole, quad: 0 }).collect()
}

/// Each concatenation around its two parts, where that can be, so that it copies nothing.
pub fn nested(nodes: &[Node]) -> Vec<Home> {
    let mut homes = apart(nodes);
    for (whole, node) in nodes.iter().enumerate() {
        let (Some(_), &[Value(front), Value(back)]) = (node.op_as::<Concat>(), &node.inputs[..]) else {
            continue;
        };
        let is_free = |part: usize| homes[part].whole == part && nodes[part].op_as::<Input>().is_none();
        // No dispatch may read the buffer that it writes.
        let reads_from = |reader: usize, other: usize| {
            let mut members = nodes.iter().zip(&homes).filter(|(_, home)| home.whole == reader);
            members.any(|(member, _)| member.reads().any(|value| homes[value.0].whole == other))
        };
        let (channels, is_output) = (nodes[front].shape.channels, whole == nodes.len() - 1);
        if channels % 4 != 0 || is_output || front == back || !is_free(front) || !is_free(back) {
            continue;
        }
        if !reads_from(front, back) && !reads_from(back, front) {
            for home in homes.iter_mut().filter(|home| [front, back].contains(&home.whole)) {
                *home = Home { whole, quad: home.quad + if home.whole == back { channels / 4 } else { 0 } };
            }
        }
    }
    homes
}

/// What a node's forward pass left behind.
#[derive(Clone, Copy)]
pub struct Trace {
    pub value: Tensor,
    pub saved: Option<Tensor>,
}

/// `kept` has the tensors of the inputs and of the output, by node.
pub fn forward(
    program: &mut Program,
    nodes: &[Node],
    homes: &[Home],
    kept: &[Option<Tensor>],
    is_training: bool,
) -> Vec<Trace> {
    let mut wholes = kept.to_vec();
    let mut traces: Vec<Trace> = Vec::new();
    for (node, &Home { whole, quad }) in nodes.iter().zip(homes) {
        let value =
            wholes[whole].get_or_insert_with(|| program.tensor(nodes[whole].shape)).slice(quad, node.shape);
        let inputs = Vec::from_iter(node.inputs.iter().map(|input| traces[input.0].value));
        let addend = node.residual.map(|residual| traces[residual.0].value);
        let sink = Sink { bias: node.bias, addend, rectifies: node.rectifies, ..value.into() };
        let saved = node.op.forward(Forward { program, inputs: &inputs, sink, is_training });
        traces.push(Trace { value, saved });
    }
    traces
}
