mod augment;
mod methods;

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::Value;

use super::feed::Feed;
use super::optimizer::Updater;
use super::{Checkpoint, Examples, Loss, Options, Recipe, Schedule, Training};
use crate::autodiff::tests::compare::{graph, shape};
use crate::autodiff::{Network, Passes};
use crate::data::{Dataset, Labels};
use crate::gpu::{Gpu, Recording};
use crate::kernels::tests::harness::{assert_close, assert_same, devices, in_every_profile};
use crate::nn::{Architecture, Input, Layer, Model};
use crate::{Error, Monitor, Shape};

fn pytorch() -> Value {
    serde_json::from_str(include_str!("../../../tests/fixtures/optimizers.json")).unwrap()
}

fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

#[test]
fn schedules_match_pytorch() {
    for (name, expected) in pytorch()["schedules"].as_object().unwrap() {
        let schedule: Schedule = serde_json::from_value(name.as_str().into()).unwrap();
        for (step, expected) in (0..).zip(numbers(expected)) {
            assert!((schedule.share(step, 40, 4) - expected).abs() < 1e-12, "{name} at {step}");
        }
        for steps in 1..8 {
            assert!(
                (0..steps).all(|step| (1e-9..=1.0).contains(&schedule.share(step, steps, steps / 2))),
                "{name} of {steps}"
            );
        }
    }
}

#[test]
fn optimizers_match_pytorch() {
    let (fixture, graph) = (pytorch(), graph(shape(1, 1, 6), |graph, x| graph.bias("all", x)));
    let model = model_for(&stripes(3, shape(3, 1, 1)));
    let floats = |list: &Value| Vec::from_iter(numbers(list).into_iter().map(|value| value as f32));
    for (name, expected) in fixture["optimizers"].as_object().unwrap() {
        let options = serde_json::json!({
            "optimizer": name, "schedule": "constant", "lr": 0.05, "momentum": 0.8, "weight_decay": 0.1
        });
        let recipe = Recipe::new(&serde_json::from_value(options).unwrap(), &model, 1).unwrap();
        in_every_profile(&devices().standard, |gpu| {
            let (network, mut update) =
                (Network::new(gpu, &graph, 1, Passes::Training).unwrap(), Recording::new(gpu));
            Updater::record(&mut update, &network, &recipe).unwrap().plan(&network, &recipe, 0..5).unwrap();
            gpu.write(network.parameters(), &floats(&fixture["start"])).unwrap();
            for (step, gradient) in (0..).zip(fixture["gradients"].as_array().unwrap()) {
                network.set_clock(step, 0).unwrap();
                gpu.write(network.gradients(), &floats(gradient)).unwrap();
                gpu.run(&update).unwrap();
            }
            assert_close(
                gpu,
                &gpu.download(network.parameters()).unwrap(),
                &[numbers(expected), vec![0.0; 2]].concat(),
                1e-6,
            );
        });
    }
}

/// Noisy images in which a sample's class is the line that is bright.
fn stripes(len: usize, shape: Shape) -> Dataset {
    let mut random = fastrand::Rng::with_seed(0);
    let value = |place: usize| {
        random.u8(..120) + 135 * u8::from(place % shape.values() / shape.line() == place / shape.values() % 3)
    };
    let pixels = Vec::from_iter((0..len * shape.values()).map(value));
    Dataset::from_values(
        &pixels,
        shape,
        Labels::from_numbers(&Vec::from_iter((0..len as i64).map(|sample| sample % 3))),
    )
    .unwrap()
}

/// With batch norm and dropout, whose state a checkpoint must hold too.
fn small_options() -> Options {
    let conv =
        Layer::Conv { channels: 4, kernel: None, stride: Some(2), padding: None, groups: None, bias: None };
    let layers = vec![conv, Layer::BatchNorm {}, Layer::Relu {}, Layer::Dropout { rate: 0.1 }];
    let model = Architecture::Stack { layers };
    Options {
        model,
        epochs: Some(3),
        batch: Some(16),
        lr: Some(0.03),
        optimizer: Some(super::Optimizer::Adam),
        ..Options::default()
    }
}

fn trained(gpu: &Gpu, dataset: &Dataset, options: &Options) -> Checkpoint {
    let mut examples = Examples::all(dataset);
    let validation = examples.hold_out(0.5, 0).unwrap();
    let mut training = Training::new(gpu, &examples, Some(&validation), options).unwrap();
    while training.next_epoch(&()).unwrap().is_some() {}
    training.checkpoint().unwrap()
}

#[test]
fn streaming_gives_the_same_bits_as_resident_data_and_both_learn() {
    // Each half is 48 KiB, where the cramped device binds 32.
    let (dataset, devices) = (stripes(502, shape(8, 8, 3)), devices());
    for (center, augment) in [(false, "none"), (true, "negative,flip,noise")] {
        let options = Options { center, augment: augment.parse().ok(), ..small_options() };
        for profile in devices.cramped.profiles() {
            let [resident, streamed] = [&devices.standard, &devices.cramped]
                .map(|gpu| trained(&gpu.with_profile(profile).unwrap(), &dataset, &options));
            assert!(resident == streamed);
            let epochs = &resident.record.epochs;
            assert!(
                epochs[2].loss < epochs[0].loss / 2.0 && epochs[2].validation_accuracy.unwrap() > 0.95,
                "{epochs:?}"
            );
        }
    }
}

