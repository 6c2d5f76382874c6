//! Each op's textbook formula in f64, with weights in PyTorch's layouts and no padded channels.

use super::scalar::{Scalar, Tape};
use crate::Shape;
use crate::autodiff::graph::{Input, Node};
use crate::autodiff::ops::conv::Convolution;
use crate::autodiff::ops::loss::{Kind, Loss};
use crate::autodiff::ops::norm::BatchNorm;
use crate::autodiff::ops::{Concat, Dense, Identity, Pool};
use crate::autodiff::{Conv, Graph, Parameter, Pooling, View};

/// The values of one run: for each input, parameter and statistic of the graph, and for its output.
#[derive(Clone, Default)]
pub struct Values {
    pub inputs: Vec<Vec<f64>>,
    pub parameters: Vec<Vec<f64>>,
    pub statistics: Vec<Vec<f64>>,
    pub output: Vec<f64>,
}

/// The output, the statistics after the run, and the gradients of `given.output` · output.
pub fn run(graph: &Graph, batch: usize, given: &Values, is_training: bool) -> Values {
    let mut tape = Tape::default();
    let [inputs, parameters] = [&given.inputs, &given.parameters].map(|lists| {
        Vec::from_iter(lists.iter().map(|list| Vec::from_iter(list.iter().map(|&value| tape.leaf(value)))))
    });
    let statistics = given.statistics.clone();
    let mut run = Run { graph, batch, is_training, tape, parameters, statistics };
    let (mut values, mut unused_inputs): (Vec<Batch>, _) = (Vec::new(), inputs.iter());
    for node in &graph.nodes {
        let result = match node.op_as::<Input>() {
            Some(_) => unused_inputs.next().unwrap().clone(),
            None => run.node(node, &Vec::from_iter(node.reads().map(|value| &values[value.0]))),
        };
        values.push(Batch { shape: node.shape, values: result });
    }

    let output = &values[values.len() - 1].values;
    let objective =
        run.tape.linear(&Vec::from_iter(output.iter().copied().zip(given.output.iter().copied())));
    let slope = run.tape.gradient(objective);
    let gradients =
        |lists: &[Vec<Scalar>]| lists.iter().map(|list| list.iter().map(&slope).collect()).collect();
    Values {
        inputs: gradients(&inputs),
        parameters: gradients(&run.parameters),
        statistics: run.statistics,
        output: output.iter().map(|number| number.value).collect(),
    }
}

struct Batch {
    shape: Shape,
    values: Vec<Scalar>,
}

impl Batch {
    fn at(&self, [sample, y, x, channel]: [usize; 4]) -> Scalar {
        self.values[((sample * self.shape.height + y) * self.shape.width + x) * self.shape.channels + channel]
    }
}

/// Each sample, line, column and channel, in the order of a [`Batch`].
fn places(batch: usize, Shape { height, width, channels }: Shape) -> impl Iterator<Item = [usize; 4]> {
    let place = move |i: usize| {
        [i / channels / width / height, i / channels / width % height, i / channels % width, i % channels]
    };
    (0..batch * height * width * channels).map(place)
}

fn position(list: &[Parameter], view: View) -> usize {
    list.iter().position(|parameter| parameter.view().offset == view.offset).unwrap()
}

struct Run<'a> {
    graph: &'a Graph,
    batch: usize,
    is_training: bool,
    tape: Tape,
    parameters: Vec<Vec<Scalar>>,
    statistics: Vec<Vec<f64>>,
}

