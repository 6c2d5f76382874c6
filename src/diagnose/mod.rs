//! How information flows through a trained network, and whether the network fits its data.
//!
//! ```no_run
//! # #[cfg(feature = "formats")] {
//! use gpu_entsel::data::Source;
//! use gpu_entsel::diagnose::{Accuracies, diagnose};
//! use gpu_entsel::gpu::Gpu;
//! use gpu_entsel::train::{Examples, Trained};
//!
//! let run = Trained::read("run".as_ref())?;
//! let accuracies = Trained::history("run".as_ref())?.and_then(|(recipe, record)| Accuracies::of(&recipe, &record));
//! let dataset = Source { path: Some("photos".into()), ..Source::default() }.locate(&())?.open(&())?;
//!
//! let examples = Examples::all(&dataset).drawn(256, 0);
//! let diagnosis = diagnose(&Gpu::open(None)?, &run.model, &run.weights, &examples, accuracies, &())?;
//! println!("{}: {:?}", diagnosis.verdict, diagnosis.advice);
//! # }
//! # Ok::<(), gpu_entsel::Error>(())
//! ```

mod activations;
mod verdict;

#[cfg(test)]
mod tests;

use serde::Serialize;

use crate::autodiff::{KernelEntropy, Network, Weights};
use crate::data::Thumbnail;
use crate::design::Ebcle;
use crate::error::ensure;
use crate::gpu::Gpu;
use crate::nn::Model;
use crate::train::Examples;
use crate::train::feed::Feed;
use crate::{Monitor, Result, Shape};
use activations::Activations;
pub use verdict::{Accuracies, Depth, Verdict};

/// The feature maps and the kernels of a layer that are kept as pictures.
const PICTURES: usize = 16;

/// The result of [`diagnose`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The samples that were measured.
    pub samples: usize,
    /// What those hold.
    pub input: Information,
    /// Each convolution, in order.
    pub layers: Vec<Layer>,
    /// The mean over the slices of all kernels, unless all are 1×1.
    pub kernel_entropy_bits: Option<f64>,
    /// The thesis's sign of overflow: the first layer's entropy and SNR both lie below the input's.
    pub overflow_indicator: bool,
    /// Beside EBCLE's.
    #[serde(flatten)]
    pub depth: Depth,
    /// As they were given.
    #[serde(flatten)]
    pub accuracies: Option<Accuracies>,
    /// Whether the network is too small or too large.
    pub verdict: Verdict,
    /// Why, in a sentence.
    pub reason: String,
    /// What to change.
    pub advice: Vec<String>,
}

/// The information in the input or in a layer's activations, as the mean over the samples.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Information {
    /// Of one sample.
    pub shape: Shape,
    /// At radius 1. Each feature map is first scaled from its lowest and highest value to 256 levels.
    pub local_entropy_bits: f64,
    /// Of all of a sample's values. None, if every sample is constant.
    pub snr: Option<f64>,
}

/// One convolution.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Layer {
    /// As in the weights' file.
    pub name: String,
    /// The side of its kernel.
    pub kernel: usize,
    /// Its channels after the first ReLU that they reach, or without one its own result.
    #[serde(flatten)]
    pub activations: Information,
    /// None for a 1×1 kernel.
    pub kernel_entropy_bits: Option<f64>,
    /// The channels that have one value everywhere in all samples.
    pub saturated_channels: usize,
    /// Their share.
    pub saturated_share: f64,
    /// The first feature maps of the first sample, each on its own scale.
    #[serde(skip)]
    pub maps: Vec<Thumbnail>,
    /// The kernels of those maps, in colour if they read three channels and else for the first. Zero is mid-grey.
    #[serde(skip)]
    pub kernels: Vec<Thumbnail>,
}

