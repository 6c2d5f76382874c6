//! Centring: moves the box around an image's non-zero pixels to the middle.

use super::window::ELEMENT;
use super::{RowFormat, Window};
use crate::Result;
use crate::error::ensure;
use crate::gpu::{Buffer, Gpu, Kernel, Recording, params, wgsl};

params! {
    pub(super) struct CenterParams {
        images: u32,
        height: u32,
        width: u32,
        channels: u32,
        stride: u32,
        piece: u32,
    }
}

pub(super) const CENTER_BOUNDS: Kernel<CenterParams> =
    Kernel::new("center_bounds", wgsl!("lib/element", "lib/center", "center_bounds"), &[ELEMENT]);
pub(super) const CENTER_SHIFT: Kernel<CenterParams> =
    Kernel::new("center_shift", wgsl!("lib/element", "lib/center", "center_shift"), &[ELEMENT]);

/// Records the centring of each image of the window into `centered`, and returns that as a window.
///
/// An odd spare pixel goes right or below, and a blank image stays as it is. `centered` needs
/// [`RowFormat::stride`] bytes for each row.
pub fn center(
    recording: &mut Recording,
    window: &Window,
    format: RowFormat,
    centered: &Buffer<u8>,
) -> Result<Window> {
    let data = window.checked_data(format)?;
    let images = window.rows.len();
    let centered = centered.first(images * format.stride())?;
    let bounds = recording.gpu().buffer::<[u32; 4]>(images)?;
    recording.clear(&bounds.cast());

    // Chunks for each thread. On a GPU few, so that neighbouring threads read neighbouring memory.
    let alone = recording.gpu().profile().tiles().crew == 1;
    let (bounds_piece, shift_piece) = if alone { (64, 64) } else { (8, 1) };
    let params = |piece: usize| CenterParams {
        images: images as u32,
        height: format.shape.height as u32,
        width: format.shape.width as u32,
        channels: format.shape.channels as u32,
        stride: window.stride_chunks(),
        piece: piece as u32,
    };
    recording
        .dispatch(&CENTER_BOUNDS, params(bounds_piece))
        .choose([format.element as usize])
        .read(&data)
        .write(&bounds)
        .threads(images * format.chunks().div_ceil(bounds_piece))?;
    recording
        .dispatch(&CENTER_SHIFT, params(shift_piece))
        .choose([format.element as usize])
        .read(&data)
        .read(&bounds)
        .write(&centered)
        .threads(images * format.chunks().div_ceil(shift_piece))?;
    Ok(Window { data: centered, stride: format.stride(), rows: window.rows.clone() })
}

/// Allocates what [`center`] writes to, for samples that are images.
pub(crate) fn room_to_center(gpu: &Gpu, format: RowFormat, rows: usize) -> Result<Buffer<u8>> {
    let shape = format.shape;
    ensure!(
        shape.height > 1,
        "--center needs images, but these samples are rows of {shape} values; leave it out"
    );
    gpu.buffer(rows * format.stride())
}