impl Run<'_> {
    fn parameter(&self, view: View) -> Vec<Scalar> {
        self.parameters[position(self.graph.parameters(), view)].clone()
    }

    fn node(&mut self, node: &Node, inputs: &[&Batch]) -> Vec<Scalar> {
        let (x, places) = (inputs[0], places(self.batch, node.shape));
        if node.op_as::<Identity>().is_some() {
            let bias = node.bias.map(|bias| self.parameter(bias));
            let stages = |place: [usize; 4]| {
                let terms = inputs
                    .iter()
                    .map(|input| input.at(place))
                    .chain(bias.as_ref().map(|bias| bias[place[3]]));
                let gain = if node.rectifies && x.at(place).value <= 0.0 { 0.0 } else { 1.0 };
                self.tape.linear(&Vec::from_iter(terms.map(|term| (term, gain))))
            };
            places.map(stages).collect()
        } else if let Some(op) = node.op_as::<Convolution>() {
            let weights = self.parameter(op.weights);
            places.map(|place| self.conv(x, op.conv, &weights, place)).collect()
        } else if let Some(Dense(op)) = node.op_as() {
            let weights = self.parameter(op.weights);
            places
                .map(|[sample, .., unit]| self.dense(x, &weights[unit * x.shape.values()..], sample))
                .collect()
        } else if let Some(pool) = node.op_as() {
            places.map(|place| self.pool(x, pool, place)).collect()
        } else if let Some(op) = node.op_as() {
            self.batch_norm(x, op)
        } else if node.op_as::<Concat>().is_some() {
            let pick = |place @ [sample, y, column, channel]: [usize; 4]| match channel
                .checked_sub(x.shape.channels)
            {
                Some(channel) => inputs[1].at([sample, y, column, channel]),
                None => x.at(place),
            };
            places.map(pick).collect()
        } else if let Some(op) = node.op_as::<Loss>() {
            let kind = if self.is_training { op.kind } else { Kind::CrossEntropy };
            let rows = x.values.chunks(x.shape.channels).zip(inputs[1].values.chunks(x.shape.channels));
            rows.flat_map(|(logits, targets)| self.loss(kind, logits, targets)).collect()
        } else {
            panic!("{node:?} has no reference")
        }
    }

    fn conv(
        &mut self,
        input: &Batch,
        conv: Conv,
        weights: &[Scalar],
        [sample, y, x, output]: [usize; 4],
    ) -> Scalar {
        let (side, inputs) = (conv.kernel, input.shape.channels / conv.groups);
        let first = output / (conv.channels / conv.groups) * inputs;
        let term = |[channel, dy, dx, _]: [usize; 4]| {
            let y = (y * conv.stride + dy).checked_sub(conv.padding).filter(|&y| y < input.shape.height)?;
            let x = (x * conv.stride + dx).checked_sub(conv.padding).filter(|&x| x < input.shape.width)?;
            let weight = weights[((output * inputs + channel) * side + dy) * side + dx];
            Some((input.at([sample, y, x, first + channel]), weight))
        };
        self.tape.dot(&Vec::from_iter(
            places(inputs, Shape { height: side, width: side, channels: 1 }).filter_map(term),
        ))
    }

    /// PyTorch flattens channel by channel.
    fn dense(&mut self, input: &Batch, weights: &[Scalar], sample: usize) -> Scalar {
        let planes = places(input.shape.channels, Shape { channels: 1, ..input.shape });
        let values = planes.map(|[channel, y, x, _]| input.at([sample, y, x, channel]));
        self.tape.dot(&Vec::from_iter(values.zip(weights.iter().copied())))
    }

    fn pool(&mut self, input: &Batch, pool: &Pool, [sample, y, x, channel]: [usize; 4]) -> Scalar {
        let window = places(1, Shape { height: pool.window[0], width: pool.window[1], channels: 1 });
        let values = window
            .map(|[_, dy, dx, _]| input.at([sample, y * pool.stride + dy, x * pool.stride + dx, channel]));
        match pool.kind {
            Pooling::Max => {
                values.reduce(|best, next| if next.value > best.value { next } else { best }).unwrap()
            }
            Pooling::Average => self.tape.mean(&Vec::from_iter(values)),
        }
    }

    fn batch_norm(&mut self, input: &Batch, op: &BatchNorm) -> Vec<Scalar> {
        let (weights, biases) = (self.parameter(op.weight), self.parameter(op.bias));
        let running = [op.mean, op.variance].map(|view| position(self.graph.statistics(), view));
        let (tape, mut output) = (&mut self.tape, input.values.clone());
        for channel in 0..input.shape.channels {
            let values =
                Vec::from_iter(input.values[channel..].iter().copied().step_by(input.shape.channels));
            let [mut mean, mut variance] = running.map(|list| tape.leaf(self.statistics[list][channel]));
            if self.is_training {
                mean = tape.mean(&values);
            }
            let centered =
                Vec::from_iter(values.iter().map(|&value| tape.linear(&[(value, 1.0), (mean, -1.0)])));
            if self.is_training {
                let squares = Vec::from_iter(centered.iter().map(|&value| tape.dot(&[(value, value)])));
                variance = tape.mean(&squares);
                let count = values.len() as f64;
                for (list, now) in
                    running.into_iter().zip([mean.value, variance.value * count / (count - 1.0).max(1.0)])
                {
                    self.statistics[list][channel] = 0.9 * self.statistics[list][channel] + 0.1 * now;
                }
            }
            let padded = variance.value + 1e-5;
            let sharpness = tape.derived(padded.powf(-0.5), [(variance, -0.5 * padded.powf(-1.5))]);
            let (gain, one) = (tape.dot(&[(sharpness, weights[channel])]), tape.leaf(1.0));
            for (result, value) in output[channel..].iter_mut().step_by(input.shape.channels).zip(centered) {
                *result = tape.dot(&[(value, gain), (biases[channel], one)]);
            }
        }
        output
    }

    fn loss(&mut self, kind: Kind, logits: &[Scalar], targets: &[Scalar]) -> [Scalar; 4] {
        let total: f64 = logits.iter().map(|logit| logit.value.exp()).sum();
        let normalizer =
            self.tape.derived(total.ln(), logits.iter().map(|&logit| (logit, logit.value.exp() / total)));
        let mut terms = Vec::new();
        for (&logit, target) in logits.iter().zip(targets) {
            let surprisal = self.tape.linear(&[(normalizer, 1.0), (logit, -1.0)]);
            let p = (-surprisal.value).exp();
            let missing = self.tape.derived(1.0 - p, [(surprisal, p)]);
            let focus = self.tape.dot(&[(missing, missing)]);
            terms.push(match kind {
                Kind::CrossEntropy => (surprisal, target.value),
                Kind::Focal => (self.tape.dot(&[(focus, surprisal)]), target.value),
                Kind::Hinge => (logit, -target.value),
            });
        }
        if kind == Kind::Hinge {
            let rivals = logits.iter().zip(targets).map(|(&logit, target)| (logit, 1.0 - target.value));
            let rival = rivals.rev().max_by(|a, b| (a.0.value * a.1).total_cmp(&(b.0.value * b.1)));
            terms.extend([rival.unwrap(), (self.tape.leaf(1.0), 1.0)]);
        }
        let sum = self.tape.linear(&terms);
        let loss = self.tape.linear(&[(sum, f64::from(sum.value > 0.0))]);
        let top = |numbers: &[Scalar]| {
            (0..numbers.len()).rev().max_by(|&a, &b| numbers[a].value.total_cmp(&numbers[b].value))
        };
        let (predicted, wanted) = (top(logits).unwrap(), top(targets).unwrap());
        let others =
            [predicted as f64, logits[predicted].value.exp() / total, f64::from(predicted == wanted)];
        let [class, confidence, is_right] = others.map(|value| self.tape.leaf(value));
        [loss, class, confidence, is_right]
    }
}
