//! Centring.

use fastrand::Rng;
use proptest::prelude::*;

use super::harness::{assert_same, devices, in_every_profile, run, seeded};
use super::reference;
use super::rows::{ELEMENTS, Rows, any_element};
use crate::gpu::Gpu;
use crate::kernels::{RowFormat, Window, center};
use crate::{Element, Scale, Shape};

/// Images that are blank outside a random box, and some that are blank altogether.
fn boxed_images(seed: u64, element: Element, shape: Shape, count: usize) -> Rows {
    let rng = &mut Rng::with_seed(seed);
    let mut rows = Rows::random(rng, element, shape, count);
    for image in rows.values.chunks_mut(shape.values()) {
        let (top, left) = (rng.usize(..shape.height), rng.usize(..shape.width));
        let (lines, columns) = (top..=rng.usize(top..shape.height), left..=rng.usize(left..shape.width));
        for (at, value) in image.iter_mut().enumerate() {
            let pixel = at / shape.channels;
            if !lines.contains(&(pixel / shape.width))
                || !columns.contains(&(pixel % shape.width))
                || rng.bool()
            {
                // A negative float becomes −0, which is blank too.
                *value *= 0.0;
            }
        }
    }
    rows
}

fn centered(gpu: &Gpu, rows: &Rows, window: &Window) -> Vec<f64> {
    let room = gpu.buffer(window.rows.len() * rows.format.stride()).unwrap();
    rows.download(gpu, &run(gpu, |recording| center(recording, window, rows.format, &room)))
}

fn check(gpu: &Gpu, rows: &Rows, padding: usize) {
    let shape = rows.format.shape;
    let expected: Vec<_> =
        rows.values.chunks(shape.values()).flat_map(|image| reference::center(image, shape)).collect();
    in_every_profile(gpu, |gpu| {
        let windows = rows.windows(gpu, 1 << 30, padding);
        let actual: Vec<_> = windows.iter().flat_map(|window| centered(gpu, rows, window)).collect();
        assert_same(gpu, &actual, &expected);
    });
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn random_images_match_the_reference(
        element in any_element(),
        height in 1..45usize,
        width in 1..45usize,
        channels in prop_oneof![Just(1), Just(3), 1..20usize],
        count in 1..30usize,
        padding in prop_oneof![Just(0), Just(16)],
        seed: u64,
    ) {
        check(&devices().standard, &boxed_images(seed, element, Shape { height, width, channels }, count), padding);
    }
}

#[test]
fn an_odd_spare_pixel_goes_right_and_below() {
    let format = RowFormat { element: Element::U8, shape: Shape { height: 2, width: 4, channels: 1 } };
    let rows = Rows { format, scale: Scale::pixels(8), values: vec![0., 0., 0., 0., 0., 0., 0., 9.] };
    in_every_profile(&devices().standard, |gpu| {
        assert_same(
            gpu,
            &centered(gpu, &rows, &rows.windows(gpu, 1, 0)[0]),
            &[0., 9., 0., 0., 0., 0., 0., 0.],
        );
        let none = Window { data: gpu.buffer(0).unwrap(), stride: 16, rows: 0..0 };
        assert!(centered(gpu, &rows, &none).is_empty());
    });
}

#[test]
fn images_of_one_value_and_of_a_million() {
    for (element, (height, width)) in ELEMENTS.into_iter().zip([(1_000_000, 1), (1000, 1000), (1, 1_000_000)])
    {
        check(&devices().standard, &boxed_images(3, element, Shape { height, width, channels: 1 }, 2), 0);
        check(&devices().standard, &boxed_images(3, element, Shape::vector(1), 9), 0);
    }
}

#[test]
fn low_limits_need_many_windows() {
    check(
        &devices().cramped,
        &boxed_images(4, Element::U8, Shape { height: 28, width: 28, channels: 1 }, 301),
        0,
    );
}
