//! Local entropy.

use fastrand::Rng;
use proptest::prelude::*;

use super::harness::{assert_close, assert_same, devices, in_every_profile, run, seeded};
use super::reference;
use super::rows::{Rows, any_element};
use crate::gpu::Gpu;
use crate::kernels::{ImageRun, Images, LocalEntropy, Radius, RowFormat};
use crate::{BufferError, Element, Error, Levels, Scale, Shape};

const BYTES: Levels = Levels::Pixels { bits: 8 };

/// The means and the map.
fn measure(gpu: &Gpu, images: &Images, radius: u32) -> (Vec<f32>, Vec<f32>) {
    let count = images.runs.iter().map(|run| run.images.end).max().unwrap();
    let values = images.runs.iter().map(|run| run.images.len() * run.lines.len() * run.shape.line()).sum();
    let map = gpu.buffer(values).unwrap();
    let [with_map, without] = [Some(&map), None].map(|map| {
        let entropy = LocalEntropy::new(gpu, radius.try_into().unwrap(), count).unwrap();
        run(gpu, |recording| {
            entropy.clear(recording);
            entropy.add(recording, images, map)?;
            entropy.finish(recording)
        });
        gpu.download(entropy.means()).unwrap()
    });
    assert_same(gpu, &with_map, &without);
    (with_map, gpu.download(&map).unwrap())
}

fn check(gpu: &Gpu, (rows, levels): &(Rows, Levels), radius: u32, padding: usize) {
    let shape = rows.format.shape;
    let grey = reference::grey_levels(&rows.values, *levels);
    let maps = Vec::from_iter(
        grey.chunks(shape.values()).map(|image| reference::local_entropies(image, shape, radius as usize)),
    );
    in_every_profile(gpu, |gpu| {
        let window = &rows.windows(gpu, 1 << 30, padding)[0];
        let (means, map) = measure(gpu, &Images::of_window(window, rows.format, *levels).unwrap(), radius);
        assert_close(gpu, &map, &maps.concat(), 1e-5);
        assert_close(gpu, &means, &Vec::from_iter(maps.iter().map(|map| reference::mean(map))), 5e-6);
        assert!(map.iter().zip(maps.concat()).all(|(&bits, expected)| (bits == 0.0) == (expected == 0.0)));
    });
}

fn grey(height: usize, width: usize) -> Shape {
    Shape { height, width, channels: 1 }
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn random_images_match_the_reference(
        element in any_element(),
        radius in prop_oneof![Just(1), Just(2), 3..12u32, 12..=64u32],
        height in prop_oneof![1..4usize, 1..45usize],
        width in prop_oneof![1..4usize, 1..45usize],
        channels in prop_oneof![Just(1), Just(3), 1..7usize],
        count in 1..7usize,
        shades in prop_oneof![1..6usize, Just(700)],
        padding in prop_oneof![Just(0), Just(16)],
        seed: u64,
    ) {
        let rows = Rows::shaded(&mut Rng::with_seed(seed), element, Shape { height, width, channels }, count, shades);
        check(&devices().standard, &rows, radius, padding);
    }
}

#[test]
fn the_worked_example_comes_out() {
    let format = RowFormat { element: Element::U8, shape: grey(3, 3) };
    let values = vec![0., 0., 9., 0., 5., 9., 7., 7., 7., 1., 2., 3., 4., 5., 6., 7., 8., 9.];
    let rows = Rows { format, scale: Scale::pixels(8), values };
    in_every_profile(&devices().standard, |gpu| {
        let images = Images::of_window(&rows.windows(gpu, 2, 0)[0], format, BYTES).unwrap();
        assert_close(gpu, &measure(gpu, &images, 1).0, &[1.109788, 1.851309], 1e-6);
    });
}

#[test]
fn every_radius_on_a_pixel_or_a_thin_image() {
    let (gpu, rng) = (&devices().standard, &mut Rng::with_seed(1));
    for radius in 1..=64 {
        let shape = [grey(1, 1), grey(1, 150), grey(150, 1), grey(70, 3)][radius as usize % 4];
        check(gpu, &Rows::shaded(rng, Element::U8, shape, 2, 9), radius, 0);
    }
}

