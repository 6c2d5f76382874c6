//! Dropout.

use super::{copy, with_sink};
use crate::Result;
use crate::autodiff::backward::Backward;
use crate::autodiff::graph::{Forward, Graph, Node, Op, Value};
use crate::autodiff::program::{CLOCK, Program};
use crate::autodiff::tensor::{Sink, SinkParams, Tensor, View};
use crate::error::ensure;
use crate::gpu::{Kernel, params};

params! {
    pub(crate) struct DropoutParams {
        sink: SinkParams,
        source: View,
        run: u32,
        stream: u32,
        threshold: u32,
        gain: f32,
    }
}

pub(crate) const DROPOUT: Kernel<DropoutParams> =
    Kernel::new("dropout", with_sink!("lib/wide", "lib/philox", "lib/clock", "ops/dropout"), &[]);

/// The values that 16 random bits can have.
const DRAWS: f32 = 65536.0;

#[derive(Debug)]
pub(in crate::autodiff) struct Dropout {
    threshold: u32,
    /// Tells its random bits from those of the graph's other ops.
    stream: u32,
}

impl Dropout {
    fn apply(&self, program: &mut Program, source: Tensor, sink: Sink) {
        let (&Self { threshold, stream }, (run, threads)) = (self, program.share_rows(source));
        let gain = DRAWS / (DRAWS - threshold as f32);
        let params = DropoutParams { sink: sink.params(), source: source.view, run, stream, threshold, gain };
        program.dispatch(&DROPOUT, params).sink(&sink).read(source.memory).read(CLOCK).threads(threads);
    }
}

impl Op for Dropout {
    fn forward(&self, pass: Forward) -> Option<Tensor> {
        if pass.is_training {
            self.apply(pass.program, pass.inputs[0], pass.sink);
        } else {
            copy(pass.program, pass.inputs[0], pass.sink);
        }
        None
    }

    fn backward(&self, mut pass: Backward) {
        if let Some(sink) = pass.sink(0) {
            self.apply(pass.program, pass.gradient, sink);
        }
    }
}

impl Graph {
    /// In training, zeroes each value with this probability, and scales the others to keep the mean.
    pub fn dropout(&mut self, x: Value, rate: f32) -> Result<Value> {
        ensure!((0.0..1.0).contains(&rate), "a dropout rate must be at least 0 and below 1, not {rate}");
        let op = Dropout { threshold: (rate * DRAWS) as u32, stream: self.nodes.len() as u32 };
        self.push(Node::new(op, &[x], self.shape(x)?))
    }
}
