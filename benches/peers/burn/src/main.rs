//! Times a training step of `compact` or `resnet-20` on Burn's wgpu back end, and prints a line of JSON.
//!
//! Usage: `burn-peer MODEL BATCH STEPS`

use std::time::Instant;

use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::loss::CrossEntropyLossConfig;
use burn::nn::{BatchNorm, BatchNormConfig, DropoutConfig, Linear, LinearConfig, PaddingConfig2d};
use burn::optim::momentum::MomentumConfig;
use burn::optim::{AdamConfig, GradientsParams, ModuleOptimizer, SgdConfig};
use burn::prelude::*;
use burn::tensor::Distribution;
use burn::tensor::activation::relu;
use burn::tensor::module::max_pool2d;
use burn::tensor::ops::MaxPoolOptions;

const CLASSES: usize = 10;

trait Classifier: Module {
    fn logits(&self, images: Tensor<4>) -> Tensor<2>;
}

fn conv(channels: [usize; 2], kernel: usize, stride: usize, padding: usize, device: &Device) -> Conv2d {
    Conv2dConfig::new(channels, [kernel; 2])
        .with_stride([stride; 2])
        .with_padding(PaddingConfig2d::Explicit(padding, padding, padding, padding))
        .init(device)
}

#[derive(Module, Debug)]
struct Compact {
    conv: Conv2d,
    hidden: Vec<Linear>,
    head: Linear,
}

impl Compact {
    fn new(device: &Device) -> Self {
        let dense = |inputs, outputs| LinearConfig::new(inputs, outputs).init(device);
        let hidden = vec![dense(28 * 13 * 13, 128), dense(128, 128)];
        Self { conv: conv([1, 28], 3, 1, 0, device), hidden, head: dense(128, CLASSES) }
    }
}

impl Classifier for Compact {
    fn logits(&self, images: Tensor<4>) -> Tensor<2> {
        let pooled =
            max_pool2d(relu(self.conv.forward(images)), MaxPoolOptions::new([2; 2]).with_stride([2; 2]));
        let hidden = self.hidden.iter().fold(pooled.flatten::<2>(1, 3), |x, dense| relu(dense.forward(x)));
        self.head.forward(DropoutConfig::new(0.2).init().forward(hidden))
    }
}

#[derive(Module, Debug)]
struct Normed {
    conv: Conv2d,
    norm: BatchNorm,
}

impl Normed {
    fn new(channels: [usize; 2], stride: usize, device: &Device) -> Self {
        Self {
            conv: conv(channels, 3, stride, 1, device),
            norm: BatchNormConfig::new(channels[1]).init(device),
        }
    }

    fn forward(&self, x: Tensor<4>) -> Tensor<4> {
        self.norm.forward(self.conv.forward(x))
    }
}

#[derive(Module, Debug)]
struct Block {
    first: Normed,
    second: Normed,
    projection: Option<Conv2d>,
}

#[derive(Module, Debug)]
struct ResNet {
    stem: Normed,
    blocks: Vec<Block>,
    head: Linear,
}

impl ResNet {
    fn new(device: &Device) -> Self {
        let widths = [16, 16, 16, 16, 32, 32, 32, 64, 64, 64];
        let block = |&[before, after]: &[usize; 2]| Block {
            first: Normed::new([before, after], after / before, device),
            second: Normed::new([after, after], 1, device),
            projection: (after > before).then(|| conv([before, after], 1, 2, 0, device)),
        };
        Self {
            stem: Normed::new([3, 16], 1, device),
            blocks: widths.array_windows().map(block).collect(),
            head: LinearConfig::new(64, CLASSES).init(device),
        }
    }
}

impl Classifier for ResNet {
    fn logits(&self, images: Tensor<4>) -> Tensor<2> {
        let features = self.blocks.iter().fold(relu(self.stem.forward(images)), |x, block| {
            let skip = block.projection.as_ref().map_or(x.clone(), |conv| conv.forward(x.clone()));
            relu(block.second.forward(relu(block.first.forward(x))) + skip)
        });
        self.head.forward(features.flatten::<3>(2, 3).mean_dim(2).flatten(1, 2))
    }
}

/// The seconds of a step after warm-up, and the first and the last loss on one fixed batch.
fn time(
    mut model: impl Classifier,
    mut optimizer: ModuleOptimizer,
    rate: f64,
    images: Tensor<4>,
    steps: usize,
) -> (f64, [f32; 2]) {
    let device = images.device();
    let labels = Tensor::<1, Int>::arange(0..images.dims()[0] as i64, &device) % CLASSES as i64;
    let criterion = CrossEntropyLossConfig::new().init(&device);
    let mut train = |steps| {
        let mut last = None;
        for _ in 0..steps {
            let loss = criterion.forward(model.logits(images.clone()), labels.clone());
            let gradients = GradientsParams::from_grads(loss.backward(), &model);
            model = optimizer.step(rate, model.clone(), gradients);
            last = Some(loss);
        }
        device.sync().unwrap();
        last.unwrap().into_scalar::<f32>()
    };
    let first = train(1);
    // The second step compiles the optimiser's kernels for a state that is no longer empty.
    train(1);
    let started = Instant::now();
    let last = train(steps);
    (started.elapsed().as_secs_f64() / steps as f64, [first, last])
}

fn main() {
    let [_, model, batch, steps] = &Vec::from_iter(std::env::args())[..] else {
        panic!("usage: burn-peer MODEL BATCH STEPS");
    };
    let (batch, steps) = (batch.parse().unwrap(), steps.parse().unwrap());
    let device = Device::wgpu(Default::default()).autodiff();
    let images =
        |channels, side| Tensor::random([batch, channels, side, side], Distribution::Default, &device);
    let (seconds, losses) = match model.as_str() {
        "compact" => time(Compact::new(&device), AdamConfig::new().init(), 1e-3, images(1, 28), steps),
        "resnet-20" => {
            let momentum = MomentumConfig::new().with_momentum(0.9).with_dampening(0.0).with_nesterov(true);
            let sgd = SgdConfig::new().with_momentum(Some(momentum)).init();
            time(ResNet::new(&device), sgd, 0.01, images(3, 32), steps)
        }
        _ => panic!("the models are compact and resnet-20"),
    };
    println!(r#"{{"model": "{model}", "seconds": {seconds}, "losses": {losses:?}}}"#);
}
