//! The parts of `predictive` against plain references, and the whole on data whose truth is known.

use fastrand::Rng;
use proptest::prelude::*;

use super::order::{FEATURES, Tree};
use super::verdict::{Verdict, as_if_unseen, check};
use super::{Fallback, draw};
use crate::Shape;
use crate::data::{Dataset, Labels};
use crate::kernels::tests::harness::{devices, in_every_profile, seeded};
use crate::select::{Keep, Method, Options, Selection, select};

/// Scales to the count, caps at 1, and does so again until nothing is above 1.
fn capped(weights: &[f64], count: f64) -> Vec<f64> {
    let mut chances = weights.to_vec();
    let mut is_capped = vec![false; weights.len()];
    loop {
        let free = || (0..weights.len()).filter(|&place| !is_capped[place]);
        let gain = (count - (weights.len() - free().count()) as f64)
            / free().map(|place| weights[place]).sum::<f64>();
        free().for_each(|place| chances[place] = gain * weights[place]);
        let Some(over) = free().find(|&place| chances[place] > 1.0) else { return chances };
        (chances[over], is_capped[over]) = (1.0, true);
    }
}

#[test]
fn a_draw_takes_the_samples_at_the_halves() {
    // The chances are ¼, ¼, 1, ½, ¼ and ¾. Without the certain one they run to ¼, ½, 1, 1¼ and 2.
    let weights = [1.0, 1.0, 16.0, 2.0, 1.0, 3.0].map(|weight| weight / 16.0);
    assert_eq!(Vec::from_iter(draw::chances(&weights, 3)), [0.25, 0.25, 1.0, 0.5, 0.25, 0.75]);
    assert_eq!(Vec::from_iter(draw::evenly(&weights, 3)), [1, 2, 5]);
    assert_eq!(Vec::from_iter(draw::evenly(&[0.0; 4], 4)), [0, 1, 2, 3]);
    assert_eq!(draw::evenly(&[0.0, 1.0], 0).count(), 0);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_draw_has_its_count_and_follows_its_chances(
        powers in proptest::collection::vec(prop_oneof![Just(-1.0), -20.0..0f64], 1..80),
        share in 0.0..=1f64,
    ) {
        let weights = Vec::from_iter(powers.iter().map(|power| power.exp()));
        let count = (share * weights.len() as f64).round() as u32;
        let (expected, drawn) = (capped(&weights, count.into()), Vec::from_iter(draw::evenly(&weights, count)));
        prop_assert_eq!(drawn.len(), count as usize);
        let mut ahead = 0.0;
        for ((place, chance), expected) in draw::chances(&weights, count).enumerate().zip(expected) {
            ahead += f64::from(drawn.contains(&place)) - expected;
            prop_assert!((f64::from(chance) - expected).abs() < 1e-5 && ahead.abs() < 0.501);
        }
    }
}

#[test]
fn the_order_keeps_clusters_together() {
    let mut rng = Rng::with_seed(0);
    let point = |place: usize| {
        let mut features = [0.0; FEATURES].map(|_| rng.f32());
        features[5] += 100.0 * (place % 2) as f32;
        features[77] += 10.0 * (place / 2 % 2) as f32;
        features
    };
    let points = Vec::from_iter((0..1000).map(point));
    let mut shuffled = Vec::from_iter(&points);
    rng.shuffle(&mut shuffled);
    let tree = Tree::fit(&mut shuffled);
    let mut order = Vec::from_iter(0..1000);
    order.sort_by_key(|&place| tree.leaf(&points[place]));
    let mut clusters = Vec::from_iter(order.iter().map(|place| place % 4));
    clusters.dedup();
    assert_eq!(clusters, [0, 2, 1, 3]);
}

