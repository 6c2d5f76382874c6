//! Which network to build, apart from the data that it is for.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::densenet::{self, Stage};
use super::residual;
use super::stack::{self, Layer};
use crate::autodiff::{Graph, Value};
use crate::error::ensure;
use crate::{Error, Result, Shape};

/// Keeps all arithmetic on channels far from overflow.
const WIDEST: usize = 1 << 20;
pub(crate) const DEEPEST: usize = 1202;
pub(super) const HEAD: &str = "head";

/// A network without its input and its classes. Each ends in a dense layer, `head`, with a unit for each class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "family", rename_all = "kebab-case", deny_unknown_fields)]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Architecture {
    /// Stoyanov's network: a convolution of `width` channels, max pooling, and two dense layers of 128.
    Compact { width: usize },
    /// ResNet v1 of `depth` 6N + 2, whose three stages have `width`, twice and four times as many channels.
    Resnet { depth: usize, width: usize },
    /// A plain DenseNet: `blocks` of N layers that each add `growth` channels, where `depth` is 3N + 4.
    Densenet { depth: usize, growth: usize, blocks: usize },
    /// ResNeXt of `depth` 9N + 2, whose first bottlenecks have `width` channels in 8 groups.
    Resnext { depth: usize, width: usize },
    /// These `layers`, one after the other.
    Stack { layers: Vec<Layer> },
    /// DenseNet-BC with these `stages`.
    DensenetBc { stages: Vec<Stage> },
}

impl Default for Architecture {
    fn default() -> Self {
        Self::Compact { width: 28 }
    }
}

impl Architecture {
    /// `compact`, `resnet-D`, `densenet-D` or `resnext-D`, if the name is one of these. The depth is not checked yet.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let (family, depth) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
        Some(match (family.trim_end_matches(['-', '_']), depth.parse()) {
            ("compact", _) if depth.is_empty() => Self::default(),
            ("resnet", Ok(depth)) => Self::Resnet { depth, width: 16 },
            ("densenet", Ok(depth)) => Self::Densenet { depth, growth: 12, blocks: 3 },
            ("resnext", Ok(depth)) => Self::Resnext { depth, width: 128 },
            _ => return None,
        })
    }

    /// The same family and depth with another width, which for a DenseNet is its growth.
    pub fn with_width(mut self, wanted: usize) -> Result<Self> {
        match &mut self {
            Self::Compact { width }
            | Self::Resnet { width, .. }
            | Self::Densenet { growth: width, .. }
            | Self::Resnext { width, .. } => *width = wanted,
            _ => {
                return Err(Error::Invalid(
                    "this model file states each width itself; leave out --width".into(),
                ));
            }
        }
        Ok(self)
    }

    /// Refuses what no data could make possible.
    pub fn check(&self) -> Result<()> {
        let widths = match *self {
            Self::Compact { width } => vec![width],
            Self::Resnet { depth, width } => check_depth("resnet", depth, 6, 2).map(|()| vec![width])?,
            Self::Densenet { depth, growth, blocks } => {
                ensure!((1..=8).contains(&blocks), "a DenseNet has 1 to 8 blocks, not {blocks}");
                check_depth("densenet", depth, 3, 4).map(|()| vec![growth])?
            }
            Self::Resnext { depth, width } => {
                ensure!(
                    width % 8 == 0,
                    "a ResNeXt has 8 groups, so its width must be a multiple of 8, not {width}"
                );
                check_depth("resnext", depth, 9, 2).map(|()| vec![width])?
            }
            Self::Stack { ref layers } => layers.iter().filter_map(Layer::width).collect(),
            Self::DensenetBc { ref stages } => {
                ensure!(!stages.is_empty(), "a DenseNet-BC needs at least one stage");
                ensure!(
                    stages.iter().all(|stage| stage.kernel % 2 == 1),
                    "a stage's kernel must be 1, 3, 5 or 7"
                );
                stages.iter().flat_map(|stage| [stage.width, stage.growth]).collect()
            }
        };
        let wrong = widths.into_iter().find(|width| !(1..=WIDEST).contains(width));
        wrong.map_or(Ok(()), |width| {
            Err(Error::Invalid(format!("a layer's width must be 1 to {WIDEST}, not {width}")))
        })
    }

    /// The graph from an input of this shape to the logits, which are its last value.
    pub fn graph(&self, shape: Shape, classes: usize) -> Result<(Graph, Value)> {
        self.graph_with_features(shape, classes).map(|(graph, [_, logits])| (graph, logits))
    }

    /// With what the head reads, and then the logits.
    pub(super) fn graph_with_features(&self, shape: Shape, classes: usize) -> Result<(Graph, [Value; 2])> {
        self.check()?;
        let is_vector = (shape.height, shape.width) == (1, 1);
        ensure!(
            !is_vector || matches!(self, Self::Compact { .. } | Self::Stack { .. }),
            "{self} needs images, but these samples are vectors of {} values; give --model compact, or their --shape",
            shape.channels
        );
        let mut graph = Graph::default();
        let x = graph.input(shape)?;
        let features = match *self {
            Self::Compact { width } => stack::stack(&mut graph, x, &stack::compact(shape, width)),
            Self::Resnet { depth, width } => residual::resnet(&mut graph, x, depth / 6, width),
            Self::Densenet { depth, growth, blocks } => {
                densenet::plain(&mut graph, x, blocks, (depth - 4) / 3, growth)
            }
            Self::Resnext { depth, width } => residual::resnext(&mut graph, x, depth / 9, width),
            Self::Stack { ref layers } => stack::stack(&mut graph, x, layers),
            Self::DensenetBc { ref stages } => densenet::bottlenecked(&mut graph, x, stages),
        };
        let has_bias = !matches!(self, Self::Resnext { .. });
        let ends =
            features.and_then(|features| Ok([features, graph.dense(HEAD, features, classes, has_bias)?]));
        let ends = ends.map_err(|error| {
            Error::Invalid(format!("this {self} cannot be built for samples of {shape:#}: {error}"))
        })?;
        Ok((graph, ends))
    }
}

fn check_depth(family: &str, depth: usize, per_block: usize, others: usize) -> Result<()> {
    let blocks = (depth.min(DEEPEST).saturating_sub(others) / per_block).max(1);
    let [below, above] = [blocks, blocks + 1].map(|blocks| per_block * blocks + others);
    let nearest = match depth {
        _ if depth == below => return Ok(()),
        _ if depth < below => format!("the smallest is {family}-{below}"),
        _ if above > DEEPEST => format!("the largest is {family}-{below}"),
        _ => format!("the nearest are {family}-{below} and {family}-{above}"),
    };
    Err(Error::Invalid(format!(
        "there is no {family}-{depth}: the depth is {per_block}N + {others}, and {nearest}"
    )))
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compact { .. } => write!(f, "compact"),
            Self::Resnet { depth, .. } => write!(f, "resnet-{depth}"),
            Self::Densenet { depth, .. } => write!(f, "densenet-{depth}"),
            Self::Resnext { depth, .. } => write!(f, "resnext-{depth}"),
            Self::Stack { .. } => write!(f, "stack"),
            Self::DensenetBc { .. } => write!(f, "densenet-bc"),
        }
    }
}
