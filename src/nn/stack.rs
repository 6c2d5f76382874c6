//! Plain stacks of layers, the compact network among them.

use serde::{Deserialize, Serialize};

use crate::autodiff::{Conv, Graph, Pooling, Value};
use crate::{Error, Result, Shape};

/// A layer of a stack. Those with parameters are called `conv1`, `norm1`, `dense1`, `conv2` and so on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
#[allow(missing_docs, reason = "the fields are those of the graph's ops")]
pub enum Layer {
    /// By default 3 × 3 with a bias, and padded to keep the size.
    Conv {
        channels: usize,
        kernel: Option<usize>,
        stride: Option<usize>,
        padding: Option<usize>,
        groups: Option<usize>,
        bias: Option<bool>,
    },
    /// By default with a bias.
    Dense {
        units: usize,
        bias: Option<bool>,
    },
    Relu {},
    BatchNorm {},
    Dropout {
        rate: f32,
    },
    /// By default 2 × 2, with a stride of its size.
    MaxPool {
        size: Option<usize>,
        stride: Option<usize>,
    },
    /// Likewise.
    AveragePool {
        size: Option<usize>,
        stride: Option<usize>,
    },
    GlobalPool {},
}

impl Layer {
    pub(super) fn width(&self) -> Option<usize> {
        match *self {
            Self::Conv { channels: width, .. } | Self::Dense { units: width, .. } => Some(width),
            _ => None,
        }
    }

    fn add(self, graph: &mut Graph, x: Value, number: usize) -> Result<Value> {
        let mut pool = |kind, size: Option<usize>, stride: Option<usize>| {
            graph.pool(x, kind, size.unwrap_or(2), stride.or(size).unwrap_or(2))
        };
        match self {
            Self::MaxPool { size, stride } => pool(Pooling::Max, size, stride),
            Self::AveragePool { size, stride } => pool(Pooling::Average, size, stride),
            Self::GlobalPool {} => graph.global_pool(x),
            Self::Conv { channels, kernel, stride, padding, groups, bias } => {
                let usual = Conv::new(channels, kernel.unwrap_or(3));
                let (stride, padding) = (stride.unwrap_or(1), padding.unwrap_or(usual.padding));
                let conv = Conv {
                    stride,
                    padding,
                    groups: groups.unwrap_or(1),
                    bias: bias.unwrap_or(true),
                    ..usual
                };
                graph.conv(&format!("conv{number}"), x, conv)
            }
            Self::Dense { units, bias } => {
                graph.dense(&format!("dense{number}"), x, units, bias.unwrap_or(true))
            }
            Self::Relu {} => graph.relu(x),
            Self::BatchNorm {} => graph.batch_norm(&format!("norm{number}"), x),
            Self::Dropout { rate } => graph.dropout(x, rate),
        }
    }
}

pub(super) fn stack(graph: &mut Graph, mut x: Value, layers: &[Layer]) -> Result<Value> {
    for (place, layer) in layers.iter().enumerate() {
        let is_alike = |other: &&Layer| std::mem::discriminant(*other) == std::mem::discriminant(layer);
        let added = layer.add(graph, x, layers[..=place].iter().filter(is_alike).count());
        x = added.map_err(|error| Error::Invalid(format!("in layer {}, {error}", place + 1)))?;
    }
    Ok(x)
}

/// Samples too small for the convolution, such as feature vectors, go through the dense layers alone.
pub(super) fn compact(shape: Shape, channels: usize) -> Vec<Layer> {
    let conv =
        Layer::Conv { channels, kernel: None, stride: None, padding: Some(0), groups: None, bias: None };
    let (relu, dense) = (Layer::Relu {}, Layer::Dense { units: 128, bias: None });
    let pool = Layer::MaxPool { size: None, stride: None };
    let layers = [conv, relu, pool, dense, relu, dense, relu, Layer::Dropout { rate: 0.2 }];
    layers[if shape.height.min(shape.width) < 4 { 3 } else { 0 }..].to_vec()
}
