//! DenseNet, plain and with bottlenecks and compression.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::autodiff::{Conv, Graph, Pooling, Value};

/// A stage of a DenseNet-BC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stage {
    /// The channels that it starts with.
    pub width: usize,
    /// Its layers, each a 1 × 1 convolution to four times the growth and then one of its kernel.
    pub layers: usize,
    /// The channels that each layer adds.
    pub growth: usize,
    /// The side of its kernels.
    pub kernel: usize,
}

/// `NAME.norm`, ReLU, then `NAME.conv`.
fn activated(graph: &mut Graph, name: &str, x: Value, conv: Conv) -> Result<Value> {
    let x = graph.batch_norm(&format!("{name}.norm"), x).and_then(|x| graph.relu(x))?;
    graph.conv(&format!("{name}.conv"), x, conv)
}

fn dense_stages(graph: &mut Graph, mut x: Value, stages: &[Stage], has_bottlenecks: bool) -> Result<Value> {
    for (block, &Stage { width, layers, growth, kernel }) in stages.iter().enumerate() {
        x = if block == 0 {
            graph.conv("stem", x, Conv::new(width, 3))?
        } else {
            let x = activated(graph, &format!("transitions.{}", block - 1), x, Conv::new(width, 1))?;
            graph.pool(x, Pooling::Average, 2, 2)?
        };
        let convs = [Conv::new(4 * growth, 1), Conv::new(growth, kernel)];
        for layer in 0..layers {
            let mut y = x;
            for (part, &conv) in convs[usize::from(!has_bottlenecks)..].iter().enumerate() {
                y = activated(graph, &format!("blocks.{block}.{layer}.{part}"), y, conv)?;
            }
            x = graph.concat(x, y)?;
        }
    }
    let x = graph.batch_norm("norm", x).and_then(|x| graph.relu(x))?;
    graph.global_pool(x)
}

pub(super) fn plain(
    graph: &mut Graph,
    x: Value,
    blocks: usize,
    layers: usize,
    growth: usize,
) -> Result<Value> {
    // Transitions keep the width.
    let stage = |block| Stage { width: (2 + block * layers) * growth, layers, growth, kernel: 3 };
    dense_stages(graph, x, &Vec::from_iter((0..blocks).map(stage)), false)
}

pub(super) fn bottlenecked(graph: &mut Graph, x: Value, stages: &[Stage]) -> Result<Value> {
    dense_stages(graph, x, stages, true)
}