/// Measures each convolution of a model on some examples. A verdict other than `neither` needs the run's `accuracies`.
pub fn diagnose(
    gpu: &Gpu,
    model: &Model,
    weights: &Weights,
    examples: &Examples,
    accuracies: Option<Accuracies>,
    monitor: &dyn Monitor,
) -> Result<Diagnosis> {
    let (graph, samples) = (model.graph()?, examples.samples().len());
    let convs = graph.conv_layers(graph.output());
    ensure!(
        !convs.is_empty() && !model.input.is_vector(),
        "diagnose measures convolutions of images, and on samples of {} this {} has none",
        model.input.shape,
        model.architecture
    );
    let (values, first_channels): (Vec<_>, Vec<_>) = convs.iter().map(|conv| graph.activation(conv)).unzip();
    let showing = |batch: usize| Network::showing(gpu, &graph, batch.min(samples), &values);
    let (network, buffers) = showing(activations::batch_for(&graph, &values)?).or_else(|_| showing(1))?;
    network.load(weights)?;

    let mut feed = Feed::new(&network, model, examples, None)?;
    let images = examples.statistics(gpu, model.input.center, monitor)?;
    let mut activations = Vec::new();
    for ((conv, &value), first) in convs.iter().zip(&values).zip(first_channels) {
        activations.push(Activations::new(graph.shape(value)?, first..first + conv.conv.channels));
    }
    for (batch, done) in (0..samples).step_by(network.batch()).enumerate() {
        monitor.checkpoint("diagnosing", done, samples)?;
        feed.seek(batch)?;
        gpu.submit(&feed.next_batch)?;
        gpu.submit(network.inference())?;
        let count = network.batch().min(samples - done);
        activations.iter_mut().zip(&buffers).try_for_each(|(layer, buffer)| layer.add(gpu, buffer, count))?;
    }

    let kernel_bits =
        KernelEntropy::new(&network, &graph)?.as_ref().map(KernelEntropy::measure).transpose()?;
    let mut of_layers = kernel_bits.iter().flat_map(|bits| bits.layers.iter().copied());
    let layers = Vec::from_iter(convs.iter().zip(activations).map(|(conv, activations)| Layer {
        name: conv.weights.name().trim_end_matches(".weight").into(),
        kernel: conv.conv.kernel,
        activations: activations.information(),
        kernel_entropy_bits: conv.has_slices().then(|| of_layers.next()).flatten(),
        saturated_channels: activations.saturated(),
        saturated_share: activations.saturated() as f64 / conv.conv.channels as f64,
        maps: activations.maps,
        kernels: kernel_pictures(&conv.weights.read(&weights.parameters), conv.weights.dims()),
    }));

    let local_entropy_bits = images.local_entropy_bits.unwrap_or_default();
    let (input, first) = (
        Information { shape: model.input.shape, local_entropy_bits, snr: images.snr },
        layers[0].activations,
    );
    let overflow_indicator =
        first.local_entropy_bits < input.local_entropy_bits && first.snr.is_some() && first.snr < input.snr;
    let depth = Depth::of(&model.architecture, Ebcle::for_entropy(images.shannon_entropy_nats));
    let (verdict, reason, advice) =
        verdict::judge(&model.architecture, &layers, overflow_indicator, depth, accuracies);
    let kernel_entropy_bits = kernel_bits.map(|bits| bits.mean);
    Ok(Diagnosis {
        samples,
        input,
        layers,
        kernel_entropy_bits,
        overflow_indicator,
        depth,
        accuracies,
        verdict,
        reason,
        advice,
    })
}

/// From weights in PyTorch's layout.
fn kernel_pictures(weights: &[f32], dims: &[usize]) -> Vec<Thumbnail> {
    let (channels, side) = (if dims[1] == 3 { 3 } else { 1 }, dims[2]);
    let filters = weights
        .chunks(weights.len() / dims[0])
        .take(PICTURES)
        .map(|filter| &filter[..channels * side * side]);
    let reach =
        filters.clone().flatten().fold(f64::MIN_POSITIVE, |reach, value| reach.max(value.abs().into()));
    let picture = |filter: &[f32]| {
        let values =
            Vec::from_iter((0..filter.len()).map(|i| filter[i % channels * side * side + i / channels]));
        Thumbnail::of_image(&values, Shape { height: side, width: side, channels }, [-reach, reach], side)
    };
    filters.map(picture).collect()
}
