//! Images and data sets that take several windows.

use fastrand::Rng;
use proptest::prelude::*;

use super::{Measures, Radius, entropy_map, measure_image, measure_rows};
use crate::data::{Dataset, Image, Labels};
use crate::gpu::Gpu;
use crate::kernels::tests::harness::{assert_close, devices, in_every_profile, seeded};
use crate::kernels::tests::reference;
use crate::kernels::tests::rows::{Rows, any_element};
use crate::{Element, Error, Levels, Monitor, Shape};

/// With the ends of the element's range among its values, so that the levels are the given ones.
fn shaded(seed: u64, element: Element, shape: Shape, count: usize) -> (Vec<f64>, Levels) {
    let (Rows { mut values, scale, .. }, levels) =
        Rows::shaded(&mut Rng::with_seed(seed), element, shape, count, 12);
    (values[0], values[1]) = (if element == Element::F32 { -1.0 } else { 0.0 }, scale.largest);
    (values, levels)
}

#[track_caller]
fn assert_measures(gpu: &Gpu, measures: Measures, (values, levels): (&[f64], Levels), map: &[f64]) {
    let shannon = reference::shannon_entropy(reference::grey_levels(values, levels));
    let actual = [
        measures.local_entropy_bits.unwrap().into(),
        measures.shannon_entropy_nats.into(),
        measures.snr.unwrap_or(-9.0),
    ];
    assert_close(
        gpu,
        &actual,
        &[reference::mean(map), shannon, reference::snr(values).unwrap_or(-9.0)],
        2e-5,
    );
}

fn radius_of(radius: usize) -> Radius {
    (radius as u32).try_into().unwrap()
}

proptest! {
    #![proptest_config(seeded(24))]

    /// A band of the cramped device holds 8,192 values.
    #[test]
    fn an_image_in_many_bands_matches_the_reference(
        element in any_element(),
        radius in prop_oneof![Just(1), Just(2), 3..=8usize],
        (height, width) in prop_oneof![(150..250usize, 50..70usize), (1..5usize, 9000..9010usize), (9000..9010usize, 1..4usize)],
        channels in prop_oneof![Just(1), Just(3)],
        seed: u64,
    ) {
        let (shape, devices) = (Shape { height, width, channels }, devices());
        let (values, levels) = shaded(seed, element, shape, 1);
        let expected = reference::local_entropies(&reference::grey_levels(&values, levels), shape, radius);
        let (image, radius) = (Image::from_values(&values, shape).unwrap(), radius_of(radius));
        prop_assert_eq!(image.levels(), levels);
        let whole = measure_image(&devices.owned, &image, radius, &()).unwrap();
        in_every_profile(&devices.cramped, |gpu| {
            let measures = measure_image(gpu, &image, radius, &()).unwrap();
            assert_measures(gpu, measures, (&values, levels), &expected);
            assert_eq!(measures.local_entropy_bits, whole.local_entropy_bits);
            assert_close(gpu, &entropy_map(gpu, &image, radius, &()).unwrap().bits, &expected, 1e-5);
        });
    }

    #[test]
    fn a_data_set_in_many_windows_matches_the_reference(
        element in any_element(),
        radius in 1..4usize,
        (height, width, count) in prop_oneof![(2..30usize, 1..30usize, 60..90usize), (Just(2), Just(1), 2500..2600usize)],
        center: bool,
        seed: u64,
    ) {
        let shape = Shape { height, width, channels: 1 };
        let (mut values, levels) = shaded(seed, element, shape, count);
        values.chunks_mut(shape.values()).skip(1).for_each(|image| image[..height / 2 * width].fill(0.0));
        let dataset = Dataset::from_values(&values, shape, Labels::none(count)).unwrap();
        let prepare = |image: &[f64]| if center { reference::center(image, shape) } else { image.to_vec() };
        let images = Vec::from_iter(values.chunks(shape.values()).map(prepare));
        let map_of = |image: &Vec<f64>| reference::local_entropies(&reference::grey_levels(image, levels), shape, radius);
        let maps = Vec::from_iter(images.iter().map(map_of));
        in_every_profile(&devices().cramped, |gpu| {
            let options = (Some(radius_of(radius)), center);
            let (measures, map) = measure_rows(gpu, &dataset, options, Some(count - 2), &()).unwrap();
            assert_eq!(measures.len(), count);
            (0..count).for_each(|at| assert_measures(gpu, measures[at], (&images[at], levels), &maps[at]));
            assert_close(gpu, &map.unwrap().bits, &maps[count - 2], 1e-5);
        });
    }
}

