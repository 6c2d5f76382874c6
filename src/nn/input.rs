//! How stored samples become a network's input.

use serde::{Deserialize, Serialize};

use crate::data::Dataset;
use crate::error::ensure;
use crate::{Element, Error, Levels, Result, Shape};

/// The most values that are read to standardise the input.
const MOST_VALUES: usize = 1 << 24;

/// What a model takes: x = (value / `divisor` − `mean`) / `deviation`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Input {
    /// The shape of a sample.
    pub shape: Shape,
    /// The names of a vector's features, if they had any.
    pub features: Vec<String>,
    /// Whether images of another size are scaled to it.
    pub resizes: bool,
    /// Whether each image is first centred on its non-zero pixels.
    pub center: bool,
    /// What the training data's values were like.
    pub levels: Levels,
    /// What they were divided by.
    pub divisor: f64,
    /// For each feature of a vector, or each channel of an image that is neither pixels nor in 0..1. Else empty.
    pub mean: Vec<f32>,
    /// Likewise.
    pub deviation: Vec<f32>,
}

impl Input {
    /// The input for training on these `samples`, which ascend.
    pub fn fit(dataset: &Dataset, samples: &[u32], center: bool) -> Result<Self> {
        #[cfg(feature = "formats")]
        let resizes = dataset.origin().is_resized();
        #[cfg(not(feature = "formats"))]
        let resizes = false;
        let features = features_of(dataset).to_vec();
        let (shape, levels, divisor) = (dataset.shape(), dataset.levels(), dataset.scale().divisor);
        let mut input = Self {
            shape,
            features,
            resizes,
            center,
            levels,
            divisor,
            mean: Vec::new(),
            deviation: Vec::new(),
        };
        if input.is_vector() || matches!(levels, Levels::Bins { .. }) {
            input.standardize(dataset, samples)?;
        }
        Ok(input)
    }

    /// Whether the samples are feature vectors.
    pub fn is_vector(&self) -> bool {
        self.shape == Shape::vector(self.shape.values())
    }

    /// The shape in the graph, where each feature of a vector is a channel.
    pub fn graph_shape(&self) -> Shape {
        if self.is_vector() {
            Shape { height: 1, width: 1, channels: self.shape.values() }
        } else {
            self.shape
        }
    }

    fn standardize(&mut self, dataset: &Dataset, samples: &[u32]) -> Result<()> {
        let (len, channels) = (self.shape.values(), self.graph_shape().channels);
        let step = samples.len().div_ceil((MOST_VALUES / len).max(16));
        let samples = Vec::from_iter(samples.iter().copied().step_by(step.max(1)));
        let mut values = vec![0f32; samples.len() * len];
        dataset.gather(&samples, Element::F32, bytemuck::cast_slice_mut(&mut values), 4 * len)?;

        // About the first value of each channel: Σ d, Σ d² and the largest |d|.
        let mut sums = vec![[0f64; 3]; channels];
        for pixel in values.chunks_exact(channels) {
            for (([sum, squares, reach], &value), &first) in sums.iter_mut().zip(pixel).zip(&values) {
                let difference = f64::from(value) - f64::from(first);
                (*sum, *squares, *reach) =
                    (*sum + difference, *squares + difference * difference, reach.max(difference.abs()));
            }
        }
        let count = (values.len() / channels) as f64;
        // A feature that is nearly always the same must not make its rare other values huge.
        let spread = |[sum, squares, reach]: [f64; 3]| {
            (squares / count - (sum / count).powi(2)).max(0.0).sqrt().max(reach / 10.0)
        };
        let widest = sums.iter().copied().map(spread).fold(0.0, f64::max);
        for (sums, &first) in sums.into_iter().zip(&values) {
            let usable = |spread: &f64| (spread / self.divisor) as f32 > 1e-30 && *spread > 1e-30;
            let deviation = [spread(sums), widest].into_iter().find(usable).unwrap_or(self.divisor);
            self.mean.push(((f64::from(first) + sums[0] / count) / self.divisor) as f32);
            self.deviation.push((deviation / self.divisor) as f32);
        }
        Ok(())
    }

