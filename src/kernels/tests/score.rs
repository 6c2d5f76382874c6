//! Class pivots and scores.

use fastrand::Rng;
use proptest::prelude::*;

use super::harness::{assert_close, assert_same, devices, in_every_profile, run, seeded};
use super::reference;
use super::rows::{ELEMENTS, Rows, any_element, class_counts, random_labels};
use crate::gpu::Gpu;
use crate::kernels::{ClassGroups, Pivots, RowFormat, Window, score};
use crate::{Element, MAX_VALUES, Scale, Shape};

const ONE_WINDOW: usize = 1 << 30;

struct Measured {
    pivots: Vec<f32>,
    scores: Vec<f64>,
}

fn measure(gpu: &Gpu, rows: &Rows, labels: &[u32], windows: &[Window]) -> Measured {
    let counts = class_counts(labels);
    let window_rows: Vec<_> = windows.iter().map(|window| window.rows.len() as u32).collect();
    let pivots = Pivots::new(gpu, rows.format, rows.scale, &counts).unwrap();
    let products = gpu.buffer(labels.len()).unwrap();
    run(gpu, |recording| {
        let groups = ClassGroups::record(recording, &gpu.upload(labels)?, counts.len(), &window_rows)?;
        pivots.clear(recording);
        windows.iter().try_for_each(|window| pivots.add(recording, window, &groups))?;
        pivots.finish(recording)?;
        windows.iter().try_for_each(|window| score(recording, window, &groups, &pivots, &products))
    });
    let log_partitions = gpu.download(pivots.log_partitions()).unwrap();
    let score =
        |(product, &label): (f32, &u32)| f64::from(log_partitions[label as usize]) - f64::from(product);
    let scores = gpu.download(&products).unwrap().into_iter().zip(labels).map(score).collect();
    Measured { pivots: pivots.download(gpu).unwrap(), scores }
}

fn check(gpu: &Gpu, rows: &Rows, labels: &[u32], window_rows: usize, padding: usize) {
    let scaled = rows.scaled();
    let pivots = reference::pivots(&scaled, labels, class_counts(labels).len());
    let scores = reference::scores(&scaled, labels, &pivots);
    // An f32 has a fixed number of digits, so its error grows with the size of the values.
    let size = rows.scale.reach();
    in_every_profile(gpu, |gpu| {
        let measured = measure(gpu, rows, labels, &rows.windows(gpu, window_rows, padding));
        assert_close(gpu, &measured.pivots, &pivots, 4e-7 * size);
        assert_close(gpu, &measured.scores, &scores, 5e-6 * size.max(1.0));
    });
}

fn check_random(gpu: &Gpu, element: Element, width: usize, labels: &[u32]) {
    let rows = Rows::random(&mut Rng::with_seed(1), element, Shape::vector(width), labels.len());
    check(gpu, &rows, labels, ONE_WINDOW, 0);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn random_data_matches_the_reference(
        element in any_element(),
        width in prop_oneof![1..40usize, Just(784), 1000..6000usize],
        count in prop_oneof![1..10usize, 10..700usize],
        classes in prop_oneof![Just(1), 2..12u32, 100..400u32],
        window_rows in prop_oneof![Just(ONE_WINDOW), 30..300usize],
        padding in prop_oneof![Just(0), Just(32)],
        magnified: bool,
        seed: u64,
    ) {
        let rng = &mut Rng::with_seed(seed);
        let count = count.min(400_000 / width);
        let mut rows = Rows::random(rng, element, Shape::vector(width), count);
        if magnified {
            // exp of these overflows unless the maximum is subtracted.
            rows.scale.divisor = rows.scale.largest / 200.0;
        }
        check(&devices().standard, &rows, &random_labels(rng, count, classes), window_rows, padding);
    }
}

#[test]
fn the_worked_example_comes_out() {
    let values = [0, 255, 0, 0, 255, 255, 0, 0, 0, 0, 0, 255].map(f64::from).to_vec();
    let format = RowFormat { element: Element::U8, shape: Shape::vector(4) };
    let rows = Rows { format, scale: Scale::pixels(8), values };
    in_every_profile(&devices().standard, |gpu| {
        let scores = measure(gpu, &rows, &[0; 3], &rows.windows(gpu, ONE_WINDOW, 0)).scores;
        assert_close(gpu, &scores, &[1.313781, 1.336925, 1.413944], 1e-6);
    });
}

#[test]
fn no_rows_one_row_and_one_value() {
    let gpu = &devices().standard;
    for element in ELEMENTS {
        check_random(gpu, element, 1, &[0]);
        check_random(gpu, element, 1, &[0, 1, 0]);
        check_random(gpu, element, 17, &[0]);
        let rows = Rows::random(&mut Rng::with_seed(0), element, Shape::vector(5), 0);
        in_every_profile(gpu, |gpu| {
            let empty = Window { data: gpu.buffer(0).unwrap(), stride: 32, rows: 0..0 };
            assert!(measure(gpu, &rows, &[], &[empty]).scores.is_empty());
        });
    }
}

