//! Each op by itself, on awkward shapes.

use proptest::prelude::*;

use super::compare::{check, check_with, graph, on_device, random_values, shape};
use crate::Result;
use crate::autodiff::{Conv, Graph, Network, Passes, Pooling, Value};
use crate::kernels::tests::harness::{assert_same, devices, in_every_profile, seeded};

fn check_conv(batch: usize, [height, width, inputs]: [usize; 3], conv: Conv) {
    check(&graph(shape(height, width, inputs), |graph, x| graph.conv("conv", x, conv)), batch);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn any_convolution_matches(
        (batch, height, width) in (1..4usize, 7..12usize, 7..12usize),
        (kernel, stride, padding) in (1..=7usize, 1..=4usize, 0..=3usize),
        (groups, inputs, outputs) in (1..=6usize, 1..=5usize, 1..=6usize),
        bias in any::<bool>(),
    ) {
        let conv = Conv { channels: groups * outputs, kernel, stride, padding, groups, bias };
        check_conv(batch, [height, width, groups * inputs], conv);
    }
}

#[test]
fn convolutions_match_in_every_tile_shape() {
    for (inputs, outputs) in [(1, 16), (3, 28), (30, 12), (64, 64), (17, 70)] {
        for kernel in [1, 3] {
            check_conv(3, [5, 7, inputs], Conv::new(outputs, kernel));
        }
    }
    check_conv(2, [6, 5, 64], Conv { groups: 4, stride: 2, ..Conv::new(128, 3) });
    check_conv(1, [6, 5, 12], Conv { groups: 12, ..Conv::new(12, 5) });
}

#[test]
fn convolutions_match_on_images_smaller_than_their_kernel_or_stride() {
    check_conv(1, [1, 1, 3], Conv::new(5, 7));
    check_conv(5, [1, 2, 3], Conv { stride: 7, padding: 7, ..Conv::new(5, 2) });
    check_conv(5, [3, 1, 8], Conv { stride: 2, ..Conv::new(4, 1) });
}

#[test]
fn deep_sums_are_split_and_none_is_cut_short() {
    // Each passes the 65,535 iterations at which Mesa ends a thread's loops.
    check(&graph(shape(1, 1, 300_000), |graph, x| graph.dense("dense", x, 2, true)), 2);
    check_conv(2, [400, 400, 1], Conv { bias: true, ..Conv::new(1, 1) });
    check(&graph(shape(300, 300, 1), |graph, x| graph.global_pool(x)), 1);
    check(&graph(shape(300, 300, 1), |graph, x| graph.batch_norm("norm", x)), 1);
    // A deep gradient of the input, in phases.
    check_conv(1, [4, 3, 4], Conv { stride: 2, ..Conv::new(700, 3) });
}

#[test]
fn dense_layers_match() {
    for (batch, input, units) in [(1, shape(1, 1, 1), 1), (7, shape(3, 5, 3), 10), (130, shape(1, 1, 37), 67)]
    {
        check(&graph(input, |graph, x| graph.dense("dense", x, units, true)), batch);
    }
}

#[test]
fn pooling_matches() {
    for (batch, input) in [(1, shape(7, 9, 1)), (5, shape(8, 5, 3)), (2, shape(5, 6, 9))] {
        for kind in [Pooling::Max, Pooling::Average] {
            for (side, stride) in [(2, 2), (3, 2), (2, 3), (5, 1)] {
                check(&graph(input, |graph, x| graph.pool(x, kind, side, stride)), batch);
            }
        }
        check(&graph(input, |graph, x| graph.global_pool(x)), batch);
    }
}

#[test]
fn the_first_of_equal_maxima_gets_the_gradient() {
    let graph = graph(shape(4, 4, 1), |graph, x| graph.pool(x, Pooling::Max, 2, 2));
    let mut given = random_values(&graph, 3);
    given.inputs[0].iter_mut().for_each(|value| *value = value.signum());
    check_with(&graph, 3, &given, false);
}

#[test]
fn batch_norm_matches() {
    for (batch, input) in [(1, shape(3, 3, 1)), (7, shape(1, 1, 3)), (9, shape(11, 13, 10))] {
        check(&graph(input, |graph, x| graph.batch_norm("norm", x)), batch);
    }
}

#[test]
fn batch_norm_keeps_its_digits_far_from_zero() {
    let graph = graph(shape(9, 9, 3), |graph, x| graph.batch_norm("norm", x));
    let mut given = random_values(&graph, 4);
    given.inputs[0].iter_mut().for_each(|value| *value = f64::from(*value as f32 + 40.0));
    check_with(&graph, 4, &given, false);
}

#[test]
fn bias_relu_sums_and_concatenations_match() {
    for (batch, channels) in [(1, 1), (3, 3), (70, 8)] {
        let input = shape(3, 5, channels);
        check(&graph(input, |graph, x| graph.bias("bias", x)), batch);
        check(&graph(input, |graph, x| graph.relu(x)), batch);
        check(&graph(input, |graph, x| graph.variable(input).and_then(|y| graph.add(x, y))), batch);
        check(
            &graph(input, |graph, x| graph.variable(shape(3, 5, 6)).and_then(|y| graph.concat(x, y))),
            batch,
        );
    }
}

