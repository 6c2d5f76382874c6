//! Each augmented sample must be one that the plain rule could give, and each of those must come as often as it should.

use std::collections::BTreeSet;

use super::{batches, model_for, small_options, stripes};
use crate::autodiff::tests::compare::shape;
use crate::data::{Dataset, Labels};
use crate::gpu::Gpu;
use crate::kernels::Moments;
use crate::kernels::tests::harness::{assert_close, devices, in_every_profile};
use crate::train::{Augment, Examples, Options, Training, predict};

const HEIGHT: i32 = 8;
const WIDTH: i32 = 16;
const LEN: usize = 630;

/// Of the image that all samples of a class share. None is zero.
fn pixel(class: usize, y: i32, x: i32, channel: usize) -> u8 {
    (1 + (class * 89 + channel * 41 + (y * WIDTH + x) as usize * (class + 1)) % 255) as u8
}

/// An image as the network gets it, with each pixel from the `source`, or else zero.
fn image(class: usize, source: impl Fn(i32, i32) -> Option<(i32, i32)>) -> Vec<f64> {
    let value = |place: i32| {
        let is_real =
            |&(y, x): &(i32, i32)| (0..HEIGHT).contains(&y) && (0..WIDTH).contains(&x) && place % 4 < 3;
        let from = source(place / 4 / WIDTH, place / 4 % WIDTH).filter(is_real);
        from.map_or(0.0, |(y, x)| f64::from(pixel(class, y, x, place as usize % 4)) / 255.0)
    };
    (0..4 * HEIGHT * WIDTH).map(value).collect()
}

fn plain(class: usize) -> Vec<f64> {
    image(class, |y, x| Some((y, x)))
}

fn negated(image: Vec<f64>) -> Vec<f64> {
    image.into_iter().map(|value| if value > 0.0 { 1.0 - value } else { 0.0 }).collect()
}

fn is_same(actual: &[f32], expected: &[f64]) -> bool {
    actual.iter().zip(expected).all(|(&actual, expected)| (f64::from(actual) - expected).abs() < 1e-6)
}

/// An epoch's inputs and targets, each with the class that has the highest target.
fn epoch(gpu: &Gpu, augment: &str, options: Options) -> Vec<(Vec<f32>, Vec<f32>, usize)> {
    let value = |i: usize| pixel(i / 384 % 3, (i % 384 / 48) as i32, (i % 48 / 3) as i32, i % 3);
    let labels = Labels::from_numbers(&Vec::from_iter((0..LEN as i64).map(|sample| sample % 3)));
    let dataset =
        Dataset::from_values(&Vec::from_iter((0..LEN * 384).map(value)), shape(8, 16, 3), labels).unwrap();
    let options = Options { augment: Some(augment.parse().unwrap()), ..options };
    let with_class = |(x, y): (_, Vec<f32>)| {
        let class = (0..3).max_by(|&a, &b| y[a].total_cmp(&y[b])).unwrap();
        (x, y, class)
    };
    batches(gpu, &model_for(&dataset), &dataset, Some(&options)).into_iter().map(with_class).collect()
}

/// How often each of a class's `candidates` comes. Nothing else may.
fn counts(gpu: &Gpu, augment: &str, candidates: impl Fn(usize) -> Vec<Vec<f64>>) -> Vec<usize> {
    let candidates = [0, 1, 2].map(candidates);
    let mut counts = vec![0; candidates[0].len()];
    for (x, y, class) in epoch(gpu, augment, Options::default()) {
        assert_eq!(y[class], 1.0);
        counts[candidates[class].iter().position(|candidate| is_same(&x, candidate)).expect(augment)] += 1;
    }
    counts
}

#[test]
fn negatives_are_added_or_take_the_place_of_the_images() {
    let devices = devices();
    for gpu in [&devices.standard, &devices.cramped] {
        in_every_profile(gpu, |gpu| {
            let both = |class| vec![plain(class), negated(plain(class))];
            assert_eq!(
                [counts(gpu, "negative", both), counts(gpu, "negative-only", both)],
                [[LEN, LEN], [0, LEN]]
            );
        });
    }
}

#[test]
fn the_negative_of_dark_pixels_follows_their_scale() {
    let dark =
        || Dataset::from_values(&[0u8, 14, 0, 14], shape(2, 1, 1), Labels::from_numbers(&[0, 1])).unwrap();
    let (options, gpu) =
        (Options { augment: "negative-only".parse().ok(), ..Options::default() }, &devices().standard);
    for (dataset, white) in [(dark(), 15.0), (dark().with_divisor(255.0).unwrap(), 255.0)] {
        let (x, _) = &batches(gpu, &model_for(&dataset), &dataset, Some(&options))[0];
        assert_close(gpu, &[x[0], x[4]], &[1.0, 1.0 - 14.0 / white], 1e-6);
    }
}

#[test]
fn every_shift_and_both_flips_come_evenly() {
    let mirrored = |class| image(class, |y, x| Some((y, WIDTH - 1 - x)));
    let shifted = |class, shift: i32, flips: bool| {
        image(class, |y, x| Some((y + shift / 5 - 1, if flips { WIDTH - 1 - x } else { x } + shift % 5 - 2)))
    };
    in_every_profile(&devices().standard, |gpu| {
        // Each range reaches four deviations from the mean.
        let flips = counts(gpu, "flip", |class| vec![plain(class), mirrored(class)]);
        assert!(flips.iter().all(|count| (265..365).contains(count)), "{flips:?}");
        let crops = counts(gpu, "crop", |class| (0..15).map(|shift| shifted(class, shift, false)).collect());
        assert!(crops.iter().all(|count| (17..67).contains(count)), "{crops:?}");
        let all = |class| (0..30).map(|case| negated(shifted(class, case / 2, case % 2 == 1))).collect();
        assert!(counts(gpu, "negative-only,crop,flip", all).iter().all(|count| (3..39).contains(count)));
    });
}

