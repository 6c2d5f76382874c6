//! Quotas, and whole selections against a plain reference.

use fastrand::Rng;
use proptest::prelude::*;

use super::*;
use crate::data::{Dataset, Labels};
use crate::gpu::Gpu;
use crate::kernels::tests::harness::{assert_close, assert_same, devices, in_every_profile, run, seeded};
use crate::kernels::tests::reference;
use crate::kernels::tests::rows::{Rows, any_element, class_counts, random_labels};
use crate::kernels::total;
use crate::{Element, Error, Monitor, Shape};

fn share(text: &str) -> Keep {
    Keep::Fraction(text.parse().unwrap())
}

#[test]
fn quotas_follow_the_rule() {
    let cases: [(&[u32], Keep, &[u32]); 10] = [
        // In f64, 0.29 × 100 is just under 29 and 0.145 × 100 just under 14.5.
        (&[100], share("0.29"), &[29]),
        (&[100], share("0.145"), &[15]),
        (&[100], share("14.5 %"), &[15]),
        (&[3, 3, 3], share("0.5"), &[2, 2, 1]),
        (&[11, 17, 12], share("1e-1"), &[1, 2, 1]),
        (&[5, 7], share("100%"), &[5, 7]),
        (&[10, 20, 30], Keep::Count(7), &[1, 2, 4]),
        (&[1, 1, 98], share("0.1"), &[1, 1, 8]),
        (&[1, 50, 1, 48], share(".1"), &[1, 4, 1, 4]),
        (&[4, 0, 4], Keep::Count(2), &[1, 0, 1]),
    ];
    for (counts, keep, expected) in cases {
        assert_eq!(quotas(counts, keep, false).unwrap(), expected, "{counts:?} {keep:?}");
    }
    assert_eq!(quotas(&[100, 3, 20, 77], share("0.25"), true).unwrap(), [16, 3, 16, 15]);
    assert_eq!(quotas(&[2, 9], share("1"), true).unwrap(), [2, 9]);
}

#[test]
fn shares_out_of_range_are_refused() {
    for text in ["0", "-0.1", "1.5", "50", "101%", "0%", "nan", "inf", "half", "0,5", ""] {
        assert!(text.parse::<Fraction>().is_err(), "{text}");
    }
    assert!(quotas(&[5], share("1e-300"), false).is_err());
    assert!(quotas(&[5], Keep::Count(u64::MAX), false).is_err());
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn quotas_reach_the_total_or_name_a_share_that_does(
        counts in proptest::collection::vec(prop_oneof![1..4u32, 1..5000u32], 1..30),
        thousandths in prop_oneof![1..20usize, 1..=1000usize],
        balance: bool,
    ) {
        let kept = (thousandths * total(&counts) + 500) / 1000;
        match quotas(&counts, share(&format!("{thousandths}e-3")), balance) {
            Ok(quotas) => {
                prop_assert_eq!(total(&quotas), kept);
                let cap = quotas.iter().max().unwrap();
                for (quota, count) in quotas.iter().zip(&counts) {
                    prop_assert!((1..=*count).contains(quota));
                    prop_assert!(!balance || quota == count || quota + 1 >= *cap);
                }
            }
            Err(error) => {
                prop_assert!(kept < counts.len());
                let message = error.to_string();
                let named = quotas(&counts, share(message.rsplit(' ').next().unwrap()), balance);
                prop_assert_eq!(total(&named.unwrap()), counts.len());
            }
        }
    }
}

fn dataset(rows: &Rows, labels: &[u32]) -> Dataset {
    let numbers: Vec<_> = labels.iter().map(|&label| i64::from(label)).collect();
    let dataset = Dataset::from_values(&rows.values, rows.format.shape, Labels::from_numbers(&numbers));
    dataset.unwrap().with_divisor(rows.scale.divisor).unwrap()
}

