//! The convolutions of a graph, for those who measure them.

use super::graph::Node;
use super::ops::conv::Convolution;
use super::ops::dropout::Dropout;
use super::ops::norm::BatchNorm;
use super::ops::{Concat, Identity, Pool};
use super::{Conv, Graph, Parameter, Value};

pub(crate) struct ConvLayer<'a> {
    pub conv: Conv,
    pub weights: &'a Parameter,
    pub result: Value,
}

impl ConvLayer<'_> {
    /// Whether its kernel has slices that local entropy can measure.
    pub fn has_slices(&self) -> bool {
        self.conv.kernel > 1
    }
}

impl Graph {
    /// The value that was added last. The graph must not be empty.
    pub(crate) fn output(&self) -> Value {
        Value(self.nodes.len() - 1)
    }

    /// The convolutions that a value depends on, in order.
    pub(crate) fn conv_layers(&self, Value(end): Value) -> Vec<ConvLayer<'_>> {
        let mut is_needed = Vec::from_iter((0..=end).map(|node| node == end));
        for node in (0..=end).rev() {
            if is_needed[node] {
                self.nodes[node].reads().for_each(|value| is_needed[value.0] = true);
            }
        }
        let layer = |node: usize| {
            let op = self.nodes[node].op_as::<Convolution>().filter(|_| is_needed[node])?;
            let weights = self.parameters().iter().find(|own| own.view().offset == op.weights.offset)?;
            Some(ConvLayer { conv: op.conv, weights, result: Value(node) })
        };
        (0..=end).filter_map(layer).collect()
    }

    /// Whether there is a kernel entropy to measure.
    pub(crate) fn has_slices(&self) -> bool {
        !self.nodes.is_empty() && self.conv_layers(self.output()).iter().any(ConvLayer::has_slices)
    }

    /// The first ReLU that a layer's channels reach, or without one its own result, and where they start in that.
    pub(crate) fn activation(&self, layer: &ConvLayer) -> (Value, usize) {
        let keeps_channels = |node: &Node| {
            let is_plain = node.op_as::<Identity>().is_some() || node.op_as::<BatchNorm>().is_some();
            is_plain
                || node.op_as::<Dropout>().is_some()
                || node.op_as::<Pool>().is_some()
                || node.op_as::<Concat>().is_some()
        };
        let (mut value, mut first_channel) = (layer.result, 0);
        for (place, node) in self.nodes.iter().enumerate().skip(value.0) {
            if keeps_channels(node) && node.reads().any(|read| read == value) {
                if node.op_as::<Concat>().is_some() && node.inputs[0] != value {
                    first_channel += self.nodes[node.inputs[0].0].shape.channels;
                }
                value = Value(place);
                if node.rectifies {
                    return (value, first_channel);
                }
            }
        }
        (Value(layer.result.0 + usize::from(layer.conv.bias)), 0)
    }
}
