//! Convolution, as three matrix products that read their windows in place.

use std::sync::Arc;

use super::first_layer::FirstLayer;
use super::product::{self, LONGEST_RUN, Product, ProductParams, TILE_QUADS};
use super::{Pool, with_sink};
use crate::autodiff::backward::{Backward, gradient_of};
use crate::autodiff::graph::{Forward, Graph, Input, Node, Op, Value};
use crate::autodiff::parameter::{Layout, Parameter, Start};
use crate::autodiff::program::Program;
use crate::autodiff::tensor::{Sink, SinkParams, Tensor, View, quads};
use crate::error::ensure;
use crate::gpu::{Kernel, Switch, params};
use crate::{Result, Shape};

params! {
    pub(crate) struct WindowParams {
        width: u32,
        height: u32,
        source_width: u32,
        source_height: u32,
        origin_x: u32,
        origin_y: u32,
        stride: u32,
        taps: u32,
    }
}

params! {
    pub(crate) struct ConvParams {
        sink: SinkParams,
        source: View,
        weights: View,
        product: ProductParams,
        window: WindowParams,
        source_quads: u32,
        pooling: u32,
        kernel: u32,
        first_tap: u32,
        output_width: u32,
        output_height: u32,
        phase_x: u32,
        phase_y: u32,
        phases: u32,
        output_rows: u32,
    }
}

params! {
    pub(crate) struct WeightParams {
        sink: SinkParams,
        source: View,
        gradient: View,
        product: ProductParams,
        window: WindowParams,
        source_quads: u32,
        group_inputs: u32,
        group_outputs: u32,
    }
}

/// Beyond these, `tap_of` in `lib/window.wgsl` could round the wrong way.
pub(crate) const MOST_CHANNELS: usize = 1 << 16;

/// Each window is the pixel itself, which spares the kernel all arithmetic on places.
const POINTWISE: Switch = Switch::flag("POINTWISE");

pub(crate) const CONV: Kernel<ConvParams> = Kernel::new(
    "conv",
    with_sink!("lib/bytes", "lib/winners", "lib/window", "ops/conv"),
    &[TILE_QUADS, POINTWISE, Switch::flag("TRANSPOSED")],
)
.with_crew(product::THREADS)
.with_core(product::core);
pub(crate) const CONV_WEIGHTS: Kernel<WeightParams> =
    Kernel::new("conv_weights", with_sink!("lib/window", "ops/conv_weights"), &[TILE_QUADS, POINTWISE])
        .with_crew(product::THREADS)
        .with_core(product::core);

/// The settings of a convolution with a square kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conv {
    /// The channels of the result.
    pub channels: usize,
    /// The side of the kernel, from 1 to 7.
    pub kernel: usize,
    /// The pixels from one window to the next, from 1 to 7.
    pub stride: usize,
    /// The zeros on each side of the input, up to 7.
    pub padding: usize,
    /// The groups into which both the input's channels and the result's are divided.
    pub groups: usize,
    /// Whether it adds a bias.
    pub bias: bool,
}

impl Conv {
    /// With stride 1, one group and no bias, and padded so that an odd kernel keeps the size.
    pub fn new(channels: usize, kernel: usize) -> Self {
        Self { channels, kernel, stride: 1, padding: kernel / 2, groups: 1, bias: false }
    }
}

#[derive(Clone, Debug)]
pub(in crate::autodiff) struct Convolution {
    pub conv: Conv,
    pub weights: View,
    pub layout: Layout,
    pub input: Shape,
    /// Before any pooling.
    pub output: Shape,
    pub pool: Option<Pool>,
    /// Whether the input is the graph's, and needs no gradient.
    pub reads_data: bool,
}

impl Convolution {
    /// The groups that are computed apart, and the quads that each has in the input and in the result.
    fn groups(&self) -> (usize, [usize; 2]) {
        let groups = self.conv.groups / self.layout.merged;
        (groups, [self.input, self.output].map(|shape| quads(shape.channels / groups)))
    }

    fn is_pointwise(&self) -> bool {
        (self.conv.kernel, self.conv.stride, self.conv.padding) == (1, 1, 0) && self.pool.is_none()
    }

    /// The forward pass's windows, for this many pixels of the result.
    fn window(&self, pixels: Shape) -> WindowParams {
        let origin = (self.conv.padding as u32).wrapping_neg();
        WindowParams {
            width: pixels.width as u32,
            height: pixels.height as u32,
            source_width: self.input.width as u32,
            source_height: self.input.height as u32,
            origin_x: origin,
            origin_y: origin,
            stride: self.conv.stride as u32,
            taps: self.conv.kernel as u32,
        }
    }

