//! The term that MCCE adds to a loss: exact forward, and backward the gradient of a smooth twin.

use super::{copy, sum_rows, with_sink};
use crate::Result;
use crate::autodiff::backward::Backward;
use crate::autodiff::graph::{Forward, Graph, Node, Op, Value};
use crate::autodiff::kernel_entropy::{SliceParams, Slices, on_slices};
use crate::autodiff::program::{GRADIENTS, Program};
use crate::autodiff::tensor::{SinkParams, Tensor, View};
use crate::error::ensure;
use crate::gpu::{Kernel, params};

/// The deviation of the twin's Gaussian, in levels. `benches/twin_width.py` measures the choice.
pub(in crate::autodiff) const TWIN_WIDTH: f32 = 0.75;

params! {
    pub(crate) struct McceParams { sink: SinkParams, losses: View, slices: f32, image_entropy: f32 }
}

pub(crate) const MCCE: Kernel<McceParams> = Kernel::new("mcce", with_sink!("lib/shortfall", "ops/mcce"), &[]);
pub(crate) const MCCE_BACKWARD: Kernel<SliceParams> =
    Kernel::new("mcce_backward", on_slices!("entropy/taps_1", "lib/shortfall", "ops/mcce_backward"), &[]);

#[derive(Debug)]
pub(in crate::autodiff) struct Mcce {
    slices: Slices,
    image_entropy: f32,
}

impl Op for Mcce {
    fn forward(&self, Forward { program, inputs, sink, is_training }: Forward) -> Option<Tensor> {
        let losses = inputs[0];
        if !is_training {
            copy(program, losses, sink);
            return None;
        }
        let (totals, slices) = (self.slices.measure(program), self.slices.params.slices);
        let params = McceParams {
            sink: sink.params(),
            losses: losses.view,
            slices,
            image_entropy: self.image_entropy,
        };
        let call = program.dispatch(&MCCE, params).sink(&sink);
        call.read(losses.memory).read(totals.memory).threads(losses.rows() * losses.quads());
        Some(totals)
    }

    fn backward(&self, mut pass: Backward) {
        pass.pass_on(0, pass.gradient);
    }

    fn add_to_gradients(&self, program: &mut Program, gradient: Tensor, saved: Option<Tensor>) {
        let (summed, totals) =
            (program.matrix(1, gradient.quads()), saved.expect("training saves the totals"));
        sum_rows(program, gradient, summed.into());
        let params =
            SliceParams { image_entropy: self.image_entropy, twin_width: TWIN_WIDTH, ..self.slices.params };
        let call = self.slices.dispatch(program, &MCCE_BACKWARD, params, totals);
        call.read(summed.memory).write(GRADIENTS).threads(params.tasks as usize);
    }
}

impl Graph {
    /// In training, adds max(0, (Λ − μ) / Λ) to the first channel of `loss`. Λ is the `image_entropy` in bits,
    /// and μ the [kernel entropy](crate::autodiff::KernelEntropy) of the convolutions that lead to that loss.
    ///
    /// Counted levels have no gradient, so the weights get that of a twin in which two levels are equal by a
    /// Gaussian of their difference. Each layer's range of weights counts as a constant.
    pub fn mcce(&mut self, loss: Value, image_entropy: f64) -> Result<Value> {
        let (shape, image_entropy) = (self.shape(loss)?, image_entropy as f32);
        let slices = Slices::of(&self.conv_layers(loss));
        ensure!(slices.params.layers > 0, "MCCE needs a convolution whose kernel is larger than 1×1");
        ensure!((0.0..=8.0).contains(&image_entropy), "an entropy is 0 to 8 bits, not {image_entropy}");
        self.push(Node::new(Mcce { slices, image_entropy }, &[loss], shape))
    }
}