#[test]
fn a_verdict_takes_all_classes_to_be_equally_common() {
    // The odds are 6 : 3 : 1 as trained, and 6/60 : 3/10 : 1/2 = 1 : 3 : 5 without the classes' sizes.
    let (logits, log_counts) = ([6f32, 3.0, 1.0].map(f32::ln), [60f32, 10.0, 2.0].map(f32::ln));
    for (label, odds, probability, is_far_fetched) in
        [(0, 0.2, 0.6, true), (1, 0.6, 3.0 / 9.0, false), (2, 5f32 / 3.0, 5.0 / 9.0, false)]
    {
        let verdict = Verdict::new(&logits, &log_counts, label);
        assert_eq!((verdict.predicted, verdict.is_far_fetched), (2, is_far_fetched));
        let errors = [
            verdict.margin - odds.ln(),
            verdict.label_probability - probability,
            verdict.confidence - 5.0 / 9.0,
        ];
        assert!(errors.iter().all(|error| error.abs() < 1e-6), "{verdict:?}");
    }
}

#[test]
fn naming_the_common_class_is_chance_and_finding_the_rare_one_is_not() {
    let unseen = [Vec::from_iter(0..97), vec![97, 98, 99]];
    let checked = |named_rare: &dyn Fn(u32) -> bool| {
        let verdicts = Vec::from_iter(
            (0..100).map(|sample| Verdict { predicted: named_rare(sample).into(), ..Verdict::default() }),
        );
        let (check, beats_chance) = check(&verdicts, &unseen);
        ((100.0 * check.balanced_accuracy).round(), beats_chance)
    };
    assert_eq!(checked(&|_| false), (50.0, false));
    assert_eq!(checked(&|sample| sample % 2 == 1), (59.0, false));
    assert_eq!(checked(&|sample| sample > 97), (83.0, true));
}

#[test]
fn memorised_margins_keep_their_order_and_take_the_unseen_range() {
    let mut verdicts =
        [20.0, 10.0, 40.0, 30.0, 4.0, -4.0].map(|margin| Verdict { margin, ..Verdict::default() });
    as_if_unseen(&mut verdicts, &[0, 1, 2, 3], &[4, 5]);
    assert_eq!(verdicts.map(|verdict| verdict.margin), [-2.0, -4.0, 4.0, 2.0, 4.0, -4.0]);
}

/// Points in the plane, in a square for each class that touches the next. `label` gets each one's place and class.
fn squares(counts: &[usize], mut label: impl FnMut(usize, i64) -> i64) -> (Dataset, Vec<[f32; 2]>) {
    let mut rng = Rng::with_seed(1);
    let mut classes = Vec::from_iter((0..).zip(counts).flat_map(|(class, &count)| vec![class; count]));
    rng.shuffle(&mut classes);
    let points = Vec::from_iter(classes.iter().map(|&class| [class as f32 + rng.f32(), rng.f32()]));
    let labels = Vec::from_iter(classes.iter().enumerate().map(|(place, &class)| label(place, class)));
    (
        Dataset::from_values(points.as_flattened(), Shape::vector(2), Labels::from_numbers(&labels)).unwrap(),
        points,
    )
}

fn keeping(dataset: &Dataset, count: u64) -> Selection {
    select(&devices().owned, dataset, &Options { keep: Keep::Count(count), ..Options::default() }, &())
        .unwrap()
}

/// The mean distance of the kept points from the nearest other square, of two.
fn distance_from_boundary(selection: &Selection, points: &[[f32; 2]]) -> f32 {
    let distances = selection.indices.iter().map(|&index| (points[index as usize][0] - 1.0).abs());
    distances.sum::<f32>() / selection.indices.len() as f32
}