struct StopsEvery(u32, AtomicU32);

impl Monitor for StopsEvery {
    fn should_stop(&self) -> bool {
        self.1.fetch_add(1, Ordering::Relaxed) + 1 >= self.0
    }
}

#[test]
fn a_run_restored_from_any_checkpoint_ends_with_the_same_bits() {
    let (dataset, devices) = (stripes(502, shape(8, 8, 3)), devices());
    let (schedule, loss, augment) =
        (Some(Schedule::Melter), Some(Loss::Mcce), "crop,erase,mixup,noise".parse().ok());
    let thesis = Options { schedule, loss, augment, ..small_options() };
    let mut examples = Examples::all(&dataset);
    let validation = examples.hold_out(0.5, 0).unwrap();
    for (gpu, options) in [(&devices.standard, small_options()), (&devices.cramped, thesis)] {
        let (mut saved, mut steps) = (None, Vec::new());
        let last = (2..).find_map(|patience| {
            let mut training = Training::new(gpu, &examples, Some(&validation), &options).unwrap();
            saved.iter().for_each(|checkpoint| training.restore(checkpoint).unwrap());
            let ended = matches!(training.next_epoch(&StopsEvery(patience, 0.into())), Ok(None));
            steps.push(training.record().step);
            saved = Some(training.checkpoint().unwrap());
            saved.clone().filter(|_| ended)
        });
        assert!(steps.iter().any(|step| step % 16 != 0), "{steps:?}");
        assert!(last.unwrap() == trained(gpu, &dataset, &options));
    }
}

#[test]
fn another_seed_gives_another_run() {
    let (dataset, gpu) = (stripes(60, shape(8, 8, 3)), &devices().standard);
    let [first, second] =
        [0, 1 << 32].map(|seed| trained(gpu, &dataset, &Options { seed, ..small_options() }));
    assert!(first.weights != second.weights);
}

#[test]
fn a_nan_names_its_step() {
    let dataset = stripes(60, shape(8, 8, 1));
    // The first step makes the weights huge, and the second overflows.
    let options =
        Options { lr: Some(1e30), schedule: Some(Schedule::Constant), batch: Some(8), ..Options::default() };
    in_every_profile(&devices().standard, |gpu| {
        let mut training = Training::new(gpu, &Examples::all(&dataset), None, &options).unwrap();
        assert!(matches!(training.next_epoch(&()), Err(Error::Diverged { step: 2, .. })));
    });
}

/// The inputs and the targets of each sample of an epoch, which with `options` is one of training.
fn batches(
    gpu: &Gpu,
    model: &Model,
    dataset: &Dataset,
    options: Option<&Options>,
) -> Vec<(Vec<f32>, Vec<f32>)> {
    let network = Network::new(gpu, &model.graph().unwrap(), 7, Passes::Inference).unwrap();
    let recipe = options.map(|options| Recipe::new(options, model, dataset.len()).unwrap());
    let mut feed = Feed::new(&network, model, &Examples::all(dataset), recipe.as_ref()).unwrap();
    recipe.iter().for_each(|recipe| feed.shuffle(recipe.seed).unwrap());
    let batch = |batch| {
        network.set_clock(batch as u32, recipe.map_or(0, |recipe| recipe.seed)).unwrap();
        feed.seek(batch).and_then(|_| gpu.run(&feed.next_batch)).unwrap();
        let [inputs, targets] = [0, 1].map(|input| gpu.download(network.input(input)).unwrap());
        Vec::from_iter(
            inputs.chunks(inputs.len() / 7).zip(targets.chunks(4)).map(|(x, y)| (x.to_vec(), y.to_vec())),
        )
    };
    (0..(dataset.len() * recipe.map_or(1, |recipe| recipe.augment.copies())).div_ceil(7))
        .flat_map(batch)
        .collect()
}

fn model_for(dataset: &Dataset) -> Model {
    let input = Input::fit(dataset, Examples::all(dataset).samples(), false).unwrap();
    Model {
        architecture: Architecture::Stack { layers: Vec::new() },
        input,
        classes: dataset.labels().names().to_vec(),
    }
}

