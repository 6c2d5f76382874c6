//! Runs a graph on the device and in the reference, from the same random values.

use super::reference::{self, Values};
use crate::autodiff::graph::Input;
use crate::autodiff::network::Style;
use crate::autodiff::{Graph, Network, Parameter, Passes, Value, Weights, quads};
use crate::gpu::{Buffer, Gpu};
use crate::kernels::tests::harness::{assert_close, devices, in_every_profile};
use crate::{Result, Shape};

pub fn shape(height: usize, width: usize, channels: usize) -> Shape {
    Shape { height, width, channels }
}

/// A graph that `build` makes from one variable.
pub fn graph(input: Shape, build: impl FnOnce(&mut Graph, Value) -> Result<Value>) -> Graph {
    let mut graph = Graph::default();
    let x = graph.variable(input).unwrap();
    build(&mut graph, x).unwrap();
    graph
}

fn input_shapes(graph: &Graph) -> Vec<Shape> {
    graph.nodes.iter().filter(|node| node.op_as::<Input>().is_some()).map(|node| node.shape).collect()
}

/// Numbers that an f32 holds exactly.
pub fn random_values(graph: &Graph, batch: usize) -> Values {
    let mut random = fastrand::Rng::with_seed(1);
    let mut draw = |len: usize, low: f32, high: f32| {
        Vec::from_iter((0..len).map(|_| f64::from(low + (high - low) * random.f32())))
    };
    let reach = |parameter: &Parameter| 2.0 / (parameter.dims()[1..].iter().product::<usize>() as f32).sqrt();
    Values {
        inputs: input_shapes(graph).iter().map(|shape| draw(batch * shape.values(), -0.8, 1.0)).collect(),
        parameters: graph.parameters().iter().map(|one| draw(one.count(), -reach(one), reach(one))).collect(),
        statistics: graph.statistics().iter().map(|one| draw(one.count(), 0.2, 1.5)).collect(),
        output: draw(batch * graph.nodes.last().unwrap().shape.values(), -1.0, 1.0),
    }
}

fn write(gpu: &Gpu, buffer: &Buffer<f32>, values: &[f64], channels: usize) {
    let padded = |pixel: &[f64]| {
        Vec::from_iter((0..4 * quads(channels)).map(|i| pixel.get(i).map_or(0.0, |&v| v as f32)))
    };
    gpu.write(buffer, &Vec::from_iter(values.chunks(channels).flat_map(padded))).unwrap();
}

/// Also checks that the channels which only fill up a quad are zero.
fn read(gpu: &Gpu, buffer: &Buffer<f32>, channels: usize) -> Vec<f64> {
    let padded = gpu.download(buffer).unwrap();
    let pixels = || padded.chunks(4 * quads(channels));
    assert!(pixels().all(|pixel| pixel[channels..].iter().all(|&value| value == 0.0)));
    pixels().flat_map(|pixel| pixel[..channels].iter().map(|&value| value.into())).collect()
}

/// Also checks that all else in the buffer is zero.
fn unpack(list: &[Parameter], mut flat: Vec<f32>) -> Vec<Vec<f64>> {
    let values = list.iter().map(|one| one.read(&flat).into_iter().map(f64::from).collect()).collect();
    list.iter().for_each(|one| one.write(&mut flat, std::iter::repeat(0.0)));
    assert!(flat.iter().all(|&value| value == 0.0));
    values
}

/// What [`reference::run`] gives for inference and for training.
pub fn on_device(network: &Network, graph: &Graph, given: &Values) -> [Values; 2] {
    let (gpu, shapes, channels) =
        (network.gpu(), input_shapes(graph), graph.nodes.last().unwrap().shape.channels);
    let mut weights = Weights::zeros(graph);
    for ((list, flat), values) in
        weights.lists_mut(graph).into_iter().zip([&given.parameters, &given.statistics])
    {
        list.iter()
            .zip(values)
            .for_each(|(one, values)| one.write(flat, values.iter().map(|&value| value as f32)));
    }
    for (index, (values, shape)) in given.inputs.iter().zip(&shapes).enumerate() {
        write(gpu, network.input(index), values, shape.channels);
    }
    write(gpu, network.output_gradient(), &given.output, channels);

    // A first run leaves its traces in every buffer.
    gpu.run(network.training()).unwrap();
    network.load(&weights).unwrap();
    [network.inference(), network.training()].map(|pass| {
        gpu.run(pass).unwrap();
        let gradient = |(index, shape): (usize, &Shape)| {
            network.input_gradient(index).map(|buffer| read(gpu, buffer, shape.channels)).unwrap_or_default()
        };
        Values {
            inputs: shapes.iter().enumerate().map(gradient).collect(),
            parameters: unpack(graph.parameters(), gpu.download(network.gradients()).unwrap()),
            statistics: unpack(graph.statistics(), network.weights(graph).unwrap().statistics),
            output: read(gpu, network.output(), channels),
        }
    })
}

/// Checks both passes in every profile: fused and planned, and with `plain_too` also neither.
pub fn check_with(graph: &Graph, batch: usize, given: &Values, plain_too: bool) {
    let [inference, training] =
        [false, true].map(|is_training| reference::run(graph, batch, given, is_training));
    let largest = |values: &[f64]| values.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
    // A gradient that is zero in exact arithmetic has the rounding errors of the others.
    let floor = 0.1 * largest(&training.parameters.concat());
    in_every_profile(&devices().standard, |gpu| {
        let close = |actual: &[f64], expected: &[f64], floor: f64| {
            assert_close(gpu, actual, expected, 2e-5 * largest(expected).max(floor));
        };
        for style in [Style::Fast].into_iter().chain(plain_too.then_some(Style::Plain)) {
            let network = Network::build(gpu, graph, batch, Passes::Training, style).unwrap();
            let [inferred, trained] = on_device(&network, graph, given);
            for (actual, expected) in [(&inferred, &inference), (&trained, &training)] {
                close(&actual.output, &expected.output, 0.0);
                close(&actual.statistics.concat(), &expected.statistics.concat(), 0.0);
            }
            trained
                .parameters
                .iter()
                .zip(&training.parameters)
                .for_each(|(actual, expected)| close(actual, expected, floor));
            let variables =
                trained.inputs.iter().zip(&training.inputs).filter(|(actual, _)| !actual.is_empty());
            variables.for_each(|(actual, expected)| close(actual, expected, 0.0));
        }
    });
}

pub fn check(graph: &Graph, batch: usize) {
    check_with(graph, batch, &random_values(graph, batch), false);
}
