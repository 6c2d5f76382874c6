//! Bias, addition and ReLU: each is one stage of a node that otherwise passes its input on.

use super::with_sink;
use crate::Result;
use crate::autodiff::backward::Backward;
use crate::autodiff::graph::{Forward, Graph, Node, Op, Value};
use crate::autodiff::parameter::{Layout, Parameter, Start};
use crate::autodiff::program::Program;
use crate::autodiff::tensor::{Sink, SinkParams, Tensor, View};
use crate::error::ensure;
use crate::gpu::{Kernel, params};

params! {
    pub(crate) struct CopyParams { sink: SinkParams, source: View, run: u32 }
}

pub(crate) const COPY: Kernel<CopyParams> = Kernel::new("copy", with_sink!("ops/copy"), &[]);

pub(in crate::autodiff) fn copy(program: &mut Program, source: Tensor, sink: Sink) {
    let (run, threads) = program.share_rows(source);
    let params = CopyParams { sink: sink.params(), source: source.view, run };
    program.dispatch(&COPY, params).sink(&sink).read(source.memory).threads(threads);
}

#[derive(Debug)]
pub(in crate::autodiff) struct Identity;

impl Op for Identity {
    fn forward(&self, pass: Forward) -> Option<Tensor> {
        copy(pass.program, pass.inputs[0], pass.sink);
        None
    }

    fn backward(&self, mut pass: Backward) {
        pass.pass_on(0, pass.gradient);
    }
}

impl Graph {
    /// Adds the parameter `NAME.bias`, which starts at zero, to each pixel.
    pub fn bias(&mut self, name: &str, x: Value) -> Result<Value> {
        self.bias_from(name, x, Start::Constant(0.0))
    }

    pub(super) fn bias_from(&mut self, name: &str, x: Value, start: Start) -> Result<Value> {
        let channels = self.shape(x)?.channels;
        let bias = Parameter::new(format!("{name}.bias"), vec![channels], Layout::vector(channels), start);
        let bias = Some(self.add_parameter(bias)?);
        self.push(Node { bias, ..self.identity(x)? })
    }

    /// The sum of two values of one shape.
    pub fn add(&mut self, x: Value, y: Value) -> Result<Value> {
        let (one, other) = (self.shape(x)?, self.shape(y)?);
        ensure!(one == other, "values of {one:#} and of {other:#} cannot be added");
        self.push(Node { residual: Some(y), ..self.identity(x)? })
    }

    /// max(x, 0).
    pub fn relu(&mut self, x: Value) -> Result<Value> {
        self.push(Node { rectifies: true, ..self.identity(x)? })
    }

    fn identity(&self, x: Value) -> Result<Node> {
        Ok(Node::new(Identity, &[x], self.shape(x)?))
    }
}
