//! In unit tests every buffer, scratch included, starts out as garbage and lies between guards.

use std::cell::RefCell;

use super::{Buffer, Gpu};
use crate::Result;

const GUARD_BYTES: u64 = 256;
/// Four of these are a NaN, and an index past the end of anything.
const POISON: u8 = 0xff;

thread_local! {
    static GUARDED: RefCell<Vec<wgpu::Buffer>> = const { RefCell::new(Vec::new()) };
}

/// A buffer with `size` bytes between its guards, and the offset of those bytes.
pub(super) fn allocate(gpu: &Gpu, size: u64, usage: wgpu::BufferUsages) -> Result<(wgpu::Buffer, u64)> {
    let raw = gpu.allocate(size + 2 * GUARD_BYTES, usage)?;
    gpu.write(&Buffer::wrap(&raw, 0, raw.size() as usize)?, &vec![POISON; raw.size() as usize])?;
    if !usage.contains(wgpu::BufferUsages::UNIFORM) {
        GUARDED.with_borrow_mut(|guarded| guarded.push(raw.clone()));
    }
    Ok((raw, GUARD_BYTES))
}

/// A binding size that takes in the guard. Bounds checks would otherwise hide a stray write.
pub(super) fn widen(gpu: &Gpu, buffer: &Buffer<u8>) -> u64 {
    (buffer.raw().size() - buffer.offset()).min(gpu.binding_limit() as u64)
}

/// Whether the guards of the buffers made on this thread since [`forget`] are untouched.
pub(crate) fn intact(gpu: &Gpu) -> bool {
    let guarded = GUARDED.take();
    let guards = gpu.allocate(2 * GUARD_BYTES * guarded.len() as u64, {
        wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST
    });
    let guards = guards.unwrap();
    gpu.submit_with(|encoder| {
        let places = guarded.iter().flat_map(|raw| [(raw, 0), (raw, raw.size() - GUARD_BYTES)]);
        for (index, (raw, offset)) in (0..).zip(places) {
            encoder.copy_buffer_to_buffer(raw, offset, &guards, index * GUARD_BYTES, GUARD_BYTES);
        }
    })
    .unwrap();
    let guards = Buffer::<u8>::wrap(&guards, 0, guards.size() as usize).unwrap();
    gpu.download(&guards).unwrap().iter().all(|&byte| byte == POISON)
}

/// Stops watching the buffers made on this thread so far.
pub(crate) fn forget() {
    GUARDED.take();
}
