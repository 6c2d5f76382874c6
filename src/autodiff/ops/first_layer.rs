//! A 3 × 3 convolution of grey or colour images with max pooling, which fusion gives kernels of its own.

use super::conv::Convolution;
use super::sums::{MOST_PARTS, merge};
use super::{Pool, Pooling, with_sink};
use crate::Shape;
use crate::autodiff::backward::{Backward, gradient_of};
use crate::autodiff::graph::{Forward, Op};
use crate::autodiff::tensor::{Sink, SinkParams, Tensor, View};
use crate::gpu::{Kernel, Switch, params};

params! {
    pub(crate) struct PatchParams {
        sink: SinkParams,
        source: View,
        factors: View,
        source_width: u32,
        source_height: u32,
        padding: u32,
        width: u32,
        height: u32,
        lines: u32,
        run: u32,
    }
}

const CHANNELS: Switch = Switch { name: "CHANNELS", values: &["1u", "3u"] };
pub(crate) const FIRST_LAYER: Kernel<PatchParams> = Kernel::new(
    "first_layer",
    with_sink!("lib/bytes", "lib/winners", "lib/patch", "ops/first_layer"),
    &[CHANNELS],
)
.with_crew(64);
pub(crate) const FIRST_LAYER_WEIGHTS: Kernel<PatchParams> = Kernel::new(
    "first_layer_weights",
    with_sink!("lib/bytes", "lib/winners", "lib/patch", "ops/first_layer_weights"),
    &[CHANNELS],
)
.with_crew(64);

/// The pixels of the result that one thread may do, well within Mesa's limit on loops.
const MOST_PIXELS: usize = 1 << 14;

#[derive(Debug)]
pub(super) struct FirstLayer {
    conv: Convolution,
    pooled: Shape,
}

impl FirstLayer {
    pub fn of(conv: &Convolution) -> Option<Self> {
        let pooled = conv.pool.filter(|pool| pool.kind == Pooling::Max)?.output();
        let fits = (conv.conv.kernel, conv.conv.stride, conv.conv.groups) == (3, 1, 1)
            && [1, 3].contains(&conv.input.channels)
            && pooled.width <= MOST_PIXELS;
        (fits && conv.reads_data).then(|| Self { conv: conv.clone(), pooled })
    }

    fn params(&self, x: Tensor, factors: View, sink: &Sink, [lines, run]: [usize; 2]) -> PatchParams {
        PatchParams {
            sink: sink.params(),
            source: x.view,
            factors,
            source_width: self.conv.input.width as u32,
            source_height: self.conv.input.height as u32,
            padding: self.conv.conv.padding as u32,
            width: self.pooled.width as u32,
            height: self.pooled.height as u32,
            lines: lines as u32,
            run: run as u32,
        }
    }

    fn choice(&self) -> [usize; 1] {
        [usize::from(self.conv.input.channels == 3)]
    }

    /// The lines of the batch, and how many a thread takes: at least `fewest`, if they are short enough.
    fn lines(&self, batch: usize, is_software: bool, fewest: usize) -> [usize; 2] {
        let for_cpu = if is_software { 128 / self.pooled.width } else { 1 };
        [batch * self.pooled.height, for_cpu.max(fewest).clamp(1, MOST_PIXELS / self.pooled.width)]
    }
}

impl Op for FirstLayer {
    fn forward(&self, Forward { program, inputs, sink, .. }: Forward) -> Option<Tensor> {
        let winners = Pool::winners(self.conv.pool.as_ref(), program, sink.output);
        let [lines, run] = self.lines(program.batch, program.is_software(), 1);
        let params = self.params(inputs[0], self.conv.weights, &sink, [lines, run]);
        let call = program.dispatch(&FIRST_LAYER, params).choose(self.choice()).sink(&sink);
        call.read(inputs[0].memory).write(winners.memory).threads(lines.div_ceil(run) * sink.output.quads());
        Some(winners)
    }

    fn backward(&self, pass: Backward) {
        let (x, winners) = (pass.input(0), pass.saved.expect("forward saves its winners"));
        let Backward { program, gradient, .. } = pass;
        let fewest = (program.batch * self.pooled.height).div_ceil(MOST_PARTS);
        let [lines, run] = self.lines(program.batch, program.is_software(), fewest);
        let pieces = lines.div_ceil(run);
        let parts = program.matrix(pieces * self.conv.layout.rows(), gradient.quads());
        let params = self.params(x, gradient.view, &parts.into(), [lines, run]);
        let call = program.dispatch(&FIRST_LAYER_WEIGHTS, params).choose(self.choice()).sink(&parts.into());
        call.read(x.memory).read(gradient.memory).read(winners.memory).threads(pieces * gradient.quads());
        merge(program, parts, gradient_of(self.conv.weights));
    }
}
