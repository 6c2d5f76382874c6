//! Parameters: where each lies in the flat buffers, and how that maps to PyTorch's layout.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::Graph;
use super::tensor::{View, quads};

/// A weight, a bias or a running statistic.
#[derive(Clone, Debug)]
pub struct Parameter {
    name: String,
    dims: Vec<usize>,
    pub(super) layout: Layout,
    pub(super) start: Start,
    /// In quads.
    pub(super) offset: usize,
}

/// A matrix with a column for each output, and a row for each tap and each input of its group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub outputs: usize,
    pub taps: usize,
    /// Rows for each tap, with those that only fill up a quad.
    pub tap_rows: usize,
    pub group_inputs: usize,
    pub group_outputs: usize,
    /// Groups that are computed as one, so that their channels come in whole quads.
    pub merged: usize,
}

impl Layout {
    pub fn vector(len: usize) -> Self {
        Self { outputs: len, taps: 1, tap_rows: 1, group_inputs: 1, group_outputs: len, merged: 1 }
    }

    pub fn kernel(inputs: usize, outputs: usize, taps: usize, groups: usize) -> Self {
        let (group_inputs, group_outputs) = (inputs / groups, outputs / groups);
        let fills_quads = |merged: &usize| {
            groups.is_multiple_of(*merged)
                && [group_inputs, group_outputs].iter().all(|len| (len * merged).is_multiple_of(4))
        };
        let merged = [1, 2, 4].into_iter().find(fills_quads).unwrap_or(groups);
        Self {
            outputs,
            taps,
            tap_rows: 4 * quads(group_inputs * merged),
            group_inputs,
            group_outputs,
            merged,
        }
    }

    pub fn rows(self) -> usize {
        self.taps * self.tap_rows
    }

    /// The quads of the whole matrix.
    pub fn len(self) -> usize {
        self.rows() * quads(self.outputs)
    }
}

/// The values before training.
#[derive(Clone, Copy, Debug)]
pub(super) enum Start {
    Constant(f32),
    /// Uniform within ±1/√inputs, as in PyTorch.
    Random {
        inputs: usize,
    },
}

impl Parameter {
    pub(super) fn new(name: String, dims: Vec<usize>, layout: Layout, start: Start) -> Self {
        Self { name, dims, layout, start, offset: 0 }
    }

    /// Its key in PyTorch's `state_dict`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its shape in PyTorch.
    pub fn dims(&self) -> &[usize] {
        &self.dims
    }

    /// The number of its values.
    pub fn count(&self) -> usize {
        self.dims.iter().product()
    }

    /// Picks its values out of a flat buffer, in PyTorch's order.
    pub fn read<T: Copy>(&self, flat: &[T]) -> Vec<T> {
        let mut values = Vec::with_capacity(self.count());
        self.places().for_each(|place| values.push(flat[place]));
        values
    }

    /// Puts its values, in PyTorch's order, into a flat buffer.
    pub fn write(&self, flat: &mut [f32], values: impl IntoIterator<Item = f32>) {
        self.places().zip(values).for_each(|(place, value)| flat[place] = value);
    }

    pub(super) fn view(&self) -> View {
        View { offset: self.offset as u32, ..View::packed(self.layout.rows(), quads(self.layout.outputs)) }
    }

    fn places(&self) -> impl Iterator<Item = usize> {
        let Layout { outputs, taps, tap_rows, group_inputs, group_outputs, merged } = self.layout;
        let (start, row_len) = (4 * self.offset, 4 * quads(outputs));
        (0..outputs).flat_map(move |output| {
            let first = output / group_outputs % merged * group_inputs;
            (first..first + group_inputs).flat_map(move |input| {
                (0..taps).map(move |tap| start + (tap * tap_rows + input) * row_len + output)
            })
        })
    }
}

/// A network's flat buffers, on the host.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    /// What [`Graph::parameters`] lie in.
    pub parameters: Vec<f32>,
    /// What [`Graph::statistics`] lie in.
    pub statistics: Vec<f32>,
}

impl Weights {
    /// All zero.
    pub fn zeros(graph: &Graph) -> Self {
        let zeros = |list| vec![0.0; 4 * flat_quads(list)];
        Self { parameters: zeros(graph.parameters()), statistics: zeros(graph.statistics()) }
    }

    /// The weights that training starts from, drawn as PyTorch's layers draw theirs.
    pub fn seeded(graph: &Graph, seed: u64) -> Self {
        let mut weights = Self::zeros(graph);
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        for (list, flat) in weights.lists_mut(graph) {
            for parameter in list {
                let draw = || match parameter.start {
                    Start::Constant(value) => value,
                    Start::Random { inputs } => {
                        random.next_u32().cast_signed() as f32 / 2f32.powi(31) / (inputs as f32).sqrt()
                    }
                };
                parameter.write(flat, std::iter::repeat_with(draw));
            }
        }
        weights
    }

    /// Each buffer, with what lies in it.
    pub fn lists<'a>(&'a self, graph: &'a Graph) -> [(&'a [Parameter], &'a [f32]); 2] {
        [(graph.parameters(), &self.parameters), (graph.statistics(), &self.statistics)]
    }

    /// The same, for writing.
    pub fn lists_mut<'a>(&'a mut self, graph: &'a Graph) -> [(&'a [Parameter], &'a mut [f32]); 2] {
        [(graph.parameters(), &mut self.parameters), (graph.statistics(), &mut self.statistics)]
    }
}

/// The length of the buffer that a list lies in.
pub(super) fn flat_quads(list: &[Parameter]) -> usize {
    list.last().map_or(0, |last| last.offset + last.layout.len())
}
