//! EBCLE, Gowdra's estimate of the depth that a data set's entropy calls for.

use serde::{Deserialize, Serialize};

use crate::nn::Architecture;

/// A family of networks whose depth EBCLE gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Family {
    /// ResNet, widened to 24
    #[default]
    Resnet,
    /// DenseNet, with a growth of 20 and four dense blocks
    Densenet,
    /// ResNeXt, at its usual width
    Resnext,
}

/// The depth of each family of networks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ebcle {
    /// The blocks in each stage, N.
    pub blocks: u32,
    /// 6N + 2 layers.
    pub resnet: Network,
    /// 3N + 4 layers.
    pub densenet: Network,
    /// 9N + 2 layers.
    pub resnext: Network,
}

/// The size of one family's network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Network {
    /// Its layers.
    pub depth: u32,
}

impl Ebcle {
    /// For images of this mean Shannon entropy: N = ⌈E · ln 2⌉, and at least 1.
    pub fn for_entropy(nats: f64) -> Self {
        let blocks = (nats * std::f64::consts::LN_2).ceil().clamp(1.0, u16::MAX.into()) as u32;
        let network = |per_block, others| Network { depth: per_block * blocks + others };
        Self { blocks, resnet: network(6, 2), densenet: network(3, 4), resnext: network(9, 2) }
    }

    /// The size of one family's network.
    pub fn network(&self, family: Family) -> Network {
        match family {
            Family::Resnet => self.resnet,
            Family::Densenet => self.densenet,
            Family::Resnext => self.resnext,
        }
    }

    /// The thesis's network of that depth, which is wider where it is shorter than usual.
    pub fn architecture(&self, family: Family) -> Architecture {
        let depth = self.network(family).depth as usize;
        match family {
            Family::Resnet => Architecture::Resnet { depth, width: 24 },
            Family::Densenet => Architecture::Densenet { depth, growth: 20, blocks: 4 },
            Family::Resnext => Architecture::Resnext { depth, width: 128 },
        }
    }
}

#[test]
fn the_thesis_depths_come_out() {
    let depths = |nats| {
        let Ebcle { blocks, resnet, densenet, resnext } = Ebcle::for_entropy(nats);
        [blocks, resnet.depth, densenet.depth, resnext.depth]
    };
    assert_eq!(depths(5.03), [4, 26, 16, 38]);
    assert_eq!([depths(0.0), depths(1.44), depths(1.45)], [[1, 8, 7, 11], [1, 8, 7, 11], [2, 14, 10, 20]]);
}