fn loss_graph(classes: usize, loss: fn(&mut Graph, Value, Value) -> Result<Value>) -> Graph {
    let logits = shape(1, 1, classes);
    graph(logits, |graph, x| graph.input(logits).and_then(|targets| loss(graph, x, targets)))
}

#[test]
fn losses_match_for_soft_targets_and_large_logits() {
    for loss in [Graph::cross_entropy, Graph::focal_loss, Graph::hinge_loss] {
        for (batch, classes) in [(1, 1), (7, 3), (130, 10), (3, 1001), (1, 60_000)] {
            let graph = loss_graph(classes, loss);
            let mut given = random_values(&graph, batch);
            given.inputs[0].iter_mut().for_each(|logit| *logit = f64::from(*logit as f32 * 16.0 + 100.0));
            given.inputs[1]
                .iter_mut()
                .for_each(|target| *target = f64::from(target.abs() as f32 / classes as f32));
            check_with(&graph, batch, &given, false);
        }
    }
}

#[test]
fn focal_and_hinge_losses_have_the_values_of_their_formulas() {
    let logits = [[2.0, 0.5, -1.0], [2.0, 1.5, -1.0], [0.25, -3.0, -2.0]];
    // For the label 0, whose probabilities are 0.785597, 0.603749 and 0.873993.
    for (loss, expected) in [
        (Graph::focal_loss as fn(&mut _, _, _) -> _, [0.011_092_8, 0.079_229_3, 0.002_138_4]),
        (Graph::hinge_loss, [0.0, 0.5, 0.75]),
    ] {
        let graph = loss_graph(3, loss);
        let mut given = random_values(&graph, 3);
        given.inputs = vec![logits.concat(), [1.0, 0.0, 0.0].repeat(3)];
        let losses = super::reference::run(&graph, 3, &given, true).output;
        assert!((0..3).all(|sample| (losses[4 * sample] - expected[sample]).abs() < 1e-7), "{losses:?}");
        check_with(&graph, 3, &given, false);
    }
}

#[test]
fn dropout_drops_its_share_anew_at_each_step_and_only_in_training() {
    let graph = graph(shape(10, 10, 7), |graph, x| graph.dropout(x, 0.25));
    let given = random_values(&graph, 30);
    in_every_profile(&devices().standard, |gpu| {
        let network = Network::new(gpu, &graph, 30, Passes::Training).unwrap();
        let kept = |step, seed| {
            network.set_clock(step, seed).unwrap();
            let [inferred, trained] = on_device(&network, &graph, &given);
            assert_same(gpu, &inferred.output, &given.inputs[0]);
            let kept = Vec::from_iter(trained.output.iter().map(|&value| value != 0.0));
            for (result, source) in [(&trained.output, &given.inputs[0]), (&trained.inputs[0], &given.output)]
            {
                let is_scaled = |i: usize| (result[i] - f64::from(kept[i]) * source[i] / 0.75).abs() < 1e-6;
                assert!((0..kept.len()).all(is_scaled));
            }
            kept
        };
        let first = kept(0, 0);
        let share_with =
            |other: Vec<bool>| first.iter().zip(other).filter(|&(&a, b)| a && b).count() as f64 / 21_000.0;
        // Four standard deviations are 0.014.
        assert!((share_with(kept(0, 0)) - 0.75).abs() < 0.014);
        for (step, seed) in [(1, 0), (0, 1), (0, 1 << 32)] {
            assert!((share_with(kept(step, seed)) - 0.75 * 0.75).abs() < 0.014);
        }
    });
}

#[test]
fn impossible_ops_are_refused() {
    let mut graph = Graph::default();
    let (x, y) = (graph.variable(shape(2, 2, 6)).unwrap(), graph.input(shape(3, 2, 6)).unwrap());
    graph.bias("twice", x).unwrap();
    let refusals = [
        (graph.conv("conv", x, Conv::new(4, 8)), "1 to 7"),
        (graph.conv("conv", x, Conv { padding: 0, ..Conv::new(4, 3) }), "too few"),
        (graph.conv("conv", x, Conv { groups: 4, ..Conv::new(4, 1) }), "4 groups"),
        (graph.conv("conv", x, Conv { groups: 0, ..Conv::new(4, 1) }), "0 groups"),
        (graph.dense("dense", x, usize::MAX / 2, false), "2 GiB"),
        (graph.pool(x, Pooling::Max, 3, 1), "too few"),
        (graph.add(x, y), "cannot be added"),
        (graph.concat(x, y), "cannot be concatenated"),
        (graph.dropout(x, f32::NAN), "below 1"),
        (graph.cross_entropy(x, x), "must be an input"),
        (graph.bias("twice", x), "two parameters"),
    ];
    for (result, cause) in refusals {
        assert!(
            result.as_ref().is_err_and(|error| error.to_string().contains(cause)),
            "{result:?} for {cause}"
        );
    }
}
