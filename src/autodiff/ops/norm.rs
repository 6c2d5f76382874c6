//! Batch norm, with PyTorch's constants.

use super::sums::{Sums, partial_sums};
use super::with_sink;
use crate::Result;
use crate::autodiff::backward::Backward;
use crate::autodiff::graph::{Forward, Graph, Node, Op, Value};
use crate::autodiff::parameter::{Layout, Parameter, Start};
use crate::autodiff::program::{GRADIENTS, PARAMETERS, Program, STATISTICS};
use crate::autodiff::tensor::{Sink, SinkParams, Tensor, View};
use crate::gpu::{Kernel, Switch, params, wgsl};

const MOMENTUM: f32 = 0.1;
const EPSILON: f32 = 1e-5;
/// The rows that `lib/norm.wgsl` names.
const TERMS: usize = 4;

params! {
    pub(crate) struct TermParams {
        sums: View,
        source: View,
        weight: u32,
        bias: u32,
        mean: u32,
        variance: u32,
        rows: f32,
        momentum: f32,
        epsilon: f32,
        is_training: u32,
    }
}

params! {
    pub(crate) struct NormParams { sink: SinkParams, source: View, gradient: View, terms: View, run: u32 }
}

pub(crate) const NORM_TERMS: Kernel<TermParams> = Kernel::new(
    "norm_terms",
    wgsl!("lib/tensor", "lib/crew_sum", "lib/norm", "lib/norm_sums", "ops/norm_terms"),
    &[],
);
pub(crate) const NORM_TERMS_BACKWARD: Kernel<TermParams> = Kernel::new(
    "norm_terms_backward",
    wgsl!("lib/tensor", "lib/crew_sum", "lib/norm", "lib/norm_sums", "ops/norm_terms_backward"),
    &[],
);
pub(crate) const NORM: Kernel<NormParams> =
    Kernel::new("norm", with_sink!("lib/norm", "ops/norm"), &[Switch::flag("BACKWARD")]);

#[derive(Debug)]
pub(in crate::autodiff) struct BatchNorm {
    pub weight: View,
    pub bias: View,
    pub mean: View,
    pub variance: View,
}

impl BatchNorm {
    /// Without `sums`, the terms come from the running statistics.
    fn params(&self, sums: Option<Tensor>, source: Tensor, rows: usize) -> TermParams {
        TermParams {
            sums: sums.map(|sums| sums.view).unwrap_or_default(),
            source: source.view,
            weight: self.weight.offset,
            bias: self.bias.offset,
            mean: self.mean.offset,
            variance: self.variance.offset,
            rows: rows as f32,
            momentum: MOMENTUM,
            epsilon: EPSILON,
            is_training: sums.is_some().into(),
        }
    }
}

fn apply(program: &mut Program, x: Tensor, gradient: Option<Tensor>, terms: Tensor, sink: Sink) {
    let (run, threads) = program.share_rows(x);
    let params = NormParams {
        sink: sink.params(),
        source: x.view,
        gradient: gradient.unwrap_or(x).view,
        terms: terms.view,
        run,
    };
    let call = program.dispatch(&NORM, params).choose([gradient.is_some().into()]).sink(&sink);
    call.read(x.memory).read_any(gradient).read(terms.memory).threads(threads);
}

impl Op for BatchNorm {
    fn forward(&self, Forward { program, inputs, sink, is_training }: Forward) -> Option<Tensor> {
        let x = inputs[0];
        let sums = is_training.then(|| partial_sums(program, x, Sums::Moments));
        let terms = program.matrix(TERMS, x.quads());
        let call =
            program.dispatch(&NORM_TERMS, self.params(sums, x, x.rows())).read_any(sums).read(x.memory);
        call.write(terms.memory).read(PARAMETERS).write(STATISTICS).crews(x.quads());
        apply(program, x, None, terms, sink);
        Some(terms)
    }

    fn backward(&self, mut pass: Backward) {
        let (x, forward_terms) = (pass.input(0), pass.saved.expect("forward saves its terms"));
        let sums = partial_sums(pass.program, pass.gradient, Sums::Products(x, forward_terms));
        let terms = pass.program.matrix(TERMS, x.quads());
        let call =
            pass.program.dispatch(&NORM_TERMS_BACKWARD, self.params(Some(sums), forward_terms, x.rows()));
        call.read(sums.memory)
            .read(forward_terms.memory)
            .write(terms.memory)
            .write(GRADIENTS)
            .crews(x.quads());
        if let Some(sink) = pass.sink(0) {
            apply(pass.program, x, Some(pass.gradient), terms, sink);
        }
    }

    fn cancels_bias(&self) -> bool {
        true
    }
}

impl Graph {
    /// Batch norm, with the parameters `NAME.weight` and `NAME.bias`, and the statistics `NAME.running_mean`
    /// and `NAME.running_var`.
    pub fn batch_norm(&mut self, name: &str, x: Value) -> Result<Value> {
        let shape = self.shape(x)?;
        let vector = |part: &str, start| {
            let layout = Layout::vector(shape.channels);
            Parameter::new(format!("{name}.{part}"), vec![shape.channels], layout, Start::Constant(start))
        };
        let op = BatchNorm {
            weight: self.add_parameter(vector("weight", 1.0))?,
            bias: self.add_parameter(vector("bias", 0.0))?,
            mean: self.add_statistic(vector("running_mean", 0.0))?,
            variance: self.add_statistic(vector("running_var", 1.0))?,
        };
        self.push(Node::new(op, &[x], shape))
    }
}
