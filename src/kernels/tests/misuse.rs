//! Wrong arguments and failing devices give errors, never panics.

use wgpu::BufferUsages;

use super::harness::{CRAMPED_BYTES, devices, run};
use crate::gpu::{Buffer, Gpu, Recording, guards};
use crate::kernels::{ClassGroups, Order, Pairs, Pivots, RowFormat, Segmented, Window, gather, sort, top_k};
use crate::{BufferError, Element, Error, Result, Scale, Shape};

fn sort_four(gpu: &Gpu, keys: &Buffer<u32>, sorted: &Pairs<u32>) -> Result<()> {
    sort(
        &mut Recording::new(gpu),
        Segmented { keys, values: None, lengths: &[4], order: Order::Ascending },
        sorted,
    )
}

#[track_caller]
fn buffer_error<T: std::fmt::Debug>(result: Result<T>) -> BufferError {
    match result {
        Err(Error::Buffer(error)) => error,
        other => panic!("{other:?}"),
    }
}

#[test]
fn unfit_buffers_give_typed_errors() {
    let gpu = &devices().cramped;
    let raw = |usage| {
        gpu.device().create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 64,
            usage,
            mapped_at_creation: false,
        })
    };
    let sorted = Pairs::new(gpu, 4).unwrap();
    let error =
        |keys: Result<Buffer<u32>>| buffer_error(keys.and_then(|keys| sort_four(gpu, &keys, &sorted)));

    assert_eq!(
        error(Buffer::wrap(&raw(BufferUsages::VERTEX), 0, 4)),
        BufferError::Usage(BufferUsages::STORAGE)
    );
    assert_eq!(
        error(Buffer::wrap(&raw(BufferUsages::STORAGE), 4, 4)),
        BufferError::Misaligned { bytes: 4, alignment: 256 }
    );
    assert_eq!(
        error(Buffer::wrap(&raw(BufferUsages::STORAGE), 0, 17)),
        BufferError::TooShort { holds: 64, needs: 68 }
    );
    assert_eq!(error(gpu.buffer(3)), BufferError::TooShort { holds: 12, needs: 16 });
    assert_eq!(error(Ok(sorted.keys.clone())), BufferError::Aliased { kernel: "radix_short" });
    let same_twice = Pairs { keys: sorted.keys.clone(), values: sorted.keys.clone() };
    let keys = gpu.buffer(4).unwrap();
    assert_eq!(
        buffer_error(sort_four(gpu, &keys, &same_twice)),
        BufferError::Aliased { kernel: "radix_short" }
    );
    let limit = CRAMPED_BYTES as u64;
    assert_eq!(error(gpu.buffer(CRAMPED_BYTES)), BufferError::TooLarge { needs: 4 * limit, limit });
}

#[test]
fn arguments_that_disagree_are_named() {
    let gpu = &devices().standard;
    let recording = &mut Recording::new(gpu);
    let message = |result: Result<()>| result.unwrap_err().to_string();
    let (keys, top) = (gpu.upload(&[0u32; 4]).unwrap(), Pairs::new(gpu, 4).unwrap());
    let input = Segmented { keys: &keys, values: None, lengths: &[1, 3], order: Order::Ascending };
    assert_eq!(message(top_k(recording, input, &[2, 2], &top)), "cannot keep 2 of the 1 keys of segment 0");
    assert_eq!(message(top_k(recording, input, &[1], &top)), "there are 2 segments, but 1 counts to keep");

    let format = RowFormat { element: Element::U8, shape: Shape::vector(20) };
    let pivots = Pivots::new(gpu, format, Scale::pixels(8), &[4]).unwrap();
    let groups = ClassGroups::record(recording, &keys, 1, &[1, 3]).unwrap();
    let mut add =
        |stride, rows| pivots.add(recording, &Window { data: gpu.buffer(96)?, stride, rows }, &groups);
    assert_eq!(buffer_error(add(20, 1..4)), BufferError::Misaligned { bytes: 20, alignment: 16 });
    assert_eq!(buffer_error(add(48, 1..4)), BufferError::TooShort { holds: 96, needs: 144 });
    assert_eq!(message(add(16, 1..4)), "a stride of 16 bytes is too small for rows of 20");
    assert_eq!(message(add(32, 0..2)), "rows 0..2 are not one of the windows that were grouped");
    add(32, 1..4).unwrap();
}

#[test]
fn a_lost_device_is_an_error() {
    let _one_at_a_time = devices();
    let gpu = Gpu::open(None).unwrap();
    let keys = gpu.upload(&[1u32; 4]).unwrap();
    gpu.device().destroy();
    assert!(matches!(gpu.download(&keys), Err(Error::Device(_))));
    assert!(matches!(gpu.run(&Recording::new(&gpu)), Err(Error::Device(_))));
}

#[test]
fn an_error_of_wgpus_own_is_returned_on_a_borrowed_device() {
    let gpu = &devices().standard;
    let keys = gpu.upload(&[1u32; 4]).unwrap();
    gpu.download(&keys).unwrap();
    keys.raw().destroy();
    let error = sort_four(gpu, &keys, &Pairs::new(gpu, 4).unwrap()).unwrap_err();
    assert!(matches!(&error, Error::Device(cause) if cause.contains("destroyed")), "{error}");
}

#[test]
fn the_guards_catch_a_stray_write() {
    let gpu = &devices().standard;
    let (source, indices) = (gpu.upload(&[1.0]).unwrap(), gpu.upload(&[0, 0]).unwrap());
    run(gpu, |recording| gather(recording, &source, &indices));
    assert!(guards::intact(gpu));

    let too_small = gpu.buffer::<f32>(1).unwrap();
    run(gpu, |recording| {
        use crate::kernels::picks::{CountParams, GATHER};
        recording
            .dispatch(&GATHER, CountParams { count: 2 })
            .read(&source)
            .read(&indices)
            .write(&too_small)
            .threads(2)
    });
    assert!(!guards::intact(gpu));
}
