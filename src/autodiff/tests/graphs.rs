//! Whole graphs: fusion, planning, and the reference itself.

use super::compare::{check_with, graph, random_values, shape};
use super::reference::{self, Values};
use crate::autodiff::network::Style;
use crate::autodiff::{Conv, Graph, Network, Passes, Pooling, Value};
use crate::kernels::tests::harness::devices;
use crate::{Result, Shape};

fn check_both_ways(graph: &Graph, batch: usize) {
    check_with(graph, batch, &random_values(graph, batch), true);
}

fn pooled_conv(graph: &mut Graph, x: Value, conv: Conv, kind: Pooling, rectifies: bool) -> Result<Value> {
    let x = graph.conv("conv", x, Conv { bias: true, ..conv })?;
    let x = if rectifies { graph.relu(x)? } else { x };
    graph.pool(x, kind, 2, 2)
}

fn first_layer(input: Shape, padding: usize) -> Graph {
    let mut graph = Graph::default();
    let x = graph.input(input).unwrap();
    let x = pooled_conv(&mut graph, x, Conv { padding, ..Conv::new(10, 3) }, Pooling::Max, true).unwrap();
    graph.dense("dense", x, 5, true).unwrap();
    graph
}

fn residual_blocks(graph: &mut Graph, x: Value) -> Result<Value> {
    let mut x = graph.relu(x)?;
    for (block, stride) in [(0, 1), (1, 2)] {
        let conv = Conv { stride, bias: true, ..Conv::new(6, 3) };
        let y = graph.conv(&format!("conv{block}"), x, conv)?;
        let y = graph.batch_norm(&format!("norm{block}"), y)?;
        let skip =
            if stride == 1 { x } else { graph.conv("skip", x, Conv { kernel: 1, padding: 0, ..conv })? };
        let sum = graph.add(skip, y)?;
        x = graph.relu(sum)?;
    }
    graph.global_pool(x)
}

fn dense_block(graph: &mut Graph, x: Value, growth: usize) -> Result<Value> {
    let mut x = graph.conv("stem", x, Conv::new(8, 3))?;
    for layer in 0..3 {
        let y = graph.batch_norm(&format!("norm{layer}"), x)?;
        let y = graph.relu(y)?;
        let y = graph.conv(&format!("conv{layer}"), y, Conv::new(growth, 3))?;
        x = graph.concat(x, y)?;
    }
    graph.batch_norm("norm", x)
}

/// Values with several readers, and concatenations that cannot all be views.
fn tangle(graph: &mut Graph, x: Value) -> Result<Value> {
    let a = graph.conv("a", x, Conv::new(4, 1))?;
    let a = graph.relu(a)?;
    let b = graph.conv("b", a, Conv::new(4, 3))?;
    let c = graph.conv("c", x, Conv::new(4, 3))?;
    let c = graph.relu(c)?;
    let (ab, aa, bc) = (graph.concat(a, b)?, graph.concat(a, a)?, graph.concat(b, c)?);
    let doubled = graph.add(ab, ab)?;
    let sum = graph.add(aa, doubled)?;
    let sum = graph.bias("late", sum)?;
    let all = graph.concat(sum, bc)?;
    let (from_part, from_all) = (graph.dense("part", c, 3, false)?, graph.dense("all", all, 3, true)?);
    graph.batch_norm("unused", b)?;
    graph.add(from_part, from_all)
}

fn kernels(graph: &Graph, style: Style) -> (Vec<&'static str>, u64) {
    let network = Network::build(&devices().standard, graph, 8, Passes::Training, style).unwrap();
    (network.training().steps().iter().map(|step| step.name).collect(), network.bytes())
}

#[test]
fn pooling_fused_into_a_convolution_matches() {
    for (kind, rectifies) in [(Pooling::Max, true), (Pooling::Average, false), (Pooling::Average, true)] {
        for conv in [Conv::new(9, 3), Conv::new(32, 1), Conv { stride: 2, groups: 2, ..Conv::new(8, 2) }] {
            check_both_ways(
                &graph(shape(7, 9, 8), |graph, x| pooled_conv(graph, x, conv, kind, rectifies)),
                3,
            );
        }
    }
}

