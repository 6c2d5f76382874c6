use super::verdict::judge;
use super::{Accuracies, Depth, Verdict, diagnose};
use crate::autodiff::tests::compare::{random_values, shape};
use crate::autodiff::tests::reference::{self, Values};
use crate::autodiff::{Conv, Graph, Weights};
use crate::data::{Dataset, Labels};
use crate::design::Ebcle;
use crate::kernels::tests::harness::{assert_close, devices, in_every_profile};
use crate::kernels::tests::reference::{local_entropies, mean, snr};
use crate::nn::Architecture;
use crate::train::{Examples, Options};

/// The mean over the maps, each on its own scale.
fn entropy_of(sample: &[f64], channels: usize) -> f64 {
    let of_map = |channel: usize| {
        let map = Vec::from_iter(sample[channel..].iter().copied().step_by(channels));
        let [lowest, highest] = [f64::min, f64::max].map(|pick| map.iter().copied().reduce(pick).unwrap());
        let levels = Vec::from_iter(
            map.iter().map(|value| (255.0 * (value - lowest) / (highest - lowest)).round() as u8),
        );
        mean(&local_entropies(&levels, shape(6, 6, 1), 1))
    };
    mean(&Vec::from_iter((0..channels).map(of_map)))
}

/// A plain DenseNet's stem and first layer, up to the ReLU that follows both, with the model's own parameters first.
fn dense_start() -> crate::Result<Graph> {
    let mut graph = Graph::default();
    let x = graph.input(shape(6, 6, 3)).and_then(|x| graph.conv("stem", x, Conv::new(6, 3)))?;
    let y = graph.batch_norm("first", x).and_then(|y| graph.relu(y))?;
    let both = graph.conv("layer", y, Conv::new(3, 3)).and_then(|y| graph.concat(x, y))?;
    let z = graph.batch_norm("second", both).and_then(|z| graph.relu(z))?;
    graph.concat(y, z).map(|_| graph)
}

#[test]
fn each_layer_is_measured_after_the_relu_that_its_channels_reach() {
    let mut random = fastrand::Rng::with_seed(0);
    let pixels = Vec::from_iter((0..300 * 108).map(|_| random.u8(..4) * 85));
    let labels = Labels::from_numbers(&Vec::from_iter((0..300).map(|sample| sample % 2)));
    let dataset = Dataset::from_values(&pixels, shape(6, 6, 3), labels).unwrap();
    let options =
        Options { model: Architecture::Densenet { depth: 7, growth: 3, blocks: 1 }, ..Options::default() };
    let (examples, start) = (Examples::all(&dataset), dense_start().unwrap());
    let model = examples.model(&options).unwrap();

    let inputs = vec![Vec::from_iter(pixels.iter().map(|&pixel| f64::from(pixel) / 255.0))];
    let mut given = Values { inputs, ..random_values(&start, 300) };
    // The batch norms pass every channel on, but for the second layer's last.
    for norm in [1, 4] {
        given.parameters[norm].fill(1.0);
        given.parameters[norm + 1].fill(1.0);
    }
    given.parameters[5][8] = -100.0;
    let graph = model.graph().unwrap();
    let mut weights = Weights::zeros(&graph);
    for ((list, flat), values) in
        weights.lists_mut(&graph).into_iter().zip([&given.parameters, &given.statistics])
    {
        list.iter()
            .zip(values)
            .for_each(|(one, values)| one.write(flat, values.iter().map(|&value| value as f32)));
    }

    let output = reference::run(&start, 300, &given, false).output;
    let figures = |samples: Vec<f64>, channels: usize| {
        let samples = || samples.chunks(36 * channels);
        let entropies = Vec::from_iter(samples().map(|sample| entropy_of(sample, channels)));
        [mean(&entropies), mean(&Vec::from_iter(samples().filter_map(snr)))]
    };
    let of_channels = |channels: std::ops::Range<usize>| {
        figures(
            output.chunks(15).flat_map(|pixel| pixel[channels.clone()].to_vec()).collect(),
            channels.len(),
        )
    };
    let expected = [figures(given.inputs[0].clone(), 3), of_channels(0..6), of_channels(12..15)];
    in_every_profile(&devices().standard, |gpu| {
        let diagnosis = diagnose(gpu, &model, &weights, &examples, None, &()).unwrap();
        let found =
            std::iter::once(diagnosis.input).chain(diagnosis.layers.iter().map(|layer| layer.activations));
        let found = Vec::from_iter(found.flat_map(|own| [own.local_entropy_bits, own.snr.unwrap()]));
        assert_close(gpu, &found, expected.as_flattened(), 1e-4);
        let saturated =
            Vec::from_iter(diagnosis.layers.iter().map(|layer| (&*layer.name, layer.saturated_channels)));
        assert_eq!(saturated, [("stem", 0), ("blocks.0.0.0.conv", 1)]);
        assert!(diagnosis.advice[0].contains("1 of the 3 channels") && diagnosis.verdict == Verdict::Neither);
    });
}

#[test]
fn a_verdict_needs_both_its_sign_and_its_accuracies() {
    for (model, indicator, training_accuracy, validation_accuracy, expected, advice) in [
        ("resnet-8", true, 0.7, Some(0.68), Verdict::Overflow, "--width 32"),
        ("resnet-8", true, 0.78, Some(0.44), Verdict::Overflow, "crop,flip; after that, widen"),
        ("resnet-8", false, 0.7, Some(0.68), Verdict::Neither, "--epochs"),
        ("resnet-8", true, 0.7, Some(0.93), Verdict::Neither, ""),
        ("compact", true, 0.89, None, Verdict::Overflow, "--width 56"),
        ("resnet-32", true, 0.99, Some(0.93), Verdict::Underflow, "--model resnet-26"),
        ("densenet-40", true, 0.8, Some(0.6), Verdict::Underflow, "--model densenet-16"),
        ("resnet-32", true, 0.99, Some(0.95), Verdict::Neither, ""),
        ("resnet-32", true, 0.99, None, Verdict::Neither, ""),
        ("resnet-26", true, 0.99, Some(0.8), Verdict::Neither, "--augment"),
    ] {
        let architecture = Architecture::named(model).unwrap();
        let depth = Depth::of(&architecture, Ebcle::for_entropy(5.03));
        let accuracies = Accuracies { training_accuracy, validation_accuracy, augmented_accuracy: None };
        let (verdict, reason, given) = judge(&architecture, &[], indicator, depth, Some(accuracies));
        assert!(verdict == expected && given.join("; ").contains(advice), "{model}: {reason}, {given:?}");
        assert_eq!(given.is_empty(), advice.is_empty());
    }
}