#[cfg(feature = "formats")]
#[test]
fn a_batch_mixes_sizes_and_depths() {
    let rng = &mut Rng::with_seed(0);
    let sample = |place: usize| {
        let side = if place % 40 == 7 { 140..200 } else { 2..12 };
        let shape =
            Shape { height: rng.usize(side.clone()), width: rng.usize(side), channels: 1 + place % 2 * 2 };
        let (values, levels) =
            shaded(place as u64, [Element::U8, Element::F32, Element::U16][place / 50], shape, 1);
        let map = reference::local_entropies(&reference::grey_levels(&values, levels), shape, 1);
        (Image::from_values(&values, shape).unwrap(), values, map)
    };
    let samples = Vec::from_iter((0..150).map(sample));
    let (images, devices) = (Vec::from_iter(samples.iter().map(|sample| &sample.0)), devices());
    for gpu in [&devices.standard, &devices.cramped] {
        in_every_profile(gpu, |gpu| {
            let measures = super::measure_batch(gpu, &images, Radius::default(), &()).unwrap();
            assert_eq!(measures.len(), samples.len());
            for (measures, (image, values, map)) in measures.into_iter().zip(&samples) {
                assert_measures(gpu, measures, (values, image.levels()), map);
            }
        });
    }
}

#[cfg(feature = "formats")]
#[test]
fn other_images_in_a_batch_change_no_digit() {
    let image = |side: usize| {
        let shape = Shape { height: side, width: side, channels: 1 };
        Image::from_values(&shaded(0, Element::F32, shape, 1).0, shape).unwrap()
    };
    let (images, gpu) = ([8, 150, 60, 8].map(image), &devices().standard);
    let measure = |images: &[&Image]| super::measure_batch(gpu, images, Radius::default(), &()).unwrap();
    assert_eq!(measure(&images.each_ref()), images.each_ref().map(|image| measure(&[image])[0]));
}

#[test]
fn an_offset_beyond_the_digits_of_an_f32_loses_nothing() {
    let (shape, gpu) = (Shape { height: 2, width: 2, channels: 1 }, &devices().standard);
    for (offset, step, entropy) in
        [(1.7e9, 1.5, 4f64.ln()), (2f64.powi(40) + 5e9, 1.0, 0.0), (0.5, 1e-9, 0.0)]
    {
        let values = Vec::from_iter((0..40).map(|place| offset + step * f64::from(place)));
        let dataset = Dataset::from_values(&values, shape, Labels::none(10)).unwrap();
        let (measures, _) = measure_rows(gpu, &dataset, (None, false), None, &()).unwrap();
        for (measures, values) in measures.iter().zip(values.chunks(4)) {
            let share_of_snr = measures.snr.unwrap() / reference::snr(values).unwrap();
            assert_close(gpu, &[share_of_snr, measures.shannon_entropy_nats.into()], &[1.0, entropy], 1e-5);
        }
        assert!(dataset.fingerprints(&()).unwrap().windows(2).all(|pair| pair[0] != pair[1]));
    }
    let zeros = Dataset::from_values(&[0.0, 0.5, -0.0, 0.5], Shape::vector(2), Labels::none(2)).unwrap();
    assert!(matches!(zeros.fingerprints(&()).unwrap()[..], [one, other] if one == other));
}

/// Stripes two lines high. Within them a disk has four pixels of one level and one of the other.
#[test]
fn fifty_megapixels_sum_without_loss() {
    let shape = Shape { height: 5000, width: 10_000, channels: 1 };
    let stripes =
        Vec::from_iter((0..shape.height).flat_map(|y| std::iter::repeat_n(y as u8 & 2, shape.width)));
    let gpu = &devices().owned;
    let measures =
        measure_image(gpu, &Image::from_values(&stripes, shape).unwrap(), Radius::default(), &()).unwrap();

    let one_of = |pixels: f64| pixels.log2() - (pixels - 1.0) * (pixels - 1.0).log2() / pixels;
    let expected = 4998.0 * (9998.0 * one_of(5.0) + 2.0 * one_of(4.0)) / 5e7;
    assert_close(
        gpu,
        &[measures.local_entropy_bits.unwrap(), measures.shannon_entropy_nats],
        &[expected, 2f64.ln()],
        1e-6,
    );
    assert_close(gpu, &[measures.snr.unwrap()], &[1.0], 1e-12);
}

#[test]
fn a_monitor_stops_the_work() {
    struct Stop;
    impl Monitor for Stop {
        fn should_stop(&self) -> bool {
            true
        }
    }
    let image = Image::from_values(&[1_u8, 2], Shape::vector(2)).unwrap();
    assert!(matches!(
        measure_image(&devices().standard, &image, Radius::default(), &Stop),
        Err(Error::Interrupted)
    ));
}
