//! Kernel entropy, and the term of MCCE with its smooth twin.

use super::compare::{graph, on_device, random_values, shape};
use super::reference::{self, Values};
use crate::autodiff::ops::mcce::TWIN_WIDTH;
use crate::autodiff::{Conv, Graph, KernelEntropy, Network, Passes, Weights};
use crate::gpu::Gpu;
use crate::kernels::tests::harness::{assert_close, devices, in_every_profile};
use crate::kernels::tests::reference::{local_entropies, mean};

const IMAGE_ENTROPY: f64 = 2.5;

/// Layers with every kind of padding and grouping, and MCCE's term if there is an image entropy.
fn chain(image_entropy: Option<f64>) -> Graph {
    graph(shape(3, 3, 3), |graph, mut x| {
        graph.conv("unused", x, Conv::new(2, 3))?;
        for (layer, (channels, kernel, groups)) in
            [(5, 3, 1), (6, 1, 1), (6, 5, 6), (8, 2, 2), (1, 7, 1)].into_iter().enumerate()
        {
            x = graph.conv(&format!("conv{layer}"), x, Conv { groups, ..Conv::new(channels, kernel) })?;
        }
        let loss = graph.global_pool(x)?;
        image_entropy.map_or(Ok(loss), |bits| graph.mcce(loss, bits))
    })
}

/// Weights that often share a level, and none of which lies near the border between two.
fn crowded(graph: &Graph) -> Values {
    let (mut given, mut random) = (random_values(graph, 2), fastrand::Rng::with_seed(0));
    for (layer, weights) in given.parameters.iter_mut().enumerate() {
        weights.fill_with(|| f64::from(random.u8(100..108)) + 0.6 * (random.f64() - 0.5));
        weights[..2].copy_from_slice(&[255.0, 0.0]);
        // Some layers lie wholly on one side of the zeros that pad them.
        let origin = [128.0, -20.0, 300.0][layer % 3];
        weights.iter_mut().for_each(|weight| *weight = f64::from((*weight - origin) as f32 / 2048.0));
    }
    given
}

fn range(weights: &[f64]) -> [f64; 2] {
    [f64::min, f64::max].map(|pick| weights.iter().copied().reduce(pick).unwrap())
}

/// The parameters that count, and the side of each one's slices.
fn measured(graph: &Graph) -> impl Iterator<Item = (usize, usize)> {
    graph.parameters().iter().map(|one| one.dims()[3]).enumerate().skip(1).filter(|&(_, side)| side > 1)
}

/// The entropy of each slice of each layer, with the ranges of `scaled_as`.
fn by_slice(
    graph: &Graph,
    weights: &[Vec<f64>],
    scaled_as: &[Vec<f64>],
    entropy: fn(&[f64], usize) -> f64,
) -> Vec<Vec<f64>> {
    let of_layer = |(layer, side): (usize, usize)| {
        let [lowest, highest] = range(&scaled_as[layer]);
        let levels = Vec::from_iter(
            weights[layer].iter().map(|weight| 255.0 * (weight - lowest) / (highest - lowest)),
        );
        levels.chunks(side * side).map(|slice| entropy(slice, side)).collect()
    };
    measured(graph).map(of_layer).collect()
}

fn exact(levels: &[f64], side: usize) -> f64 {
    mean(&local_entropies(
        &Vec::from_iter(levels.iter().map(|level| level.round() as u8)),
        shape(side, side, 1),
        1,
    ))
}

fn twin(levels: &[f64], side: usize) -> f64 {
    let of_disk = |centre: usize| {
        let is_near = |&place: &usize| {
            (place / side).abs_diff(centre / side) + (place % side).abs_diff(centre % side) <= 1
        };
        let disk = Vec::from_iter(
            (0..levels.len()).filter(is_near).map(|place| levels[place] / f64::from(TWIN_WIDTH)),
        );
        let share = |a: f64| mean(&Vec::from_iter(disk.iter().map(|b| (-(a - b).powi(2) / 2.0).exp())));
        mean(&Vec::from_iter(disk.iter().map(|&a| -share(a).log2())))
    };
    mean(&Vec::from_iter((0..levels.len()).map(of_disk)))
}

