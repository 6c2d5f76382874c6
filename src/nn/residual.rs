//! ResNet v1 and ResNeXt for small images: three stages, of which the last two halve the size.

use crate::Result;
use crate::autodiff::{Conv, Graph, Value};

/// `NAME.conv`, then `NAME.norm`.
fn normed(graph: &mut Graph, name: &str, x: Value, conv: Conv) -> Result<Value> {
    let x = graph.conv(&format!("{name}.conv"), x, conv)?;
    graph.batch_norm(&format!("{name}.norm"), x)
}

/// The stem, and the blocks that `branch` gives the convolutions of from their stage's scale and their stride.
/// `project` takes the shortcut to the branch's shape.
fn residual(
    graph: &mut Graph,
    x: Value,
    stem: Conv,
    blocks: usize,
    branch: impl Fn(usize, usize) -> Vec<Conv>,
    project: impl Fn(&mut Graph, &str, Value, Conv) -> Result<Value>,
) -> Result<Value> {
    let mut x = normed(graph, "stem", x, stem).and_then(|x| graph.relu(x))?;
    for block in 0..3 * blocks {
        let stride = if block > 0 && block % blocks == 0 { 2 } else { 1 };
        let mut y = x;
        for (layer, conv) in branch(1 << (block / blocks), stride).into_iter().enumerate() {
            y = if layer > 0 { graph.relu(y)? } else { y };
            y = normed(graph, &format!("blocks.{block}.branch.{layer}"), y, conv)?;
        }
        let channels = graph.shape(y)?.channels;
        if stride > 1 || channels != graph.shape(x)?.channels {
            x = project(
                graph,
                &format!("blocks.{block}.projection"),
                x,
                Conv { stride, ..Conv::new(channels, 1) },
            )?;
        }
        x = graph.add(y, x).and_then(|sum| graph.relu(sum))?;
    }
    graph.global_pool(x)
}

pub(super) fn resnet(graph: &mut Graph, x: Value, blocks: usize, width: usize) -> Result<Value> {
    let conv = |scale, stride| Conv { stride, bias: true, ..Conv::new(scale * width, 3) };
    let project = |graph: &mut Graph, name: &str, x, conv| graph.conv(name, x, Conv { bias: true, ..conv });
    residual(graph, x, conv(1, 1), blocks, |scale, stride| vec![conv(scale, stride), conv(scale, 1)], project)
}

pub(super) fn resnext(graph: &mut Graph, x: Value, blocks: usize, width: usize) -> Result<Value> {
    let bottleneck = |scale, stride| {
        let inner = scale * width;
        vec![Conv::new(inner, 1), Conv { stride, groups: 8, ..Conv::new(inner, 3) }, Conv::new(2 * inner, 1)]
    };
    residual(graph, x, Conv::new(width / 2, 3), blocks, bottleneck, normed)
}
