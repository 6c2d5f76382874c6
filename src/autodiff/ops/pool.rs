//! Max, average and global pooling.

use super::with_sink;
use crate::autodiff::backward::Backward;
use crate::autodiff::graph::{Forward, Graph, Node, Op, Value};
use crate::autodiff::program::Program;
use crate::autodiff::tensor::{Sink, SinkParams, Tensor, View};
use crate::error::ensure;
use crate::gpu::{Kernel, params};
use crate::{Result, Shape};

/// The most pixels that one thread reads, well within Mesa's limit on loops.
const MOST_READS: usize = 1 << 15;

params! {
    pub(crate) struct PoolParams {
        sink: SinkParams,
        source: View,
        run: u32,
        pooling: u32,
        window_width: u32,
        window_height: u32,
        stride: u32,
        width: u32,
        height: u32,
        pooled_width: u32,
        pooled_height: u32,
    }
}

pub(crate) const POOL: Kernel<PoolParams> =
    Kernel::new("pool", with_sink!("lib/bytes", "lib/winners", "lib/pool", "ops/pool"), &[]);
pub(crate) const POOL_BACKWARD: Kernel<PoolParams> = Kernel::new(
    "pool_backward",
    with_sink!("lib/bytes", "lib/winners", "lib/pool", "ops/pool_backward"),
    &[],
);

/// What pooling takes of each window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pooling {
    /// The largest value.
    Max = 1,
    /// The mean.
    Average = 2,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::autodiff) struct Pool {
    pub kind: Pooling,
    /// Its height and its width.
    pub window: [usize; 2],
    pub stride: usize,
    pub input: Shape,
}

impl Pool {
    pub fn output(&self) -> Shape {
        let [height, width] = [(self.input.height, 0), (self.input.width, 1)]
            .map(|(size, axis)| (size - self.window[axis]) / self.stride + 1);
        Shape { height, width, ..self.input }
    }

    /// Room for a word for each quad of the result, if there are winners to remember.
    pub(super) fn winners(pool: Option<&Self>, program: &mut Program, output: Tensor) -> Tensor {
        let has_winners = pool.is_some_and(|pool| pool.kind == Pooling::Max);
        program.matrix(1, usize::from(has_winners) * (output.rows() * output.quads()).div_ceil(4))
    }

    /// Shares the gradient of each window among its pixels.
    pub(super) fn spread(&self, program: &mut Program, gradient: Tensor, winners: Tensor, sink: Sink) {
        let (run, threads) = program.share_rows(sink.output);
        let call = program.dispatch(&POOL_BACKWARD, self.params(gradient, &sink, run));
        call.sink(&sink).read(gradient.memory).read(winners.memory).threads(threads);
    }

    fn params(&self, source: Tensor, sink: &Sink, run: u32) -> PoolParams {
        PoolParams {
            sink: sink.params(),
            source: source.view,
            run,
            pooling: self.kind as u32,
            window_width: self.window[1] as u32,
            window_height: self.window[0] as u32,
            stride: self.stride as u32,
            width: self.input.width as u32,
            height: self.input.height as u32,
            pooled_width: self.output().width as u32,
            pooled_height: self.output().height as u32,
        }
    }
}

impl Op for Pool {
    fn forward(&self, Forward { program, inputs, sink, .. }: Forward) -> Option<Tensor> {
        let (output, winners) = (sink.output, Self::winners(Some(self), program, sink.output));
        let run = (program.share_rows(output).0 as usize / (self.window[0] * self.window[1])).max(1);
        let call = program.dispatch(&POOL, self.params(inputs[0], &sink, run as u32)).sink(&sink);
        call.read(inputs[0].memory)
            .write(winners.memory)
            .threads(output.rows().div_ceil(run) * output.quads());
        Some(winners)
    }

    fn backward(&self, mut pass: Backward) {
        if let Some(sink) = pass.sink(0) {
            self.spread(pass.program, pass.gradient, pass.saved.expect("forward saves its winners"), sink);
        }
    }
}

impl Graph {
    /// Pools square windows with a side of 1 to 16. Pixels that fill no whole window are left out.
    pub fn pool(&mut self, x: Value, kind: Pooling, side: usize, stride: usize) -> Result<Value> {
        let input = self.shape(x)?;
        ensure!(
            [side, stride].iter().all(|size| (1..=16).contains(size)),
            "a pooling window's side and stride must be 1 to 16, not {side} and {stride}"
        );
        ensure!(
            side <= input.height.min(input.width),
            "{input:#} values are too few to pool by {side}×{side}; give a larger --size, or pool less often"
        );
        self.push_pool(x, Pool { kind, window: [side; 2], stride, input })
    }

    /// The mean of each channel over all pixels.
    pub fn global_pool(&mut self, x: Value) -> Result<Value> {
        let input @ Shape { height, width, .. } = self.shape(x)?;
        ensure!(
            height.max(width) <= MOST_READS,
            "global pooling takes sides of up to {MOST_READS}, not {input:#}"
        );
        // A large image is averaged along its lines first, by many more threads.
        let is_large = height * width > 1024 && height.min(width) > 1;
        let window = [if is_large { 1 } else { height }, width];
        let pooled = self.push_pool(x, Pool { kind: Pooling::Average, window, stride: 1, input })?;
        if is_large { self.global_pool(pooled) } else { Ok(pooled) }
    }

    fn push_pool(&mut self, x: Value, pool: Pool) -> Result<Value> {
        self.push(Node::new(pool, &[x], pool.output()))
    }
}
