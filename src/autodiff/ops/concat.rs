//! Concatenation along the channels.

use super::with_sink;
use crate::autodiff::backward::Backward;
use crate::autodiff::graph::{Forward, Graph, Node, Op, Value};
use crate::autodiff::program::Program;
use crate::autodiff::tensor::{Sink, SinkParams, Tensor, View};
use crate::error::ensure;
use crate::gpu::{Kernel, params};
use crate::{Result, Shape};

params! {
    pub(crate) struct SpliceParams {
        sink: SinkParams,
        front: View,
        back: View,
        run: u32,
        first: u32,
        front_channels: u32,
        back_channels: u32,
    }
}

pub(crate) const SPLICE: Kernel<SpliceParams> = Kernel::new("splice", with_sink!("ops/splice"), &[]);

/// The front's channels from `first` on, and then the back's. Each tensor comes with how many to take.
fn splice(program: &mut Program, first: usize, [front, back]: [(Tensor, usize); 2], sink: Sink) {
    let (run, threads) = program.share_rows(sink.output);
    let params = SpliceParams {
        sink: sink.params(),
        front: front.0.view,
        back: back.0.view,
        run,
        first: first as u32,
        front_channels: front.1 as u32,
        back_channels: back.1 as u32,
    };
    program.dispatch(&SPLICE, params).sink(&sink).read(front.0.memory).read(back.0.memory).threads(threads);
}

#[derive(Debug)]
pub(in crate::autodiff) struct Concat {
    parts: [Shape; 2],
}

impl Op for Concat {
    fn forward(&self, pass: Forward) -> Option<Tensor> {
        let is_in_place = pass.inputs[0].memory == pass.sink.output.memory;
        if !is_in_place {
            splice(
                pass.program,
                0,
                [0, 1].map(|part| (pass.inputs[part], self.parts[part].channels)),
                pass.sink,
            );
        }
        None
    }

    fn backward(&self, mut pass: Backward) {
        let (gradient, boundary) = (pass.gradient, self.parts[0].channels);
        for (part, first) in [(0, 0), (1, boundary)] {
            if boundary % 4 == 0 {
                pass.pass_on(part, gradient.slice(first / 4, self.parts[part]));
            } else if let Some(sink) = pass.sink(part) {
                splice(pass.program, first, [(gradient, self.parts[part].channels), (gradient, 0)], sink);
            }
        }
    }
}

impl Graph {
    /// The channels of `front` and then those of `back`. If the first come in fours, this seldom copies.
    pub fn concat(&mut self, front: Value, back: Value) -> Result<Value> {
        let parts @ [one, other] = [self.shape(front)?, self.shape(back)?];
        ensure!(
            (one.height, one.width) == (other.height, other.width),
            "values of {one:#} and of {other:#} cannot be concatenated"
        );
        let shape = Shape { channels: one.channels + other.channels, ..one };
        self.push(Node::new(Concat { parts }, &[front, back], shape))
    }
}