    /// Returns the winners of its pooling.
    pub(super) fn convolve(&self, program: &mut Program, x: Tensor, sink: Sink) -> Tensor {
        let (groups, [input_quads, output_quads]) = self.groups();
        let output_rows = sink.output.rows();
        let (rows, depth) = (output_rows * if self.pool.is_some() { 4 } else { 1 }, self.layout.rows() / 4);
        let product = Product::new(program, [rows, output_quads, depth], groups, self.pool.is_none());
        let winners = Pool::winners(self.pool.as_ref(), program, sink.output);
        product.write_to(program, sink, |program, sink| {
            let (tiles, threads) = product.over(rows, depth);
            let params = ConvParams {
                sink: sink.params(),
                source: x.view,
                weights: self.weights,
                product: tiles,
                window: self.window(self.pool.map_or(self.output, |pool| pool.output())),
                source_quads: input_quads as u32,
                pooling: self.pool.map_or(0, |pool| pool.kind as u32),
                output_rows: output_rows as u32,
                ..ConvParams::default()
            };
            let call =
                program.dispatch(&CONV, params).choose([product.choice(), self.is_pointwise().into(), 0]);
            call.sink(&sink).read(x.memory).write(winners.memory).threads(threads);
        });
        winners
    }

    /// With a stride s, the input's pixels fall into s × s phases, each of which only some taps reach.
    pub(super) fn input_gradient(&self, program: &mut Program, gradient: Tensor, sink: Sink) {
        let (groups, [input_quads, output_quads]) = self.groups();
        let (Conv { kernel, stride, padding, .. }, input) = (self.conv, self.input);
        // Along one axis: the pixels of a phase, its first tap, its taps, and what the first tap reaches.
        let along = |size: usize, phase: usize| {
            let first = (phase + padding) % stride;
            let taps = kernel.saturating_sub(first).div_ceil(stride);
            [(size - phase).div_ceil(stride), first.min(kernel - 1), taps, (phase + padding) / stride]
        };
        let most_rows = program.batch * input.height.div_ceil(stride) * input.width.div_ceil(stride);
        let most_depth = kernel.div_ceil(stride).pow(2) * output_quads;
        let product = Product::new(program, [most_rows, input_quads, most_depth], groups, true);
        let (output_rows, no_winners) = (sink.output.rows(), program.matrix(0, 0));
        let phases =
            (0..stride.min(input.height)).flat_map(|y| (0..stride.min(input.width)).map(move |x| (x, y)));
        product.write_to(program, sink, |program, sink| {
            for (phase_x, phase_y) in phases {
                let [width, first_x, taps_x, origin_x] = along(input.width, phase_x);
                let [height, first_y, taps_y, origin_y] = along(input.height, phase_y);
                let (tiles, threads) =
                    product.over(program.batch * height * width, taps_y * taps_x * output_quads);
                let params = ConvParams {
                    sink: sink.params(),
                    source: gradient.view,
                    weights: self.weights,
                    product: tiles,
                    window: WindowParams {
                        width: width as u32,
                        height: height as u32,
                        source_width: self.output.width as u32,
                        source_height: self.output.height as u32,
                        origin_x: origin_x as u32,
                        origin_y: origin_y as u32,
                        stride: 1,
                        taps: taps_x.max(1) as u32,
                    },
                    source_quads: output_quads as u32,
                    pooling: 0,
                    kernel: kernel as u32,
                    first_tap: (first_y * kernel + first_x) as u32,
                    output_width: input.width as u32,
                    output_height: input.height as u32,
                    phase_x: phase_x as u32,
                    phase_y: phase_y as u32,
                    phases: stride as u32,
                    output_rows: output_rows as u32,
                };
                let call =
                    program.dispatch(&CONV, params).choose([product.choice(), self.is_pointwise().into(), 1]);
                call.sink(&sink).read(gradient.memory).write(no_winners.memory).threads(threads);
            }
        });
    }