#[test]
fn the_fused_first_layer_matches() {
    for (batch, input, padding) in [(1, shape(4, 4, 1), 0), (50, shape(9, 12, 1), 1), (7, shape(11, 7, 3), 2)]
    {
        let graph = first_layer(input, padding);
        assert!(kernels(&graph, Style::Fast).0.contains(&"first_layer_weights"));
        check_both_ways(&graph, batch);
    }
}

#[test]
fn residual_and_dense_blocks_match() {
    check_both_ways(&graph(shape(5, 7, 6), residual_blocks), 3);
    for growth in [4, 3] {
        check_both_ways(&graph(shape(5, 4, 3), |graph, x| dense_block(graph, x, growth)), 3);
    }
    check_both_ways(&graph(shape(3, 4, 3), tangle), 5);
}

#[test]
fn fusion_leaves_no_copies_and_planning_saves_memory() {
    let mut residual = Graph::default();
    let x = residual.input(shape(8, 8, 3)).and_then(|x| residual.conv("stem", x, Conv::new(6, 3))).unwrap();
    residual_blocks(&mut residual, x).unwrap();
    let mut dense = Graph::default();
    dense.input(shape(8, 8, 3)).and_then(|x| dense_block(&mut dense, x, 4)).unwrap();

    for graph in [residual, dense, first_layer(shape(8, 8, 1), 0)] {
        let [(fused, planned_bytes), (plain, plain_bytes)] =
            [Style::Fast, Style::Plain].map(|style| kernels(&graph, style));
        let copies = |names: &[&str]| names.iter().filter(|name| ["copy", "splice"].contains(name)).count();
        assert!(copies(&fused) == 0 && copies(&plain) > 0, "{fused:?}");
        assert!(2 * planned_bytes < plain_bytes, "{planned_bytes} of {plain_bytes}");
    }
}

#[test]
fn a_network_too_large_for_the_device_names_a_batch_that_fits() {
    let gpu = &devices().cramped;
    // 4 KiB for each sample, where a binding holds 32.
    let graph = graph(shape(8, 8, 3), |graph, x| graph.conv("conv", x, Conv::new(16, 3)));
    let error = Network::new(gpu, &graph, 100, Passes::Training).unwrap_err().to_string();
    assert!(error.contains("MiB on the device") && error.ends_with("--batch 8 fits"), "{error}");
    Network::new(gpu, &graph, 8, Passes::Training).unwrap();

    // 2³² pixels in a batch.
    let graph = first_layer(shape(1024, 1024, 1), 1);
    assert!(
        Network::new(gpu, &graph, 16_384, Passes::Training)
            .unwrap_err()
            .to_string()
            .contains("no batch fits")
    );
}

#[test]
fn the_reference_agrees_with_finite_differences() {
    let classifier = graph(shape(6, 6, 2), |graph, x| {
        let x = pooled_conv(graph, x, Conv { groups: 2, ..Conv::new(4, 3) }, Pooling::Max, true)?;
        let x = graph.pool(x, Pooling::Average, 2, 1)?;
        let (logits, targets) = (graph.dense("dense", x, 3, true)?, graph.input(shape(1, 1, 3))?);
        graph.cross_entropy(logits, targets)
    });
    let others = [graph(shape(3, 3, 6), residual_blocks), graph(shape(2, 2, 2), tangle)];
    for (graph, channels_with_gradient) in others.into_iter().map(|graph| (graph, 1)).chain([(classifier, 4)])
    {
        let mut given = random_values(&graph, 3);
        given
            .output
            .iter_mut()
            .enumerate()
            .for_each(|(i, weight)| *weight *= f64::from(i % channels_with_gradient == 0));
        let exact = reference::run(&graph, 3, &given, true);
        fn numbers(values: &mut Values) -> impl Iterator<Item = &mut f64> {
            values.inputs[0].iter_mut().chain(values.parameters.iter_mut().flatten())
        }
        for (index, &mut slope) in numbers(&mut exact.clone()).enumerate() {
            let objective = |shift: f64| {
                let mut moved = given.clone();
                *numbers(&mut moved).nth(index).unwrap() += shift;
                let output = reference::run(&graph, 3, &moved, true).output;
                output.iter().zip(&given.output).map(|(value, weight)| value * weight).sum::<f64>()
            };
            let difference = (objective(1e-6) - objective(-1e-6)) / 2e-6;
            assert!(
                (difference - slope).abs() < 1e-6 * slope.abs().max(1.0),
                "{difference} is not {slope} at {index}"
            );
        }
    }
}