    pub(super) fn check(&self) -> Result<()> {
        self.shape.check()?;
        let lengths = [self.mean.len(), self.deviation.len()];
        ensure!(
            self.divisor > 0.0
                && self.deviation.iter().all(|&deviation| deviation > 0.0)
                && [[0; 2], [self.graph_shape().channels; 2]].contains(&lengths),
            "its input needs a positive divisor, and a mean and a positive deviation for each channel or for none"
        );
        Ok(())
    }

    /// What to divide another data set's values by, for them to mean what the training data's did.
    /// Samples of another kind are refused, except that grey images pass for colour ones.
    pub fn divisor_for(&self, dataset: &Dataset) -> Result<f64> {
        self.check_shape(dataset)?;
        let is_other = |(own, given): &(&String, &String)| own.to_lowercase() != given.to_lowercase();
        if let Some((own, given)) = self.features.iter().zip(features_of(dataset)).find(is_other) {
            return Err(Error::Invalid(format!(
                "the data has the column `{given}` where the training data had `{own}`; give it the same columns in the same order"
            )));
        }
        if dataset.has_given_divisor() {
            return Ok(dataset.scale().divisor);
        }

        let ([low, high], [given_low, given_high]) = (self.levels.range(), dataset.levels().range());
        let lies_near =
            |spans: f64| given_low >= low - spans * (high - low) && given_high <= high + spans * (high - low);
        let divisor = match (self.levels, dataset.levels()) {
            _ if self.is_vector() => Some(self.divisor),
            // Dark images look like a smaller depth, so downwards only the step from two bytes to one counts.
            (Levels::Pixels { bits: own }, Levels::Pixels { bits: given }) => {
                ((own <= 8) == (given <= 8) && given <= own + 4).then_some(self.divisor)
            }
            (Levels::Pixels { .. }, Levels::Shares { .. }) => Some(self.divisor / high),
            (Levels::Shares { white: 1.0 }, Levels::Pixels { bits: 2.. }) => Some(given_high.max(255.0)),
            (Levels::Bins { .. }, _) => lies_near(10.0).then_some(self.divisor),
            (_, Levels::Bins { .. }) => (lies_near(0.5) && given_high > high / 16.0).then_some(self.divisor),
            _ => Some(self.divisor),
        };
        divisor.ok_or_else(|| {
            let [low, high, given_low, given_high] = [low, high, given_low, given_high].map(|end| end as f32);
            Error::Invalid(format!(
                "the model was trained on values in {low}..{high}, but these lie in {given_low}..{given_high}; \
                 give --scale {} if they mean the same, or else their own divisor",
                self.divisor
            ))
        })
    }

    fn check_shape(&self, dataset: &Dataset) -> Result<()> {
        let (own, given) = (self.shape, dataset.shape());
        let fix = match given {
            _ if own == given || own == (Shape { channels: 3, ..given }) && given.channels == 1 => {
                return Ok(());
            }
            _ if own.values() == given.values() && self.is_vector() => return Ok(()),
            _ if own.values() == given.values() => {
                format!("give --shape {}x{}x{}", own.height, own.width, own.channels)
            }
            _ if self.is_vector() || !dataset.has_images() => "give data like that of its training".into(),
            _ if own.channels == given.channels || (own.channels, given.channels) == (3, 1) => {
                format!("give --size {}x{}", own.height, own.width)
            }
            _ => format!("convert them to {}", if own.channels == 1 { "grey" } else { "its channels" }),
        };
        Err(Error::Invalid(format!("the model takes samples of {own}, but these are {given}; {fix}")))
    }
}

#[cfg(feature = "formats")]
fn features_of(dataset: &Dataset) -> &[String] {
    if dataset.has_images() { &[] } else { &dataset.origin().columns }
}

#[cfg(not(feature = "formats"))]
fn features_of(_: &Dataset) -> &[String] {
    &[]
}
