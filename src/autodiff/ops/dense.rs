//! Dense layers: a 1 × 1 convolution of each sample seen as one pixel.

use super::conv::{Conv, Convolution};
use super::copy;
use crate::autodiff::backward::Backward;
use crate::autodiff::graph::{Forward, Graph, Node, Op, Value};
use crate::autodiff::parameter::Layout;
use crate::autodiff::program::Program;
use crate::autodiff::tensor::{Sink, Tensor};
use crate::error::ensure;
use crate::{Result, Shape};

#[derive(Debug)]
pub(in crate::autodiff) struct Dense(pub Convolution);

/// A row for each sample. Only a part of a concatenation has to be copied for that.
fn flat(program: &mut Program, tensor: Tensor) -> Tensor {
    if tensor.is_packed() {
        return tensor.reshaped(program.batch);
    }
    let packed = program.matrix(tensor.rows(), tensor.quads());
    copy(program, tensor, packed.into());
    packed.reshaped(program.batch)
}

impl Op for Dense {
    fn forward(&self, pass: Forward) -> Option<Tensor> {
        let x = flat(pass.program, pass.inputs[0]);
        self.0.convolve(pass.program, x, pass.sink);
        Some(x)
    }

    fn backward(&self, mut pass: Backward) {
        self.0.weight_gradient(pass.program, pass.saved.expect("forward saves its input"), pass.gradient);
        if let Some(sink) = pass.sink(0) {
            let [addend, gate] = [sink.addend, sink.gate].map(|tensor| Some(flat(pass.program, tensor?)));
            let sink = Sink { addend, gate, ..flat(pass.program, sink.output).into() };
            self.0.input_gradient(pass.program, pass.gradient, sink);
        }
    }
}

impl Graph {
    /// A dense layer over all of a sample's values, with the parameter `NAME.weight` and perhaps `NAME.bias`.
    pub fn dense(&mut self, name: &str, x: Value, units: usize, has_bias: bool) -> Result<Value> {
        ensure!(units > 0, "a dense layer needs at least one unit");
        let shape = self.shape(x)?;
        let layout = Layout::kernel(shape.channels, units, shape.height * shape.width, 1);
        let [input, output] = [layout.rows(), units].map(|channels| Shape { height: 1, width: 1, channels });
        self.weighted(name, vec![units, shape.values()], layout, has_bias, |weights| {
            // The channels that fill up each pixel's quads count as inputs, whose values and weights are zero.
            let (conv, layout) = (Conv::new(units, 1), Layout::kernel(input.channels, units, 1, 1));
            let product = Convolution { conv, weights, layout, input, output, pool: None, reads_data: false };
            Node::new(Dense(product), &[x], output)
        })
    }
}