#[test]
fn it_keeps_the_boundary_and_no_wrong_label() {
    let is_flipped = |place: usize| place % 50 == 7;
    let (dataset, points) = squares(&[1000, 1000], |place, class| class ^ i64::from(is_flipped(place)));
    in_every_profile(&devices().owned, |gpu| {
        let options = Options { keep: Keep::Count(200), ..Options::default() };
        let selection = select(gpu, &dataset, &options, &()).unwrap();
        let guidance = selection.guidance.as_ref().unwrap();
        // A random draw would have ½.
        assert!(distance_from_boundary(&selection, &points) < 0.3);
        for (class, members) in selection.classes.iter().zip(dataset.labels().members(0..2000)) {
            let weight = members.iter().map(|&sample| guidance.weights[sample as usize]).sum::<f32>();
            let kept = members.iter().filter(|&&sample| selection.selected[sample as usize]).count();
            assert!(kept == class.kept as usize && (weight - kept as f32).abs() < 1e-2);
        }
        let clearly_wrong = Vec::from_iter(
            (0..2000).filter(|&place| is_flipped(place) && (points[place][0] - 1.0).abs() > 0.3),
        );
        let found = clearly_wrong.iter().filter(|&&place| guidance.suspects[place]).count();
        assert!(found > 20 && 10 * found >= 9 * clearly_wrong.len(), "{found} of {}", clearly_wrong.len());
        assert!(clearly_wrong.iter().all(|&place| !selection.selected[place]));
        assert!((0..2000).all(|place| is_flipped(place) || !guidance.suspects[place]));
    });
}

#[test]
fn the_seed_alone_decides() {
    let (dataset, _) = squares(&[60, 60], |_, class| class);
    let other = select(
        &devices().owned,
        &dataset,
        &Options { keep: Keep::Count(30), seed: 1, ..Options::default() },
        &(),
    );
    assert!(
        keeping(&dataset, 30) == keeping(&dataset, 30)
            && keeping(&dataset, 30).indices != other.unwrap().indices
    );
}

#[test]
fn rare_classes_and_small_sets_are_not_noise() {
    for counts in [&[2000, 20][..], &[20, 20, 20], &[500, 500, 1]] {
        let selection = keeping(&squares(counts, |_, class| class).0, 20);
        assert_eq!(
            (selection.method, selection.suspects(), selection.indices.len()),
            (Method::Predictive, Some(0), 20),
            "{counts:?}"
        );
    }
}

#[test]
fn samples_beyond_those_that_the_proxy_studies_are_judged_alike() {
    let (dataset, points) = squares(&[100_000, 100_000], |_, class| class);
    let selection = keeping(&dataset, 20_000);
    let mut near = points
        .iter()
        .zip(&selection.selected)
        .filter(|(point, _)| (0.004..0.01).contains(&(point[0] - 1.0).abs()));
    assert!(selection.indices.len() == 20_000 && near.all(|(_, &is_kept)| is_kept));
    let predicted = selection.guidance.unwrap().predicted;
    assert!(
        predicted
            .iter()
            .zip(&points)
            .all(|(&class, point)| class == point[0] as u32 || (point[0] - 1.0).abs() < 0.02)
    );
}

#[test]
fn where_it_cannot_help_spread_chooses() {
    let (devices, mut rng) = (devices(), Rng::with_seed(0));
    let check = |gpu, (dataset, _): (Dataset, _)| {
        let selection = select(gpu, &dataset, &Options::default(), &()).unwrap();
        let spread =
            select(gpu, &dataset, &Options { method: Method::Spread, ..Options::default() }, &()).unwrap();
        assert_eq!(Selection { fallback: None, ..selection.clone() }, spread);
        selection.fallback.unwrap()
    };
    assert_eq!(check(&devices.owned, squares(&[50], |_, class| class)), Fallback::OneClass);
    assert_eq!(check(&devices.owned, squares(&[50, 3], |_, class| class)), Fallback::TooFewSamples);
    assert_eq!(check(&devices.cramped, squares(&[50, 50], |_, class| class)), Fallback::NoProxy);
    assert!(matches!(check(&devices.owned, squares(&[900], |_, _| rng.i64(0..3))), Fallback::Chance(_)));

    // Noise can be learnt by heart, and its copies must not pass for unseen samples.
    let noise = Vec::from_iter((0..300 * 64).map(|_| rng.u8(..))).repeat(4);
    let copies =
        Dataset::from_values(&noise, Shape::vector(64), Labels::from_numbers(&[0, 1, 2].repeat(400)));
    assert!(matches!(check(&devices.owned, (copies.unwrap(), Vec::new())), Fallback::Chance(_)));
}
