//! MELTER, MCCE and runs that start from others.

use super::{small_options, stripes, trained};
use crate::autodiff::Weights;
use crate::autodiff::tests::compare::shape;
use crate::data::{Dataset, Labels};
use crate::kernels::tests::harness::devices;
use crate::kernels::tests::reference::{local_entropies, mean};
use crate::nn::Architecture;
use crate::train::{Examples, Loss, Options, Schedule, Training, predict};

fn rates(schedule: Schedule, image_entropy: f64, epochs: usize) -> Vec<f64> {
    (0..epochs).map(|done| 0.1 * schedule.factor(image_entropy, std::iter::repeat_n(1.85, done))).collect()
}

#[test]
fn melter_gives_the_check_sequences() {
    for (schedule, image_entropy, expected) in [
        (
            Schedule::Melter,
            2.2,
            &[
                0.1, 0.28571, 0.40816, 0.38873, 0.27766, 0.15866, 0.07555, 0.03084, 0.01101, 0.0035, 0.001,
                0.1, 0.28571,
            ][..],
        ),
        (Schedule::Melter, 1.04, &[0.1, 0.12346, 0.07621, 0.03136, 0.00968, 0.1]),
        (Schedule::Melter, 2.08, &[0.1, 0.4, 0.8, 1.0, 1.0, 0.8]),
        // Where Λ = μ the distance is its floor.
        (Schedule::Melter, 1.85, &[0.1, 0.4, 0.8, 1.0, 1.0, 0.8, 0.53333]),
        (Schedule::MelterControl, 2.2, &[0.1, 0.1, 0.05, 0.01667, 0.00417, 0.00083, 0.1]),
        (Schedule::Constant, 2.2, &[0.1; 3]),
    ] {
        let rates = rates(schedule, image_entropy, expected.len());
        assert!(
            rates.iter().zip(expected).all(|(rate, expected)| (rate - expected).abs() < 5e-6),
            "{rates:?}"
        );
    }
    assert!(rates(Schedule::Melter, 1.85, 300).iter().all(|rate| (0.005..=1.0).contains(rate)));
}

#[test]
fn melter_follows_the_measured_entropies_and_ends_with_its_best_weights() {
    // With labels that say nothing of the images, later epochs validate no better.
    let mut random = fastrand::Rng::with_seed(0);
    let pixels = Vec::from_iter((0..120 * 64).map(|_| random.u8(..3) * 127));
    let labels = Labels::from_numbers(&Vec::from_iter((0..120).map(|sample| sample % 3)));
    let (dataset, gpu) =
        (Dataset::from_values(&pixels, shape(8, 8, 1), labels).unwrap(), &devices().standard);
    let mut examples = Examples::all(&dataset);
    let held = examples.hold_out(0.5, 0).unwrap();
    let options = Options {
        schedule: Some(Schedule::Melter),
        epochs: Some(8),
        lr: None,
        optimizer: None,
        ..small_options()
    };
    let mut training = Training::new(gpu, &examples, Some(&held), &options).unwrap();
    let epochs = Vec::from_iter(std::iter::from_fn(|| training.next_epoch(&()).unwrap()));

    let of_image =
        |&sample: &u32| mean(&local_entropies(&pixels[64 * sample as usize..][..64], shape(8, 8, 1), 1));
    let image_entropy = mean(&Vec::from_iter(examples.samples().iter().map(of_image)));
    assert!((training.image_entropy().unwrap() - image_entropy).abs() < 1e-6);
    let second = 0.1 / (epochs[0].kernel_entropy_bits.unwrap() - image_entropy);
    assert!(epochs[0].learning_rate == 0.1 && (epochs[1].learning_rate - second).abs() < 1e-6, "{epochs:?}");

    let best = training.record().result().unwrap();
    assert!(
        best.epoch < 8 && epochs.iter().all(|epoch| epoch.validation_accuracy <= best.validation_accuracy)
    );
    assert_eq!(training.score(&held, &()).unwrap().map(|scores| scores.loss), best.validation_loss);
    assert!(training.cautions().is_empty());

    // The device must have stepped at those rates, and not at the first.
    let constant = Options { schedule: Some(Schedule::Constant), lr: Some(0.1), ..options };
    let others = trained(gpu, &dataset, &constant).record.epochs;
    assert!(others[0].loss == epochs[0].loss && others[1].loss != epochs[1].loss);
}

