//! SGD and Adam: one dispatch for all parameters.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Recipe;
use crate::Result;
use crate::autodiff::Network;
use crate::gpu::{Buffer, Kernel, Profile, Recording, Switch, params, wgsl};

/// The most steps that the device knows the rates of.
pub(super) const ROUND_STEPS: u32 = 256;
const SECOND_BETA: f64 = 0.999;

params! {
    pub(crate) struct OptimizeParams {
        quads: u32,
        run: u32,
        rates: u32,
        momentum: f32,
        first_share: f32,
        second_share: f32,
        epsilon: f32,
        decay: f32,
        decoupled_decay: f32,
        is_nesterov: u32,
    }
}

params! {
    pub(crate) struct Rate { rate: f32, first_gain: f32, second_gain: f32 }
}

pub(crate) const OPTIMIZE: Kernel<OptimizeParams> =
    Kernel::new("optimize", wgsl!("lib/tensor", "lib/clock", "train/optimize"), &[Switch::flag("ADAM")]);

/// How gradients change the parameters. Each follows PyTorch's formulas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Optimizer {
    /// SGD with momentum
    Sgd,
    /// SGD with Nesterov's momentum
    Nesterov,
    /// Adam, whose weight decay joins the gradient
    Adam,
    /// Adam with its weight decay apart from the gradient
    Adamw,
}

impl Optimizer {
    /// The running averages that it keeps of each parameter's gradient.
    pub(super) fn moments(self) -> usize {
        if matches!(self, Self::Adam | Self::Adamw) { 2 } else { 1 }
    }
}

/// An optimiser's state on the device.
pub(super) struct Updater {
    /// In the layout of the parameters. SGD's second is a stand-in.
    pub moments: [Buffer<f32>; 2],
    /// Set once any weight is not finite.
    pub is_broken: Buffer<u32>,
    rates: Buffer<Rate>,
}

impl Updater {
    /// Records the update of the network's parameters by its gradients, at the step of its clock.
    pub fn record(recording: &mut Recording, network: &Network, recipe: &Recipe) -> Result<Self> {
        let (gpu, len, is_adam) =
            (network.gpu(), network.parameters().len(), recipe.optimizer.moments() == 2);
        let moments = [gpu.buffer(len)?, gpu.buffer(if is_adam { len } else { 4 })?];
        let updater =
            Self { moments, is_broken: gpu.upload(&[0])?, rates: gpu.buffer(ROUND_STEPS as usize)? };
        gpu.submit_recorded(|start| {
            updater.moments.iter().for_each(|moment| start.clear(&moment.cast()));
            Ok(())
        })?;

        let run = if let Profile::Software { .. } = gpu.profile() { 64 } else { 2 };
        let (decay, is_decoupled) = (recipe.weight_decay as f32, recipe.optimizer == Optimizer::Adamw);
        let params = OptimizeParams {
            quads: len as u32 / 4,
            run,
            rates: ROUND_STEPS,
            momentum: recipe.momentum as f32,
            first_share: (1.0 - recipe.momentum) as f32,
            second_share: (1.0 - SECOND_BETA) as f32,
            epsilon: 1e-8,
            decay: if is_decoupled { 0.0 } else { decay },
            decoupled_decay: if is_decoupled { decay } else { 0.0 },
            is_nesterov: (recipe.optimizer == Optimizer::Nesterov).into(),
        };
        recording
            .dispatch(&OPTIMIZE, params)
            .choose([is_adam.into()])
            .read(&network.clock())
            .read(&updater.rates)
            .read(network.gradients())
            .write(network.parameters())
            .write(&updater.moments[0])
            .write(&updater.moments[1])
            .write(&updater.is_broken)
            .threads((len / 4).div_ceil(run as usize))?;
        Ok(updater)
    }

    /// Gives the device the rates of the next steps, of which there are at most [`ROUND_STEPS`].
    pub fn plan(&self, network: &Network, recipe: &Recipe, steps: Range<u32>) -> Result<()> {
        let mut rates = [Rate::default(); ROUND_STEPS as usize];
        for step in steps {
            let gain = |beta: f64| (1.0 - beta.powf(f64::from(step + 1))).recip() as f32;
            let (first_gain, second_gain) = (gain(recipe.momentum), gain(SECOND_BETA));
            rates[(step % ROUND_STEPS) as usize] =
                Rate { rate: recipe.rate(step) as f32, first_gain, second_gain };
        }
        network.gpu().write(&self.rates, &rates)
    }
}