    pub(super) fn weight_gradient(&self, program: &mut Program, x: Tensor, gradient: Tensor) {
        let (groups, [input_quads, output_quads]) = self.groups();
        let (rows, depth) = (self.layout.rows(), gradient.rows().div_ceil(4));
        let product = Product::new(program, [rows, output_quads, depth], groups, true);
        product.write_to(program, gradient_of(self.weights), |program, sink| {
            let (tiles, threads) = product.over(rows, depth);
            let params = WeightParams {
                sink: sink.params(),
                source: x.view,
                gradient: gradient.view,
                product: tiles,
                window: self.window(self.output),
                source_quads: input_quads as u32,
                group_inputs: self.layout.group_inputs as u32,
                group_outputs: self.layout.group_outputs as u32,
            };
            let call = program
                .dispatch(&CONV_WEIGHTS, params)
                .choose([product.choice(), self.is_pointwise().into()]);
            call.sink(&sink).read(x.memory).read(gradient.memory).threads(threads);
        });
    }
}

impl Op for Convolution {
    fn forward(&self, pass: Forward) -> Option<Tensor> {
        Some(self.convolve(pass.program, pass.inputs[0], pass.sink))
    }

    fn backward(&self, mut pass: Backward) {
        let (x, mut gradient) = (pass.input(0), pass.gradient);
        if let Some((pool, winners)) = self.pool.zip(pass.saved) {
            gradient = pass.program.tensor(self.output);
            pool.spread(pass.program, pass.gradient, winners, gradient.into());
        }
        let unpooled = Self { pool: None, ..self.clone() };
        unpooled.weight_gradient(pass.program, x, gradient);
        if let Some(sink) = pass.sink(0) {
            unpooled.input_gradient(pass.program, gradient, sink);
        }
    }

    fn pooled(&self, pool: &Pool) -> Option<Arc<dyn Op>> {
        // A product that pools cannot be split.
        if self.pool.is_some()
            || (pool.window, pool.stride) != ([2; 2], 2)
            || self.layout.rows() > 4 * LONGEST_RUN
        {
            return None;
        }
        let pooled = Self { pool: Some(*pool), ..self.clone() };
        Some(match FirstLayer::of(&pooled) {
            Some(first_layer) => Arc::new(first_layer),
            None => Arc::new(pooled),
        })
    }
}

impl Graph {
    /// A convolution, with the parameter `NAME.weight` and perhaps `NAME.bias`.
    pub fn conv(&mut self, name: &str, x: Value, conv: Conv) -> Result<Value> {
        let (Conv { channels, kernel, stride, padding, groups, .. }, input) = (conv, self.shape(x)?);
        ensure!(
            (1..=7).contains(&kernel) && (1..=7).contains(&stride) && padding <= 7,
            "a convolution's kernel and stride must be 1 to 7 and its padding 0 to 7, not {kernel}, {stride} and {padding}"
        );
        ensure!(
            channels > 0 && input.channels.is_multiple_of(groups) && channels.is_multiple_of(groups),
            "a convolution from {} to {channels} channels cannot have {groups} groups; both must be positive multiples of that",
            input.channels
        );
        ensure!(
            kernel <= input.height.min(input.width) + 2 * padding,
            "{input:#} values are too few for a kernel of {kernel}×{kernel}; give a larger --size, or more padding"
        );
        ensure!(
            channels.max(input.channels) <= MOST_CHANNELS,
            "a convolution may have {MOST_CHANNELS} channels, not {}",
            channels.max(input.channels)
        );
        let [height, width] =
            [input.height, input.width].map(|size| (size + 2 * padding - kernel) / stride + 1);
        let dims = vec![channels, input.channels / groups, kernel, kernel];
        let layout = Layout::kernel(input.channels, channels, kernel * kernel, groups);
        let (output, reads_data) = (Shape { height, width, channels }, self.is_data(x));
        self.weighted(name, dims, layout, conv.bias, |weights| {
            Node::new(
                Convolution { conv, weights, layout, input, output, pool: None, reads_data },
                &[x],
                output,
            )
        })
    }

    /// Adds a node that has weights, and perhaps its bias.
    pub(super) fn weighted(
        &mut self,
        name: &str,
        dims: Vec<usize>,
        layout: Layout,
        has_bias: bool,
        node: impl FnOnce(View) -> Node,
    ) -> Result<Value> {
        let start = Start::Random { inputs: layout.taps * layout.group_inputs };
        let weights = self.add_parameter(Parameter::new(format!("{name}.weight"), dims, layout, start))?;
        let product = self.push(node(weights))?;
        if has_bias { self.bias_from(name, product, start) } else { Ok(product) }
    }

    pub(super) fn is_data(&self, x: Value) -> bool {
        self.nodes[x.0].op_as::<Input>().is_some_and(|input| !input.has_gradient)
    }
}