#[test]
fn mcce_changes_the_weights_only_where_the_images_have_more_entropy_than_the_kernels() {
    let (noisy, gpu) = (stripes(60, shape(8, 8, 3)), &devices().standard);
    let lines =
        Vec::from_iter((0..60 * 192).map(|place| 255 * u8::from(place % 192 / 24 == place / 192 % 3)));
    let clean = Dataset::from_values(&lines, shape(8, 8, 3), noisy.labels().clone()).unwrap();
    for (dataset, is_active) in [(&noisy, true), (&clean, false)] {
        let [(plain, _), (mcce, cautions)] = [Loss::CrossEntropy, Loss::Mcce].map(|loss| {
            let options = Options { loss: Some(loss), ..small_options() };
            let mut training = Training::new(gpu, &Examples::all(dataset), None, &options).unwrap();
            while training.next_epoch(&()).unwrap().is_some() {}
            (training.checkpoint().unwrap(), training.cautions())
        });
        assert_eq!([plain.weights != mcce.weights, plain.record != mcce.record], [is_active; 2]);
        assert_eq!(cautions.iter().any(|note| note.starts_with("MCCE equals cross-entropy")), !is_active);
    }
}

#[test]
fn a_run_starts_from_all_of_another_but_its_head() {
    let (colour, gpu) = (stripes(30, shape(8, 8, 3)), &devices().standard);
    let options =
        Options { model: Architecture::Resnet { depth: 8, width: 4 }, epochs: Some(1), ..Options::default() };
    let (model, weights) =
        (Examples::all(&colour).model(&options).unwrap(), trained(gpu, &colour, &options).weights);
    let started = |dataset: &Dataset, options: &Options| {
        let mut training = Training::new(gpu, &Examples::all(dataset), None, options)?;
        training.start_from(&model, &weights)?;
        Ok::<_, crate::Error>((training.model().clone(), training.checkpoint()?.weights))
    };

    let (graph, (_, start)) =
        (model.graph().unwrap(), started(&stripes(30, shape(12, 12, 3)), &options).unwrap());
    let fresh = Weights::seeded(&graph, 0);
    for one in graph.parameters() {
        let source = if one.name().starts_with("head.") { &fresh } else { &weights };
        assert!(
            one.read(&start.parameters) == one.read(&source.parameters) && fresh != weights,
            "{}",
            one.name()
        );
    }
    assert_eq!(start.statistics, weights.statistics);

    // Given the old head again, the grey network answers as the one for colour does.
    let grey = stripes(30, shape(8, 8, 1));
    let (grey_model, mut start) = started(&grey, &options).unwrap();
    for (own, old) in grey_model.graph().unwrap().parameters().iter().zip(graph.parameters()).rev().take(2) {
        own.write(&mut start.parameters, old.read(&weights.parameters));
    }
    let [of_grey, of_colour] = [(&grey_model, &start), (&model, &weights)]
        .map(|(model, weights)| predict(gpu, model, weights, &Examples::all(&grey), &()).unwrap().samples);
    assert!(of_grey.iter().zip(of_colour).all(|(one, other)| (one.loss - other.loss).abs() < 1e-5));

    let refusal = |dataset, options| started(&dataset, &options).unwrap_err().to_string();
    assert!(refusal(stripes(30, shape(8, 8, 4)), options).contains("channels"));
    assert!(refusal(grey, small_options()).contains("another network"));
}