#[test]
fn rows_of_a_million_values() {
    for element in ELEMENTS {
        check_random(&devices().standard, element, 1_000_000, &[0, 1, 0]);
    }
}

#[test]
fn the_longest_row_stays_within_mesas_loop_limit() {
    check_random(&devices().standard, Element::F32, MAX_VALUES, &[0]);
}

#[test]
fn repeated_values_do_not_pile_up_rounding_errors() {
    for element in ELEMENTS {
        let mut rows = Rows::random(&mut Rng::with_seed(0), element, Shape::vector(1_000_001), 2);
        let period = rows.values[..4].to_vec();
        rows.values.iter_mut().zip(period.iter().cycle()).for_each(|(value, repeated)| *value = *repeated);
        check(&devices().standard, &rows, &[0, 0], ONE_WINDOW, 0);
    }
}

#[test]
fn ten_thousand_classes_many_of_one_sample() {
    let labels: Vec<_> = (0..15_001).map(|index| index * 7 % 10_000).collect();
    for element in ELEMENTS {
        check_random(&devices().standard, element, 19, &labels);
    }
}

#[test]
fn sums_pass_two_to_the_32() {
    for (element, value, count) in
        [(Element::U16, 65535.0, 70_001), (Element::F32, 4.0, 3001), (Element::F32, -4.0, 3001)]
    {
        let mut rows = Rows::random(&mut Rng::with_seed(0), element, Shape::vector(3), count);
        rows.values.iter_mut().step_by(3).for_each(|first| *first = value);
        check(&devices().standard, &rows, &vec![0; count], 30_000, 0);
    }
}

#[test]
fn sums_of_8_bit_pixels_pass_two_to_the_32() {
    const ROWS: u32 = 1 << 18;
    const REPEATS: u32 = 65;
    let format = RowFormat { element: Element::U8, shape: Shape::vector(2) };
    let rows = Rows { format, scale: Scale::pixels(8), values: [255.0, 51.0].repeat(ROWS as usize) };
    assert!(255 * u64::from(ROWS * REPEATS) > 1 << 32);
    in_every_profile(&devices().standard, |gpu| {
        let pivots = Pivots::new(gpu, format, rows.scale, &[ROWS * REPEATS]).unwrap();
        let window = &rows.windows(gpu, ONE_WINDOW, 0)[0];
        run(gpu, |recording| {
            let groups = ClassGroups::record(recording, &gpu.upload(&vec![0; ROWS as usize])?, 1, &[ROWS])?;
            pivots.clear(recording);
            (0..REPEATS).try_for_each(|_| pivots.add(recording, window, &groups))?;
            pivots.finish(recording)
        });
        assert_close(gpu, &pivots.download(gpu).unwrap(), &[1.0, 0.2], 2e-7);
    });
}

#[test]
fn one_huge_float_does_not_blur_the_other_classes() {
    let mut rows = Rows::random(&mut Rng::with_seed(0), Element::F32, Shape::vector(9), 4);
    (rows.values[0], rows.scale) = (1e6, Scale::unit(1e6));
    let labels = [0, 1, 1, 1];
    let scores = reference::scores(&rows.values, &labels, &reference::pivots(&rows.values, &labels, 2));
    in_every_profile(&devices().standard, |gpu| {
        let measured = measure(gpu, &rows, &labels, &rows.windows(gpu, ONE_WINDOW, 0));
        assert_close(gpu, &measured.scores[1..], &scores[1..], 5e-6);
    });
}

#[test]
fn floats_may_be_all_zero_tiny_or_huge() {
    for factor in [0.0, 1e-25, 1e29] {
        let mut rows = Rows::random(&mut Rng::with_seed(0), Element::F32, Shape::vector(2001), 5);
        rows.values.iter_mut().for_each(|value| *value = f64::from((*value * factor) as f32));
        rows.scale = Scale::unit(4.0 * factor);
        check(&devices().standard, &rows, &[0; 5], ONE_WINDOW, 0);
    }
}

#[test]
fn low_limits_need_many_windows_and_blocks_of_classes() {
    let labels = random_labels(&mut Rng::with_seed(0), 301, 23);
    for element in ELEMENTS {
        check_random(&devices().cramped, element, 1001, &labels);
    }
    // These need more workgroups than one dimension of this device's grid holds.
    check_random(&devices().cramped, Element::U8, 3, &random_labels(&mut Rng::with_seed(0), 8000, 251));
}

#[test]
fn no_bit_depends_on_the_windows_or_on_a_rows_place() {
    for element in ELEMENTS {
        let rng = &mut Rng::with_seed(2);
        let mut rows = Rows::random(rng, element, Shape::vector(100), 333);
        rows.values.extend_from_within(..);
        let labels = random_labels(rng, 333, 3).repeat(2);
        in_every_profile(&devices().standard, |gpu| {
            let scores =
                |window_rows| measure(gpu, &rows, &labels, &rows.windows(gpu, window_rows, 0)).scores;
            let whole = scores(ONE_WINDOW);
            assert_same(gpu, &scores(37), &whole);
            assert_same(gpu, &whole[333..], &whole[..333]);
        });
    }
}
