//! Grey levels, histograms, Shannon entropy and SNR.

use fastrand::Rng;
use proptest::prelude::*;

use super::harness::{assert_close, assert_same, devices, in_every_profile, run, seeded};
use super::reference;
use super::rows::{Rows, any_element};
use crate::gpu::Gpu;
use crate::kernels::{Histograms, Images, Moments, RowFormat};
use crate::{Element, Levels, Scale, Shape};

/// Both with the histograms kept and, where the images are small, without.
fn check(gpu: &Gpu, (rows, levels): &(Rows, Levels), padding: usize) {
    let values = rows.format.shape.values();
    let grey = reference::grey_levels(&rows.values, *levels);
    let counts = Vec::from_iter(grey.chunks(values).map(|image| reference::histogram(image.iter().copied())));
    let entropies =
        Vec::from_iter(grey.chunks(values).map(|image| reference::shannon_entropy(image.iter().copied())));
    let snrs = Vec::from_iter(rows.values.chunks(values).map(reference::snr));
    let tolerance = if rows.format.element == Element::F32 { 1e-5 } else { 1e-9 };
    in_every_profile(gpu, |gpu| {
        let images =
            Images::of_window(&rows.windows(gpu, 1 << 30, padding)[0], rows.format, *levels).unwrap();
        let converted = gpu.download(&run(gpu, |recording| images.to_levels(recording))).unwrap();
        let converted = converted.chunks(images.runs[0].stride).flat_map(|row| &row[..values]);
        assert_same(gpu, &Vec::from_iter(converted.copied()), &grey);

        for histograms in [Histograms::new(gpu, counts.len()), Histograms::for_whole(gpu, &images)] {
            let histograms = histograms.unwrap();
            let sums = run(gpu, |recording| {
                histograms.clear(recording);
                let sums = histograms.add(recording, &images)?;
                histograms.finish(recording).map(|()| sums)
            });
            histograms
                .counts()
                .iter()
                .for_each(|kept| assert_same(gpu, &gpu.download(kept).unwrap(), &counts));
            assert_close(gpu, &gpu.download(histograms.entropies()).unwrap(), &entropies, 2e-5);
            let mut moments = vec![Moments::default(); counts.len()];
            sums.merge_into(gpu, &mut moments).unwrap();
            for (snr, &expected) in moments.into_iter().map(Moments::snr).zip(&snrs) {
                let is_close = |(snr, expected): (f64, f64)| {
                    (snr - expected).abs() <= tolerance * expected.abs().max(1.0)
                };
                assert!(
                    snr == expected || snr.zip(expected).is_some_and(is_close),
                    "{snr:?}, {expected:?}, {}",
                    gpu.profile()
                );
            }
        }
    });
}

fn one_row(element: Element, values: impl IntoIterator<Item = f32>) -> Rows {
    let values = Vec::from_iter(values.into_iter().map(f64::from));
    Rows {
        format: RowFormat { element, shape: Shape::vector(values.len()) },
        scale: Scale::unit(1.0),
        values,
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn random_images_match_the_reference(
        element in any_element(),
        values in prop_oneof![1..40usize, 1..2000usize, 16_380..16_390usize, 1..70_000usize],
        count in 1..12usize,
        shades in prop_oneof![1..6usize, Just(700)],
        padding in prop_oneof![Just(0), Just(16)],
        seed: u64,
    ) {
        let rows = Rows::shaded(&mut Rng::with_seed(seed), element, Shape::vector(values), count, shades);
        check(&devices().standard, &rows, padding);
    }
}

#[test]
fn values_on_the_edge_of_a_level_get_that_level() {
    let gpu = &devices().standard;
    let whole = |numbers: std::ops::RangeInclusive<i32>| numbers.map(|number| number as f32);
    check(gpu, &(one_row(Element::U16, whole(0..=4095)), Levels::Pixels { bits: 12 }), 0);
    check(gpu, &(one_row(Element::F32, whole(0..=131_071)), Levels::Pixels { bits: 17 }), 0);
    let shares = whole(0..=255).map(|level| level / 255.0).chain([0.5]);
    check(gpu, &(one_row(Element::F32, shares), Levels::Shares { white: 1.0 }), 0);
    for (lowest, highest) in [(-1024, 3071), (-1000, 2072), (-32_768, 32_767), (-7, -7)] {
        let levels = Levels::Bins { lowest: lowest.into(), highest: highest.into() };
        check(gpu, &(one_row(Element::F32, whole(lowest..=highest)), levels), 0);
    }
}

#[test]
fn the_snr_survives_offsets_outliers_and_extremes() {
    let (gpu, rng) = (&devices().standard, &mut Rng::with_seed(0));
    let mut check_floats = |offset: f32, size: f32, first: f32| {
        // The middles of bins, whatever the range.
        let noise = (0..40_000).map(|_| offset + size / 256.0 * (f32::from(rng.u8(..)) + 0.5));
        let levels = Levels::Bins { lowest: offset.into(), highest: (offset + size).into() };
        check(gpu, &(one_row(Element::F32, [first].into_iter().chain(noise)), levels), 0);
    };
    check_floats(1000.0, 0.25, 1000.0);
    check_floats(0.95, 0.01, 0.0);
    check_floats(-1e38, 3e38, 0.0);
    check_floats(1e-30, 1e-30, 0.0);
    let nearly_white = (0..70_000).map(|place| if place == 69_999 { 65_534.0 } else { 65_535.0 });
    check(gpu, &(one_row(Element::U16, nearly_white), Levels::Pixels { bits: 16 }), 0);
}