fn measure(gpu: &Gpu, graph: &Graph, parameters: &[Vec<f64>]) -> (f64, Vec<f64>) {
    let (network, mut weights) =
        (Network::new(gpu, graph, 1, Passes::Inference).unwrap(), Weights::zeros(graph));
    for (one, values) in graph.parameters().iter().zip(parameters) {
        one.write(&mut weights.parameters, values.iter().map(|&value| value as f32));
    }
    let meter = KernelEntropy::new(&network, graph).unwrap().unwrap();
    assert_eq!(meter.measure().unwrap().mean, 0.0);
    let bits = network.load(&weights).and_then(|()| meter.measure()).unwrap();
    (bits.mean, bits.layers)
}

#[test]
fn kernel_entropy_is_the_mean_local_entropy_of_the_slices() {
    let (single, chain) =
        (graph(shape(3, 3, 1), |graph, x| graph.conv("conv", x, Conv::new(1, 3))), chain(None));
    let weights = crowded(&chain).parameters;
    let slices = by_slice(&chain, &weights, &weights, exact);
    in_every_profile(&devices().standard, |gpu| {
        let nine_levels = Vec::from_iter((0..9).map(f64::from));
        assert_close(gpu, &[measure(gpu, &single, &[nine_levels]).0], &[1.851309], 1e-6);
        let (all, layers) = measure(gpu, &chain, &weights);
        assert_close(gpu, &[all], &[mean(&slices.concat())], 1e-6);
        assert_close(gpu, &layers, &Vec::from_iter(slices.iter().map(|layer| mean(layer))), 1e-6);
    });
}

#[test]
fn mcce_has_the_exact_value_and_the_finite_differences_of_its_twin() {
    let (plain, graph) = (chain(None), chain(Some(IMAGE_ENTROPY)));
    let given = Values { output: vec![0.25, 0.5], ..crowded(&graph) };
    let term = |weights: &[Vec<f64>], entropy| {
        1.0 - mean(&by_slice(&graph, weights, &given.parameters, entropy).concat()) / IMAGE_ENTROPY
    };
    let mut expected = reference::run(&plain, 2, &given, true);
    let inferred = expected.output.clone();
    expected.output.iter_mut().for_each(|loss| *loss += term(&given.parameters, exact));
    for (layer, _) in measured(&graph) {
        for place in 0..given.parameters[layer].len() {
            let [below, above] = [-1e-7, 1e-7].map(|step| {
                let mut weights = given.parameters.clone();
                weights[layer][place] += step;
                term(&weights, twin)
            });
            expected.parameters[layer][place] += 0.75 * (above - below) / 2e-7;
        }
    }
    let slopes = expected.parameters.concat();
    assert!(slopes.iter().filter(|slope| slope.abs() > 0.1).count() > 100);
    in_every_profile(&devices().standard, |gpu| {
        let [inference, training] =
            on_device(&Network::new(gpu, &graph, 2, Passes::Training).unwrap(), &graph, &given);
        assert_close(gpu, &inference.output, &inferred, 1e-6);
        assert_close(gpu, &training.output, &expected.output, 1e-6);
        assert_close(gpu, &training.parameters.concat(), &slopes, 2e-4);
    });
}

#[test]
fn the_gradient_of_mcce_raises_a_low_entropy_and_leaves_a_high_one() {
    let gpu = &devices().standard;
    let gradients = |graph: &Graph, given: &Values| {
        let [_, training] = on_device(&Network::new(gpu, graph, 2, Passes::Training).unwrap(), graph, given);
        training.parameters
    };
    let graph = chain(Some(IMAGE_ENTROPY));
    // With inputs of zero, the loss itself has no gradient.
    let mut given = Values { output: vec![0.5; 2], ..crowded(&graph) };
    given.inputs[0].fill(0.0);
    let before = measure(gpu, &graph, &given.parameters).0;
    for _ in 0..10 {
        let slopes = gradients(&graph, &given).concat();
        given.parameters.iter_mut().flatten().zip(slopes).for_each(|(weight, slope)| *weight -= 1e-3 * slope);
    }
    let after = measure(gpu, &graph, &given.parameters).0;
    assert!(after > before + 0.2, "from {before} to {after}");

    let given = crowded(&graph);
    assert!(gradients(&chain(Some(before - 0.01)), &given) == gradients(&chain(None), &given));
    assert!(gradients(&chain(Some(before + 0.01)), &given) != gradients(&chain(None), &given));
}
