//! Losses of logits against soft targets.

use super::with_sink;
use crate::autodiff::backward::Backward;
use crate::autodiff::graph::{Forward, Graph, Node, Op, Value};
use crate::autodiff::program::Program;
use crate::autodiff::tensor::{Sink, SinkParams, Tensor, View};
use crate::error::ensure;
use crate::gpu::{Kernel, Switch, params};
use crate::{Result, Shape};

/// One thread of a CPU reads a sample's logits up to four times, within Mesa's limit on loops.
pub(crate) const MOST_CLASSES: usize = 60_000;

params! {
    pub(crate) struct LossParams { sink: SinkParams, logits: View, targets: View, gradient: View, classes: u32 }
}

const KIND: Switch = Switch { name: "KIND", values: &["CROSS_ENTROPY", "FOCAL", "HINGE"] };
pub(crate) const LOSS: Kernel<LossParams> =
    Kernel::new("loss", with_sink!("lib/crew_sum", "ops/loss"), &[KIND, Switch::flag("BACKWARD")]).narrow();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::autodiff) enum Kind {
    CrossEntropy,
    Focal,
    Hinge,
}

#[derive(Debug)]
pub(in crate::autodiff) struct Loss {
    pub kind: Kind,
    classes: usize,
}

impl Loss {
    fn apply(
        &self,
        program: &mut Program,
        [logits, targets]: [Tensor; 2],
        gradient: Option<Tensor>,
        sink: Sink,
    ) {
        let params = LossParams {
            sink: sink.params(),
            logits: logits.view,
            targets: targets.view,
            gradient: gradient.unwrap_or(logits).view,
            classes: self.classes as u32,
        };
        let call = program
            .dispatch(&LOSS, params)
            .choose([self.kind as usize, gradient.is_some().into()])
            .sink(&sink);
        call.read(logits.memory).read(targets.memory).read_any(gradient).crews(logits.rows());
    }
}

impl Op for Loss {
    fn forward(&self, pass: Forward) -> Option<Tensor> {
        let kind = if pass.is_training { self.kind } else { Kind::CrossEntropy };
        Self { kind, ..*self }.apply(pass.program, [pass.inputs[0], pass.inputs[1]], None, pass.sink);
        None
    }

    fn backward(&self, mut pass: Backward) {
        let inputs = [pass.input(0), pass.input(1)];
        if let Some(sink) = pass.sink(0) {
            self.apply(pass.program, inputs, Some(pass.gradient), sink);
        }
    }
}

impl Graph {
    /// The cross-entropy in nats from `targets`, an [`input`](Self::input) with a weight for each class, to
    /// the softmax of `logits`.
    ///
    /// The result has four channels: that loss, the most probable class, its probability, and 1 if it has
    /// the highest target. Only the loss has a gradient.
    pub fn cross_entropy(&mut self, logits: Value, targets: Value) -> Result<Value> {
        self.loss(Kind::CrossEntropy, logits, targets)
    }

    /// Like [`cross_entropy`](Self::cross_entropy), and the same in inference. In training the loss is
    /// −Σ t (1 − p)² ln p, for the targets t and the probabilities p.
    pub fn focal_loss(&mut self, logits: Value, targets: Value) -> Result<Value> {
        self.loss(Kind::Focal, logits, targets)
    }

    /// Likewise. In training the loss is max(0, 1 + max (1 − t) z − Σ t z), for the logits z.
    pub fn hinge_loss(&mut self, logits: Value, targets: Value) -> Result<Value> {
        self.loss(Kind::Hinge, logits, targets)
    }

    fn loss(&mut self, kind: Kind, logits: Value, targets: Value) -> Result<Value> {
        let (shape, of_targets) = (self.shape(logits)?, self.shape(targets)?);
        ensure!(shape == of_targets, "logits of {shape:#} need targets of that shape, not {of_targets:#}");

        ensure!(self.is_data(targets), "targets get no gradient, so they must be an input of the graph");
        let classes = shape.channels;
        ensure!(
            classes <= MOST_CLASSES,
            "there are {classes} classes, and a network may have {MOST_CLASSES}"
        );
        self.push(Node::new(Loss { kind, classes }, &[logits, targets], Shape { channels: 4, ..shape }))
    }
}