/// The members of each class, by descending score and then by index.
fn by_rank(scores: &[f64], labels: &Labels) -> Vec<Vec<u32>> {
    let mut classes = vec![Vec::new(); labels.counts().len()];
    (0..).zip(labels.classes()).for_each(|(index, &class)| classes[class as usize].push(index));
    classes
        .iter_mut()
        .for_each(|class| class.sort_by(|&a, &b| scores[b as usize].total_cmp(&scores[a as usize])));
    classes
}

fn check(gpu: &Gpu, rows: &Rows, labels: &[u32], options: &Options) {
    let dataset = dataset(rows, labels);
    let (labels, shape) = (dataset.labels(), rows.format.shape);
    let mut scaled = rows.scaled();
    if options.center {
        scaled = scaled.chunks(shape.values()).flat_map(|image| reference::center(image, shape)).collect();
    }
    let pivots = reference::pivots(&scaled, labels.classes(), labels.counts().len());
    let scores = reference::scores(&scaled, labels.classes(), &pivots);
    let quotas = quotas(labels.counts(), options.keep, options.balance).unwrap();

    in_every_profile(gpu, |gpu| {
        let selection = select(gpu, &dataset, options, &()).unwrap();
        assert_close(gpu, &selection.scores, &scores, 2e-5);

        // Scores closer than their rounding may swap, so the choice is judged by the device's own.
        let mut ranks = vec![0; scores.len()];
        for (class, &quota) in by_rank(&selection.scores, labels).iter().zip(&quotas) {
            (0..).zip(class).for_each(|(rank, &index)| ranks[index as usize] = rank);
            let kept: Vec<_> =
                (0..class.len()).filter(|&rank| selection.selected[class[rank] as usize]).collect();
            match options.method {
                Method::Centmax => assert_same(gpu, &kept, &Vec::from_iter(0..quota as usize)),
                Method::Spread => {
                    assert_same(gpu, &kept, &Vec::from_iter(reference::spread(class.len() as u32, quota)))
                }
                Method::Random | Method::Predictive => assert_eq!(kept.len(), quota as usize),
            }
        }
        if let Some(own) = &selection.pivots {
            assert_close(gpu, &Vec::from_iter(own.iter().map(|&value| f64::from(value))), &pivots, 2e-5);
        }
        assert_eq!(selection.ranks, options.ranks.then_some(ranks));
        assert!(selection.indices.is_sorted() && selection.indices.len() == total(&quotas));
        assert!(selection.indices.iter().all(|&index| selection.selected[index as usize]));
    });
}

const METHODS: [Method; 3] = [Method::Centmax, Method::Spread, Method::Random];

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn selections_match_the_reference(
        element in any_element(),
        method in proptest::sample::select(&METHODS),
        (height, width) in (2..12usize, 1..12usize),
        count in 40..1500usize,
        classes in 1..6u32,
        percent in 15..=100u32,
        [balance, center, ranks, cramped] in any::<[bool; 4]>(),
        seed: u64,
    ) {
        let rng = &mut Rng::with_seed(seed);
        let mut rows = Rows::random(rng, element, Shape { height, width, channels: 1 }, count);
        // Mostly blank images give centring something to do.
        rows.values.iter_mut().filter(|_| rng.usize(..height * width) > 2).for_each(|value| *value = 0.0);
        let options = Options { keep: share(&format!("{percent}%")), method, balance, center, seed, ranks, pivots: true };
        let devices = devices();
        let gpu = if cramped { &devices.cramped } else { &devices.owned };
        check(gpu, &rows, &random_labels(rng, count, classes), &options);
    }
}

#[test]
fn ten_thousand_classes_and_a_class_of_one() {
    let labels: Vec<_> = (0..29_998).map(|index| index / 3).collect();
    let rows = Rows::random(&mut Rng::with_seed(0), Element::U8, Shape::vector(5), labels.len());
    for method in METHODS {
        check(&devices().owned, &rows, &labels, &Options { method, ..Options::default() });
    }
}