#[test]
fn an_epoch_has_each_sample_once_with_its_label_and_then_fills_its_last_batch() {
    let labels = || Labels::from_numbers(&Vec::from_iter((0..20).map(|sample| sample % 3)));
    for (input, largest) in
        [(shape(3, 5, 1), 255u32), (shape(3, 3, 3), 4095), (shape(2, 1, 5), (1 << 20) - 1)]
    {
        let mut random = fastrand::Rng::with_seed(0);
        let values = Vec::from_iter((0..20 * input.values()).map(|_| random.u32(..=largest)));
        let dataset = Dataset::from_values(&values, input, labels()).unwrap();
        in_every_profile(&devices().standard, |gpu| {
            let in_order = batches(gpu, &model_for(&dataset), &dataset, None);
            for (sample, (x, y)) in in_order.iter().enumerate().map(|(place, pair)| (place % 20, pair)) {
                let pixels = values[sample * input.values()..][..input.values()].chunks(input.channels);
                let padded = |pixel: &[u32]| {
                    let scaled = |i| pixel.get(i).map_or(0.0, |&value| f64::from(value) / f64::from(largest));
                    Vec::from_iter((0..input.channels.next_multiple_of(4)).map(scaled))
                };
                assert_close(gpu, x, &Vec::from_iter(pixels.flat_map(padded)), 2e-7);
                assert_same(gpu, y, &[0, 1, 2, 3].map(|class| f32::from(class == sample % 3)));
            }
            let [one, other] = [1, 2].map(|seed| {
                batches(gpu, &model_for(&dataset), &dataset, Some(&Options { seed, ..Options::default() }))
            });
            assert!(one != other && one != in_order && one[20] == one[0]);
            assert!(in_order.iter().all(|pair| one[..20].contains(pair)));
        });
    }
}

#[test]
fn features_are_standardised_whatever_their_scale() {
    let rows = [[1000.0f32, 0.001, 5.0], [3000.0, -0.001, 5.0]];
    let dataset =
        Dataset::from_values(rows.as_flattened(), Shape::vector(3), Labels::from_numbers(&[0, 1])).unwrap();
    let gpu = &devices().standard;
    let inputs = Vec::from_iter(
        batches(gpu, &model_for(&dataset), &dataset, None).into_iter().take(2).flat_map(|(x, _)| x),
    );
    assert_close(gpu, &inputs, &[-1.0, 1.0, 0.0, 0.0, 1.0, -1.0, 0.0, 0.0], 1e-6);
}

#[test]
fn other_data_is_scaled_as_the_training_data_was() {
    let images = |values: [f32; 4], channels| {
        Dataset::from_values(&values.repeat(channels), shape(2, 2, channels), Labels::none(1)).unwrap()
    };
    let [bytes, dark, shares, deep] =
        [[0.0, 1.0, 2.0, 255.0], [0.0, 1.0, 2.0, 3.0], [0.0, 0.5, 0.5, 1.0], [0.0, 1.0, 2.0, 60000.0]]
            .map(|values| images(values, 1));
    let divisor = |trained: &Dataset, given: &Dataset| {
        model_for(trained).input.divisor_for(given).map_err(|error| error.to_string())
    };
    assert_eq!(
        [divisor(&bytes, &dark), divisor(&bytes, &shares), divisor(&shares, &dark)],
        [Ok(255.0), Ok(1.0), Ok(255.0)]
    );
    assert!(divisor(&bytes, &deep).unwrap_err().contains("--scale") && divisor(&deep, &bytes).is_err());
    assert_eq!(divisor(&bytes, &deep.with_divisor(7.0).unwrap()), Ok(7.0));
    let [twelve_bits, signed, resampled] =
        [[0.0, 1.0, 2.0, 4000.0], [-1.0, 0.0, 0.5, 1.0], [-3.5, 0.0, 9.5, 260.0]]
            .map(|values| images(values, 1));
    assert!(
        [(&twelve_bits, &bytes), (&bytes, &signed), (&signed, &bytes)]
            .iter()
            .all(|(a, b)| divisor(a, b).is_err())
    );
    assert_eq!([divisor(&bytes, &resampled), divisor(&signed, &shares)], [Ok(255.0), Ok(1.0)]);
    let colour = images([0.0, 1.0, 2.0, 255.0], 3);
    assert!(divisor(&colour, &bytes).is_ok() && divisor(&bytes, &colour).unwrap_err().contains("grey"));
}

#[test]
fn a_share_of_each_class_is_held_out_and_a_subset_stays_whole() {
    let labels = Labels::from_numbers(&[vec![0; 100], vec![1; 10], vec![2; 1]].concat());
    let dataset = Dataset::from_values(&[0u8; 111], Shape::vector(1), labels).unwrap();
    let per_class = |examples: &Examples| {
        [0..100, 100..110, 110..111]
            .map(|class| examples.samples().iter().filter(|sample| class.contains(*sample)).count())
    };

    let mut all = Examples::all(&dataset);
    let held = all.hold_out(0.29, 0).unwrap();
    assert_eq!([per_class(&held), per_class(&all)], [[29, 2, 0], [71, 8, 1]]);
    assert!(held.samples().iter().all(|sample| !all.samples().contains(sample)));
    assert_ne!(held.samples(), Examples::all(&dataset).hold_out(0.29, 1).unwrap().samples());

    let mut subset = Examples::new(&dataset, (50..110).collect()).unwrap();
    let held = subset.hold_out(0.2, 0).unwrap();
    assert_eq!([per_class(&held), per_class(&subset)], [[20, 2, 0], [50, 8, 0]]);
}