#[test]
fn half_of_the_images_lose_one_box() {
    in_every_profile(&devices().standard, |gpu| {
        let (mut shares, mut corners) = (Vec::new(), BTreeSet::new());
        for (x, _, class) in epoch(gpu, "erase", Options::default()) {
            let blank = Vec::from_iter((0..HEIGHT * WIDTH).filter(|&place| x[4 * place as usize] == 0.0));
            let (first, last) = (*blank.first().unwrap_or(&1), *blank.last().unwrap_or(&0));
            let is_in_box = |y, x| {
                (first / WIDTH..=last / WIDTH).contains(&y) && (first % WIDTH..=last % WIDTH).contains(&x)
            };
            assert_close(gpu, &x, &image(class, |y, x| (!is_in_box(y, x)).then_some((y, x))), 1e-6);
            shares.extend((!blank.is_empty()).then_some(blank.len() as f64 / 128.0));
            corners.extend([first, last].into_iter().filter(|_| !blank.is_empty()));
        }
        let mean = shares.iter().sum::<f64>() / shares.len() as f64;
        assert!(
            (265..365).contains(&shares.len()) && (mean - 0.175).abs() < 0.02,
            "{} of {mean}",
            shares.len()
        );
        assert!(shares.iter().all(|&share| share < 0.42) && corners.contains(&0) && corners.contains(&127));
    });
}

#[test]
fn mixup_mixes_images_and_targets_by_one_even_share() {
    in_every_profile(&devices().standard, |gpu| {
        let mut shares = Moments::default();
        for (x, y, class) in epoch(gpu, "mixup", Options { label_smoothing: Some(0.3), ..Options::default() })
        {
            let weights = [0, 1, 2].map(|class| (f64::from(y[class]) - 0.1) / 0.7);
            let images = [0, 1, 2].map(plain);
            let mixed = |place: usize| (0..3).map(|class| weights[class] * images[class][place]).sum();
            assert_close(gpu, &x, &Vec::from_iter((0..x.len()).map(mixed)), 1e-6);
            assert_close(gpu, &[weights.iter().sum::<f64>(), y[3].into()], &[1.0, 0.0], 1e-6);
            if weights[class] < 0.99999 {
                shares.merge(Moments::of(weights[class]));
            }
        }
        // Two in three partners have another class, and the larger share is even in ½..1.
        assert!((370..470).contains(&shares.count()), "{shares:?}");
        assert_close(gpu, &[shares.mean(), shares.deviation()], &[0.75, 0.5 / 12f64.sqrt()], 0.025);
    });
}

#[test]
fn noise_is_gaussian_and_differs_everywhere() {
    in_every_profile(&devices().standard, |gpu| {
        for (augment, noise, deviation) in [("noise", None, 0.1), ("noise", Some(0.25), 0.25)] {
            let (mut draws, images) = (Vec::new(), [0, 1, 2].map(plain));
            for (x, _, class) in epoch(gpu, augment, Options { noise, ..Options::default() }) {
                assert!(x.iter().skip(3).step_by(4).all(|&padding| padding == 0.0));
                let real = x.iter().zip(&images[class]).filter(|(_, clean)| **clean > 0.0);
                draws.extend(real.map(|(&noisy, clean)| (f64::from(noisy) - clean) / deviation));
            }
            let mean = |term: &dyn Fn(usize) -> f64| (0..200_000).map(term).sum::<f64>() / 200_000.0;
            assert_close(gpu, &[1, 2].map(|power| mean(&|i| draws[i].powi(power))), &[0.0, 1.0], 0.013);
            assert_close(gpu, &[mean(&|i| f64::from(draws[i].abs() < 1.0))], &[0.682689], 0.005);
            // To the next channels, pixel, sample and batch.
            assert_close(
                gpu,
                &[1, 2, 3, 384, 7 * 384].map(|lag| mean(&|i| draws[i] * draws[i + lag])),
                &[0.0; 5],
                0.01,
            );
        }
    });
}

#[test]
fn validation_and_test_images_stay_as_they_are() {
    let (dataset, gpu) = (stripes(90, shape(8, 8, 3)), &devices().standard);
    let mut examples = Examples::all(&dataset);
    let held = examples.hold_out(0.5, 0).unwrap();
    let augment = "negative-only,crop,flip,erase,mixup,noise".parse().ok();
    let options = Options { augment, label_smoothing: Some(0.2), epochs: Some(1), ..small_options() };
    let mut training = Training::new(gpu, &examples, Some(&held), &options).unwrap();
    let epoch = training.next_epoch(&()).unwrap().unwrap();
    let plain = predict(gpu, training.model(), &training.checkpoint().unwrap().weights, &held, &()).unwrap();
    assert_eq!(training.predict(&held, &()).unwrap(), plain);
    assert_eq!(epoch.validation_loss, plain.scores.map(|scores| scores.loss));
}

#[test]
fn names_are_read_in_any_order_and_case() {
    let read = |text: &str| text.parse::<Augment>().map(String::from).ok();
    assert_eq!(read("Flip + crop,Negative_Only, flip").unwrap(), "negative-only,crop,flip");
    assert_eq!(
        [read(" None"), read(""), read("none,crop"), read("rotate")],
        [Some("none".into()), None, None, None]
    );
}
