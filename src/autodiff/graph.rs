//! The graph, and what it asks of an op. Each file in `ops` adds the method that appends its op.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use super::backward::Backward;
use super::ops::Pool;
use super::parameter::{Parameter, flat_quads};
use super::program::Program;
use super::tensor::{Sink, Tensor, View, quads};
use crate::error::ensure;
use crate::{Result, Shape};

/// The most quads in a sample of one value or in all parameters. No device binds more.
const MOST_QUADS: usize = 1 << 27;
const MOST_NODES: usize = 1 << 13;

/// A network for one sample. Its output is the value that was added last.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub(super) nodes: Vec<Node>,
    parameters: Vec<Parameter>,
    statistics: Vec<Parameter>,
}

/// An input of a [`Graph`], or the result of one of its ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value(pub(super) usize);

/// An op, then a bias, then a residual, then ReLU. The last three cost no pass of their own.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub op: Arc<dyn Op>,
    pub inputs: Vec<Value>,
    pub shape: Shape,
    pub bias: Option<View>,
    pub residual: Option<Value>,
    pub rectifies: bool,
}

impl Node {
    pub fn new(op: impl Op, inputs: &[Value], shape: Shape) -> Self {
        Self {
            op: Arc::new(op),
            inputs: inputs.to_vec(),
            shape,
            bias: None,
            residual: None,
            rectifies: false,
        }
    }

    pub fn op_as<T: Op>(&self) -> Option<&T> {
        (&*self.op as &dyn Any).downcast_ref()
    }

    pub fn reads(&self) -> impl Iterator<Item = Value> {
        self.inputs.iter().copied().chain(self.residual)
    }
}

pub(super) trait Op: Any + Debug + Send + Sync {
    /// Returns what `backward` needs beyond the inputs.
    fn forward(&self, pass: Forward) -> Option<Tensor>;

    /// Gives the inputs and the op's parameters their part of the gradient.
    fn backward(&self, pass: Backward);

    /// Adds to the gradients of other ops' parameters, once those ops have written them.
    fn add_to_gradients(&self, _program: &mut Program, _gradient: Tensor, _saved: Option<Tensor>) {}

    /// The same op with this pooling of its result, if that saves a pass.
    fn pooled(&self, _pool: &Pool) -> Option<Arc<dyn Op>> {
        None
    }

    /// Whether, in training, adding a constant to a channel of the input changes nothing.
    fn cancels_bias(&self) -> bool {
        false
    }
}

/// What an op has at hand for its forward pass.
pub(super) struct Forward<'a> {
    pub program: &'a mut Program,
    pub inputs: &'a [Tensor],
    pub sink: Sink,
    pub is_training: bool,
}

/// Data that the host supplies.
#[derive(Debug)]
pub(super) struct Input {
    pub has_gradient: bool,
}

impl Op for Input {
    fn forward(&self, _: Forward) -> Option<Tensor> {
        None
    }

    fn backward(&self, _: Backward) {}
}

impl Graph {
    /// Adds an input. A feature vector is 1 × 1 with a channel for each feature.
    pub fn input(&mut self, shape: Shape) -> Result<Value> {
        self.push(Node::new(Input { has_gradient: false }, &[], shape))
    }

    /// Adds an input whose gradient is wanted too.
    pub fn variable(&mut self, shape: Shape) -> Result<Value> {
        self.push(Node::new(Input { has_gradient: true }, &[], shape))
    }

    /// The shape of one sample of a value.
    pub fn shape(&self, value: Value) -> Result<Shape> {
        ensure!(value.0 < self.nodes.len(), "that value belongs to another graph");
        Ok(self.nodes[value.0].shape)
    }

    /// What training changes by its gradient.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// Batch norm's running means and variances.
    pub fn statistics(&self) -> &[Parameter] {
        &self.statistics
    }

    /// The number of trainable values.
    pub fn parameter_count(&self) -> usize {
        self.parameters.iter().map(Parameter::count).sum()
    }

    pub(super) fn push(&mut self, node: Node) -> Result<Value> {
        let Shape { height, width, channels } = node.shape;
        ensure!(node.shape.values() > 0, "a layer of {height}×{width}×{channels} has no values");
        ensure!(
            Shape { channels: quads(channels), ..node.shape }.values() <= MOST_QUADS,
            "a layer of {:#} passes the 2 GiB that a device can bind; give a smaller --size or model",
            node.shape
        );
        ensure!(
            self.nodes.len() < MOST_NODES,
            "a network may have {MOST_NODES} ops at most; give it fewer layers"
        );
        self.nodes.push(node);
        Ok(Value(self.nodes.len() - 1))
    }

    pub(super) fn add_parameter(&mut self, parameter: Parameter) -> Result<View> {
        append(&mut self.parameters, parameter)
    }

    pub(super) fn add_statistic(&mut self, statistic: Parameter) -> Result<View> {
        append(&mut self.statistics, statistic)
    }
}

fn append(list: &mut Vec<Parameter>, mut parameter: Parameter) -> Result<View> {
    let (name, layout) = (parameter.name(), parameter.layout);
    ensure!(list.iter().all(|other| other.name() != name), "two parameters are called `{name}`");
    let quads = layout.taps.saturating_mul(layout.tap_rows).saturating_mul(quads(layout.outputs));
    ensure!(
        quads <= MOST_QUADS - flat_quads(list),
        "with `{name}` the parameters pass the 2 GiB that a device can bind; give a smaller --size or model"
    );
    parameter.offset = flat_quads(list);
    let view = parameter.view();
    list.push(parameter);
    Ok(view)
}
