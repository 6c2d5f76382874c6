//! Thumbnails as data URLs.

use std::io::{self, Cursor};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::imageops::FilterType;
use image::{DynamicImage, ImageFormat, Rgb, RgbImage, imageops};
use mozjpeg::{ColorSpace, Compress};

use crate::data::Thumbnail;
use crate::{Error, Result, Shape};

/// The thumbnails side by side, each in the middle of a square. It takes about so many `bytes` at most.
pub(super) fn strip(thumbnails: &[Thumbnail], bytes: usize) -> Result<String> {
    let side = thumbnails.iter().map(|own| own.shape.height.max(own.shape.width)).max().unwrap_or(1) as i64;
    let mut strip = RgbImage::new(side as u32 * thumbnails.len() as u32, side as u32);
    for (place, thumbnail) in (0..).zip(thumbnails) {
        let [left, top] = [thumbnail.shape.width, thumbnail.shape.height].map(|own| (side - own as i64) / 2);
        imageops::replace(&mut strip, &paint(thumbnail, natural), place * side + left, top);
    }
    data_url(strip, bytes)
}

/// Thumbnails of one shape in a square grid, with lines between them.
pub(super) fn mosaic(
    thumbnails: &[Thumbnail],
    colour: fn(&[f32]) -> [u8; 3],
    bytes: usize,
) -> Result<String> {
    const LEAST_SIDE: u32 = 16;
    let across = thumbnails.len().saturating_sub(1).isqrt() as u32 + 1;
    let side = thumbnails.first().map_or(1, |own| own.shape.height.max(own.shape.width)) as u32;
    let zoom = LEAST_SIDE.div_ceil(side);
    let pitch = zoom * side + 1;
    let mut mosaic = RgbImage::new(across * pitch + 1, across * pitch + 1);
    for (place, thumbnail) in (0..).zip(thumbnails) {
        let small = paint(thumbnail, colour);
        let tile = imageops::resize(&small, zoom * small.width(), zoom * small.height(), FilterType::Nearest);
        let [left, top] = [place % across, place / across].map(|cell| i64::from(cell * pitch + 1));
        imageops::replace(&mut mosaic, &tile, left, top);
    }
    data_url(mosaic, bytes)
}

/// A thumbnail in its own proportions, unless those would make a sliver.
pub(super) fn whole(thumbnail: &Thumbnail, colour: fn(&[f32]) -> [u8; 3], bytes: usize) -> Result<String> {
    let Shape { height, width, .. } = thumbnail.shape;
    let mut framed = RgbImage::new(width.max(height / 2) as u32, height as u32);
    let left = (i64::from(framed.width()) - width as i64) / 2;
    imageops::replace(&mut framed, &paint(thumbnail, colour), left, 0);
    data_url(framed, bytes)
}

/// Three or four channels are red, green and blue, and any others grey.
pub(super) fn natural(pixel: &[f32]) -> [u8; 3] {
    let channels = if let [red, green, blue] | [red, green, blue, _] = *pixel {
        [red, green, blue]
    } else {
        [mean(pixel); 3]
    };
    channels.map(|value| (255.0 * value).round() as u8)
}

pub(super) fn viridis(pixel: &[f32]) -> [u8; 3] {
    colorous::VIRIDIS.eval_continuous(mean(pixel).into()).as_array()
}

fn mean(pixel: &[f32]) -> f32 {
    pixel.iter().sum::<f32>() / pixel.len() as f32
}

fn paint(Thumbnail { shape, values }: &Thumbnail, colour: fn(&[f32]) -> [u8; 3]) -> RgbImage {
    let pixel = |x, y| &values[(y as usize * shape.width + x as usize) * shape.channels..][..shape.channels];
    RgbImage::from_fn(shape.width as u32, shape.height as u32, |x, y| Rgb(colour(pixel(x, y))))
}

/// An exact PNG if that fits, and else the best JPEG that does.
fn data_url(picture: RgbImage, bytes: usize) -> Result<String> {
    let is_grey = picture.pixels().all(|&Rgb([red, green, blue])| red == green && green == blue);
    let picture = DynamicImage::from(picture);
    let picture = if is_grey { picture.grayscale() } else { picture };
    let encode = || {
        let mut png = Cursor::new(Vec::new());
        picture.write_to(&mut png, ImageFormat::Png).map_err(io::Error::other)?;
        let mut file = ("png", png.into_inner());
        for quality in [90.0, 75.0, 50.0, 25.0, 10.0] {
            if file.1.len() > bytes / 4 * 3 {
                file = ("jpeg", jpeg(&picture, quality)?);
            }
        }
        Ok(format!("data:image/{};base64,{}", file.0, BASE64_STANDARD.encode(file.1)))
    };
    encode().map_err(|error: io::Error| {
        Error::Invalid(format!("a picture of the report cannot be encoded: {error}"))
    })
}

fn jpeg(picture: &DynamicImage, quality: f32) -> io::Result<Vec<u8>> {
    let mut settings = Compress::new(if picture.color().has_color() {
        ColorSpace::JCS_RGB
    } else {
        ColorSpace::JCS_GRAYSCALE
    });
    settings.set_fastest_defaults();
    settings.set_optimize_coding(true);
    settings.set_quality(quality);
    settings.set_size(picture.width() as usize, picture.height() as usize);
    let mut encoder = settings.start_compress(Vec::new())?;
    encoder.write_scanlines(picture.as_bytes())?;
    encoder.finish()
}
