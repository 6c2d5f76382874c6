//! The histograms of features, and surprisal.

use fastrand::Rng;
use proptest::prelude::*;

use super::harness::{assert_close, assert_same, devices, in_every_profile, run, seeded};
use super::reference;
use super::rows::{Rows, any_element};
use crate::gpu::Gpu;
use crate::kernels::Surprisal;
use crate::{Element, Levels, Shape};

fn check(gpu: &Gpu, (rows, levels): &(Rows, Levels), window_rows: usize, padding: usize) {
    let features = rows.format.shape.values();
    let expected = reference::surprisals(&reference::grey_levels(&rows.values, *levels), features);
    in_every_profile(gpu, |gpu| {
        let [cut, whole] = [window_rows, expected.len()].map(|window_rows| {
            let windows = rows.windows(gpu, window_rows, padding);
            let surprisal = Surprisal::new(gpu, rows.format, *levels, expected.len()).unwrap();
            run(gpu, |recording| {
                surprisal.clear(recording);
                windows.iter().try_for_each(|window| surprisal.count(recording, window))?;
                surprisal.finish_counts(recording)?;
                windows.iter().try_for_each(|window| surprisal.add(recording, window))
            });
            gpu.download(surprisal.totals()).unwrap()
        });
        assert_same(gpu, &cut, &whole);
        let bits =
            Vec::from_iter(cut.iter().map(|&steps| steps as f64 / Surprisal::BIT_STEPS / features as f64));
        assert_close(gpu, &bits, &expected, 3e-6);
    });
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn random_rows_match_the_reference(
        element in any_element(),
        features in prop_oneof![1..9usize, 1..900usize],
        count in 1..200usize,
        window_rows in 20..200usize,
        shades in prop_oneof![1..6usize, Just(700)],
        padding in prop_oneof![Just(0), Just(16)],
        seed: u64,
    ) {
        let rows = Rows::shaded(&mut Rng::with_seed(seed), element, Shape::vector(features), count, shades);
        check(&devices().standard, &rows, window_rows, padding);
    }
}

#[test]
fn more_rows_than_a_thread_may_loop_over() {
    let rows = Rows::shaded(&mut Rng::with_seed(0), Element::U8, Shape::vector(5), 150_000, 300);
    check(&devices().standard, &rows, 70_000, 0);
}

#[test]
fn low_limits_need_many_blocks_of_features() {
    let rows = Rows::shaded(&mut Rng::with_seed(0), Element::U16, Shape::vector(131), 300, 20);
    check(&devices().cramped, &rows, 50, 0);
}
