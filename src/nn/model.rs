//! A network with all that it needs to read data and to name its answers.

use super::{Architecture, Input};
use crate::autodiff::{Graph, Value};
use crate::error::ensure;
use crate::{Result, Shape};

/// An architecture, its input and its classes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Model {
    /// The layers.
    pub architecture: Architecture,
    /// What it takes.
    pub input: Input,
    /// The label of each output.
    pub classes: Vec<String>,
}

impl Model {
    /// The graph from the samples, its input 0, and their targets, its input 1, to [`Graph::cross_entropy`].
    pub fn graph(&self) -> Result<Graph> {
        self.graph_ending(Graph::cross_entropy)
    }

    /// Likewise, to any `loss` of the logits and the targets.
    pub(crate) fn graph_ending(
        &self,
        loss: impl FnOnce(&mut Graph, Value, Value) -> Result<Value>,
    ) -> Result<Graph> {
        self.input.check()?;
        let channels = self.classes.len();
        ensure!(
            channels > 1,
            "a network needs at least two classes to tell apart, but this data has {channels}"
        );
        let (mut graph, logits) = self.architecture.graph(self.input.graph_shape(), channels)?;
        let targets = graph.input(Shape { height: 1, width: 1, channels })?;
        loss(&mut graph, logits, targets)?;
        Ok(graph)
    }

    /// The graph from the samples alone to the features that the head reads, with the logits behind them.
    pub(crate) fn features_graph(&self) -> Result<Graph> {
        let (mut graph, [features, logits]) =
            self.architecture.graph_with_features(self.input.graph_shape(), self.classes.len())?;
        graph.concat(features, logits).map(|_| graph)
    }
}