#[test]
fn windows_stay_on_the_device_or_take_turns() {
    let (rng, devices) = (&mut Rng::with_seed(0), devices());
    // 8 and 50 windows on the cramped device, and two on the owned one in the software profile.
    for (gpu, count) in [(&devices.cramped, 301), (&devices.cramped, 2001), (&devices.owned, 17_001)] {
        let rows = Rows::random(rng, Element::U8, Shape { height: 28, width: 28, channels: 1 }, count);
        check(
            gpu,
            &rows,
            &random_labels(rng, count, 3),
            &Options { method: Method::Spread, center: true, ..Options::default() },
        );
    }
}

#[test]
fn equal_scores_go_to_the_lower_index() {
    let dataset =
        Dataset::from_values(&[3u8, 200, 7].repeat(1001), Shape::vector(3), Labels::none(1001)).unwrap();
    let options = Options { method: Method::Centmax, keep: Keep::Count(300), ..Options::default() };
    in_every_profile(&devices().owned, |gpu| {
        let selection = select(gpu, &dataset, &options, &()).unwrap();
        assert_same(gpu, &selection.indices, &Vec::from_iter(0..300));
        assert_same(gpu, &selection.ranks.unwrap(), &Vec::from_iter(0..1001));
    });
}

#[test]
fn random_is_fair_and_follows_the_seed() {
    let dataset = Dataset::from_values(&[1u8; 20], Shape::vector(1), Labels::none(20)).unwrap();
    let gpu = &devices().owned;
    let draw = |seed| {
        let options = Options { method: Method::Random, seed, ranks: false, ..Options::default() };
        select(gpu, &dataset, &options, &()).unwrap().indices
    };
    assert_eq!(draw(5), draw(5));
    assert_ne!(draw(5), draw(5 + (1 << 32)));
    let mut times_kept = [0; 20];
    (0..200).flat_map(draw).for_each(|index| times_kept[index as usize] += 1);
    // Four standard deviations of a fair coin in 200 throws.
    assert!(times_kept.iter().all(|times| (72..=128).contains(times)), "{times_kept:?}");
}

#[test]
fn resident_data_takes_one_recording_and_gives_the_streamed_result() {
    let rng = &mut Rng::with_seed(0);
    let rows = Rows::random(rng, Element::U8, Shape { height: 9, width: 7, channels: 1 }, 2001);
    let labels = random_labels(rng, 2001, 4);
    for method in METHODS {
        let options = Options { method, ..Options::default() };
        in_every_profile(&devices().cramped, |gpu| {
            let (on_device, windows) = (gpu.upload(&labels).unwrap(), rows.windows(gpu, 300, 16));
            let counts = class_counts(&labels);
            let samples =
                Samples { format: rows.format, scale: rows.scale, labels: &on_device, class_counts: &counts };
            let resident = run(gpu, |recording| record(recording, samples, &windows, &options));

            let streamed = select(gpu, &dataset(&rows, &labels), &options, &()).unwrap();
            let mut kept = gpu.download(&resident.kept).unwrap();
            kept.sort_unstable();
            assert_same(gpu, &kept, &streamed.indices);
            assert_same(gpu, &gpu.download(&resident.ranks.unwrap()).unwrap(), &streamed.ranks.unwrap());
        });
    }
}

#[test]
fn a_monitor_can_stop_the_job_and_a_small_device_refuses_it() {
    struct Stop;
    impl Monitor for Stop {
        fn should_stop(&self) -> bool {
            true
        }
    }
    let devices = devices();
    let dataset = Dataset::from_values(&[1u8; 9000], Shape::vector(1), Labels::none(9000)).unwrap();
    assert!(matches!(select(&devices.owned, &dataset, &Options::default(), &Stop), Err(Error::Interrupted)));
    let refusal = select(&devices.cramped, &dataset, &Options::default(), &()).unwrap_err();
    assert!(refusal.to_string().starts_with("this device can rank 8192 samples, not 9000"));
}