/// At 9 a count just fits a byte, and at 64 a thread's loops are at their longest.
#[test]
fn whole_disks_neither_overflow_nor_drift() {
    let (gpu, rng) = (&devices().standard, &mut Rng::with_seed(2));
    for (radius, shape) in [(9, grey(2500, 21)), (10, grey(2500, 21)), (64, grey(700, 131))] {
        let (mut rows, _) = Rows::shaded(rng, Element::U8, shape, 1, 40);
        let flat_from = shape.values() - 140 * shape.width;
        rows.values[flat_from..].fill(255.0);
        let image = reference::grey_levels(&rows.values, BYTES);
        let places = Vec::from_iter((0..image.len()).step_by(97));
        let expected = places.iter().map(|&place| reference::local_entropy_at(&image, shape, radius, place));
        let expected = Vec::from_iter(expected);
        in_every_profile(gpu, |gpu| {
            let images = Images::of_window(&rows.windows(gpu, 1, 0)[0], rows.format, BYTES).unwrap();
            let (_, map) = measure(gpu, &images, radius as u32);
            assert_close(gpu, &Vec::from_iter(places.iter().map(|&place| map[place])), &expected, 1e-5);
            assert!(map[flat_from + radius * shape.width..].iter().all(|&bits| bits == 0.0));
        });
    }
}

#[test]
fn images_of_many_shapes_share_a_buffer_at_any_offset() {
    let rng = &mut Rng::with_seed(3);
    let (mut bytes, mut runs) = (Vec::new(), Vec::new());
    for image in 0..300 {
        let shape = Shape { height: rng.usize(1..6), width: rng.usize(1..6), channels: rng.usize(1..4) };
        runs.push(ImageRun::single(shape, bytes.len(), 299 - image));
        bytes.extend((0..shape.values()).map(|_| rng.u8(..4)));
    }
    bytes.resize(bytes.len().next_multiple_of(16), 0);
    for radius in 1..=3 {
        let mean = |run: &ImageRun| {
            reference::mean(&reference::local_entropies(
                &bytes[run.start..][..run.shape.values()],
                run.shape,
                radius,
            ))
        };
        let expected = Vec::from_iter(runs.iter().rev().map(mean));
        in_every_profile(&devices().cramped, |gpu| {
            let images = Images {
                data: gpu.upload(&bytes).unwrap(),
                element: Element::U8,
                levels: BYTES,
                runs: runs.clone(),
            };
            assert_close(gpu, &measure(gpu, &images, radius as u32).0, &expected, 5e-6);
        });
    }
}

#[test]
fn a_radius_has_its_limits_and_its_disk() {
    for text in ["0", "65", "-1", "1.5", "wide"] {
        assert!(text.parse::<Radius>().unwrap_err().to_string().contains("from 1 to 64"));
    }
    // Gauss's circle problem, OEIS A000328.
    assert_eq!(
        ["1", "2", "5", "64"].map(|text| text.parse::<Radius>().unwrap().disk_pixels()),
        [5, 13, 81, 12853]
    );
}

#[test]
fn images_that_do_not_fit_their_buffers_are_refused() {
    let gpu = &devices().standard;
    let add = |run: ImageRun, map_len: usize| {
        let images = Images { data: gpu.buffer(32)?, element: Element::U8, levels: BYTES, runs: vec![run] };
        let recording = &mut crate::gpu::Recording::new(gpu);
        LocalEntropy::new(gpu, Radius::default(), 1)?.add(recording, &images, Some(&gpu.buffer(map_len)?))
    };
    let fitting = ImageRun::single(grey(4, 4), 16, 0);
    assert!(add(fitting.clone(), 16).is_ok());
    for too_short in [add(fitting.clone(), 15), add(ImageRun { start: 17, ..fitting.clone() }, 16)] {
        assert!(matches!(too_short, Err(Error::Buffer(BufferError::TooShort { .. }))));
    }
    for run in [ImageRun { lines: 2..5, ..fitting.clone() }, ImageRun { images: 1..2, ..fitting }] {
        assert!(matches!(add(run, 16), Err(Error::Invalid(_))));
    }
}
