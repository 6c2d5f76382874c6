//! The parameters and the multiply-accumulates of a DenseNet-BC.

use serde::{Deserialize, Serialize};

use super::STAGES;
use crate::nn::Stage;

/// What a network is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    /// Of the square images.
    pub side: usize,
    /// Those of an image.
    pub channels: usize,
    /// Those of the head.
    pub classes: usize,
}

/// What a network or a part of one takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost {
    /// Trainable values.
    pub parameters: u64,
    /// The multiply-accumulates of the convolutions and the head, for one image.
    pub macs: u64,
}

impl Task {
    /// The side of the maps that a stage works on. Stages count from 0.
    pub fn side_at(self, stage: usize) -> usize {
        self.side >> stage
    }

    /// Their pixels.
    pub fn pixels(self, stage: usize) -> u64 {
        (self.side_at(stage) as u64).pow(2)
    }

    /// A stage with its transition to the `next_width`. The first also has the stem, and the last has the head instead.
    pub fn stage_cost(self, place: usize, stage: Stage, next_width: usize) -> Cost {
        let [width, layers, growth, kernel, next_width, channels, classes] =
            [stage.width, stage.layers, stage.growth, stage.kernel, next_width, self.channels, self.classes]
                .map(|count| count as u64);
        let (inputs, output) =
            (layers * width + layers * layers.saturating_sub(1) / 2 * growth, width + layers * growth);
        let stem = if place == 0 { 9 * channels * width } else { 0 };
        let (transition, head, biases) =
            if place + 1 < STAGES { (output * next_width, 0, 0) } else { (0, output * classes, classes) };
        let weights = stem + 4 * growth * (inputs + layers * growth * kernel * kernel) + transition;
        let norms = 2 * (inputs + 4 * growth * layers + output);
        Cost { parameters: weights + norms + head + biases, macs: weights * self.pixels(place) + head }
    }

    /// That of each stage.
    pub fn costs(self, stages: &[Stage; STAGES]) -> [Cost; STAGES] {
        std::array::from_fn(|place| {
            self.stage_cost(place, stages[place], stages.get(place + 1).map_or(0, |next| next.width))
        })
    }

    /// That of the whole network.
    pub fn cost(self, stages: &[Stage; STAGES]) -> Cost {
        let add = |sum: Cost, own: Cost| Cost {
            parameters: sum.parameters + own.parameters,
            macs: sum.macs + own.macs,
        };
        self.costs(stages).into_iter().fold(Cost::default(), add)
    }
}
