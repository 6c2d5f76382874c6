//! Takes examples through a network, and brings its output back a round of batches at a time.

use super::Examples;
use super::feed::{Cursor, Feed};
use super::pace::Pace;
use crate::autodiff::{Graph, Network, Passes};
use crate::gpu::{Buffer, Gpu, Kernel, Profile, Recording, params, wgsl};
use crate::nn::Model;
use crate::{Monitor, Result};

const ROUND_BATCHES: usize = 64;
const ROUND_BYTES: usize = 16 << 20;

params! {
    pub(crate) struct CollectParams { quads: u32, sample_quads: u32, run: u32 }
}

params! {
    pub(crate) struct AdvanceParams { batch: u32 }
}

pub(crate) const COLLECT: Kernel<CollectParams> =
    Kernel::new("collect", wgsl!("lib/tensor", "lib/cursor", "train/collect"), &[]);
pub(crate) const ADVANCE: Kernel<AdvanceParams> =
    Kernel::new("advance", wgsl!("lib/cursor", "train/advance"), &[]);

/// No result of inference depends on the batch, so any that fits will do.
pub(super) fn inference_network(gpu: &Gpu, graph: &Graph, samples: usize) -> Result<Network> {
    let network = |batch: usize| Network::new(gpu, graph, batch.min(samples), Passes::Inference);
    network(512).or_else(|_| network(128)).or_else(|_| network(16)).or_else(|_| network(1))
}

/// Inference over fixed examples, as often as the weights change.
pub(super) struct Scanner<'a> {
    pub feed: Feed<'a>,
    /// The values of one sample's output, filled up to a multiple of four.
    pub row: usize,
    batch: usize,
    step: Recording,
    start: Buffer<Cursor>,
    collected: Buffer<f32>,
    pace: Pace<f32>,
}

impl<'a> Scanner<'a> {
    pub fn new(network: &Network, model: &Model, examples: &Examples<'a>) -> Result<Self> {
        let (gpu, batch, output) = (network.gpu(), network.batch(), network.output());
        let feed = Feed::new(network, model, examples, None)?;
        let fitting = ROUND_BYTES.min(gpu.binding_limit()) / output.bytes() as usize;
        let batches = fitting.clamp(1, ROUND_BATCHES).min(feed.len().div_ceil(batch));
        let (collected, start) = (gpu.buffer(batches * output.len())?, gpu.buffer(1)?);

        let mut step = feed.next_batch.clone();
        step.extend(network.inference());
        let (quads, run) =
            (output.len() / 4, if let Profile::Software { .. } = gpu.profile() { 64 } else { 2 });
        let params = CollectParams { quads: quads as u32, sample_quads: (quads / batch) as u32, run };
        step.dispatch(&COLLECT, params)
            .read(output)
            .read(&feed.cursor)
            .read(&start)
            .write(&collected)
            .threads(quads.div_ceil(run as usize))?;
        step.dispatch(&ADVANCE, AdvanceParams { batch: batch as u32 }).write(&feed.cursor).threads(1)?;
        Ok(Self { feed, row: output.len() / batch, batch, step, start, collected, pace: Pace::new() })
    }

    /// `take` gets the rows of all the examples in order, while the device works on the next ones.
    pub fn run(
        &mut self,
        stage: &'static str,
        monitor: &dyn Monitor,
        mut take: impl FnMut(&[f32]),
    ) -> Result<()> {
        // An interrupted pass may have left rounds under way.
        while self.pace.finish()?.is_some() {}
        let (len, batch_values) = (self.feed.len(), self.batch * self.row);
        let (mut started, mut done) = (0, 0);
        while done < len {
            monitor.checkpoint(stage, done, len)?;
            if started * self.batch < len && !self.pace.is_full() {
                let (cursor, at_hand) = self.feed.seek(started)?;
                let batches = at_hand.min(self.pace.repeats()).min(self.collected.len() / batch_values);
                self.step.gpu().write(&self.start, &[cursor])?;
                self.pace.start(&self.step, batches, &self.collected.first(batches * batch_values)?)?;
                started += batches;
            } else {
                let (values, batches) = self.pace.finish()?.unwrap_or_default();
                let rows = (batches * self.batch).min(len - done);
                take(&values[..rows * self.row]);
                done += rows;
            }
        }
        Ok(())
    }
}
