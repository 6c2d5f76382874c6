//! Decodes an image as it is shown: upright, in grey or RGB, and without its alpha.

use std::io::Cursor;
use std::sync::{Mutex, MutexGuard, PoisonError};

use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::picture::Picture;
use super::{jpeg, tiff};
use crate::data::codec::Codec;
use crate::data::formats::Size;
use crate::data::formats::guard::guarded;
use crate::{Element, Shape};

/// The most pixels that an image file may hold.
pub const MAX_PIXELS: usize = 200_000_000;
/// Larger images are decoded one at a time, so that many cores do not need much memory.
const PIXELS_IN_PARALLEL: usize = 32_000_000;

/// Given an image's own size, the size to scale it to.
pub type Sizing<'a> = &'a dyn Fn(Size) -> Option<Size>;

/// The picture, which may be smaller already if `sizing` says that it will be scaled, and its own size.
pub fn decode(bytes: &[u8], sizing: Sizing, turn: &mut Turn) -> Result<(Picture, Size), String> {
    let decoded = guarded(|| {
        Ok(match image::guess_format(bytes) {
            Ok(ImageFormat::Jpeg) => {
                let (image, own_size) = jpeg::decode(bytes, sizing, turn)?;
                (to_picture(image)?, own_size)
            }
            Ok(format) => {
                let picture = decode_other(bytes, format, turn)?;
                let own_size = Size::of(picture.shape);
                (picture, own_size)
            }
            Err(_) if bytes.is_empty() => return Err("it is empty".into()),
            Err(_) => return Err("it is no PNG, JPEG, BMP, WebP, TIFF, PNM or GIF image".into()),
        })
    });
    decoded.flatten().map_err(|problem| problem.lines().next().unwrap_or_default().to_owned())
}

/// Held while a huge image is in memory.
pub type Turn = Option<MutexGuard<'static, ()>>;

/// Refuses what is past the limit before there is memory for it.
pub fn admit(width: usize, height: usize) -> Result<Turn, String> {
    static HUGE_IMAGE: Mutex<()> = Mutex::new(());
    match width.saturating_mul(height) {
        0 => Err("it has no pixels".into()),
        pixels @ 1..=MAX_PIXELS => {
            Ok((pixels > PIXELS_IN_PARALLEL)
                .then(|| HUGE_IMAGE.lock().unwrap_or_else(PoisonError::into_inner)))
        }
        _ => Err(format!("it has {height}×{width} pixels, and the limit is {MAX_PIXELS}")),
    }
}

fn decode_other(bytes: &[u8], format: ImageFormat, turn: &mut Turn) -> Result<Picture, String> {
    if format == ImageFormat::Tiff
        && let Some(image) = tiff::decode(bytes, turn)?
    {
        return to_picture(image).map(Picture::grey_if_it_is);
    }
    let failed = |error: image::ImageError| error.to_string();
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(16 * MAX_PIXELS as u64);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(failed)?;
    let (width, height) = decoder.dimensions();
    *turn = admit(width as usize, height as usize)?;
    let orientation = decoder.orientation().ok();
    let mut image = DynamicImage::from_decoder(decoder).map_err(failed)?;
    orientation.into_iter().for_each(|orientation| image.apply_orientation(orientation));

    // These have no type for grey, so their pixels have to tell.
    const PNG_COLOUR_TYPE: usize = 25;
    let hides_grey = matches!(format, ImageFormat::Bmp | ImageFormat::WebP | ImageFormat::Gif)
        || format == ImageFormat::Png && bytes[PNG_COLOUR_TYPE] == 3;
    to_picture(image).map(|picture| if hides_grey { picture.grey_if_it_is() } else { picture })
}

fn to_picture(image: DynamicImage) -> Result<Picture, String> {
    let colour = image.color();
    let size = Size { height: image.height() as usize, width: image.width() as usize };
    let shape: Shape = size.with_channels(if colour.has_color() { 3 } else { 1 });
    let element = match colour {
        ColorType::Rgb32F | ColorType::Rgba32F => Element::F32,
        _ if colour.bytes_per_pixel() > colour.channel_count() => Element::U16,
        _ => Element::U8,
    };
    let mut bytes = image.into_bytes();
    if colour.has_alpha() {
        bytes = match shape.channels * element.bytes() {
            1 => without_alpha::<1, 2>(&bytes),
            2 => without_alpha::<2, 4>(&bytes),
            3 => without_alpha::<3, 4>(&bytes),
            6 => without_alpha::<6, 8>(&bytes),
            _ => without_alpha::<12, 16>(&bytes),
        };
    }
    if element == Element::F32 && !Codec::of::<f32>().survey(&bytes).fits_f32() {
        return Err("it holds NaN or infinity".into());
    }
    Ok(Picture { shape, element, bytes })
}

fn without_alpha<const KEPT: usize, const PIXEL: usize>(bytes: &[u8]) -> Vec<u8> {
    let kept = |pixel: &[u8; PIXEL]| std::array::from_fn::<u8, KEPT, _>(|place| pixel[place]);
    Vec::from_iter(bytes.as_chunks().0.iter().map(kept)).into_flattened()
}
