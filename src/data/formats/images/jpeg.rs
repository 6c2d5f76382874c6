//! JPEG goes through libjpeg-turbo's decoder, as it does in Pillow, and so gives the same pixels.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, RgbImage};
use mozjpeg::{ColorSpace, Decompress, Marker};

use super::decode::{Sizing, Turn, admit};
use crate::data::formats::Size;

/// The image, already somewhat smaller if it will be scaled, and its own size.
pub fn decode(bytes: &[u8], sizing: Sizing, turn: &mut Turn) -> Result<(DynamicImage, Size), String> {
    let failed = |error: io::Error| error.to_string();
    let ran_out = Cell::new(false);
    let reader = Watched { rest: bytes, ran_out: &ran_out };
    let mut jpeg = Decompress::with_markers(&[Marker::APP(1)]).from_reader(reader).map_err(failed)?;
    let (width, height) = jpeg.size();
    *turn = admit(width, height)?;

    let exif = jpeg.markers().find_map(|marker| marker.data.strip_prefix(b"Exif\0\0"));
    let orientation = exif.and_then(Orientation::from_exif_chunk).unwrap_or(Orientation::NoTransforms);
    let is_on_its_side = orientation.to_exif() > 4;
    let own_size =
        if is_on_its_side { Size { height: width, width: height } } else { Size { height, width } };
    if let Some(size) = sizing(own_size) {
        // The decoder can shrink for less than nothing. Its filter is coarse, so a factor of two is left to ours.
        let leaves_twice = |eighths: &usize| {
            own_size.height * eighths >= 16 * size.height && own_size.width * eighths >= 16 * size.width
        };
        jpeg.scale([1, 2, 4].into_iter().find(leaves_twice).unwrap_or(8) as u8);
    }

    let space = match jpeg.color_space() {
        ColorSpace::JCS_GRAYSCALE => ColorSpace::JCS_GRAYSCALE,
        ColorSpace::JCS_CMYK | ColorSpace::JCS_YCCK => ColorSpace::JCS_CMYK,
        _ => ColorSpace::JCS_RGB,
    };
    let mut jpeg = jpeg.to_colorspace(space).map_err(failed)?;
    let pixels: Vec<u8> = jpeg.read_scanlines().map_err(failed)?;
    // The decoder would fill in the rest with grey.
    if ran_out.get() {
        return Err("it is cut short".into());
    }
    let (width, height) = (jpeg.width() as u32, jpeg.height() as u32);
    let image = match space {
        ColorSpace::JCS_GRAYSCALE => GrayImage::from_raw(width, height, pixels).map(DynamicImage::from),
        ColorSpace::JCS_CMYK => RgbImage::from_raw(width, height, from_inks(&pixels)).map(DynamicImage::from),
        _ => RgbImage::from_raw(width, height, pixels).map(DynamicImage::from),
    };
    let mut image = image.ok_or("its size is wrong")?;
    image.apply_orientation(orientation);
    Ok((image, own_size))
}

/// Such files hold each ink inverted, as Adobe's programs write it.
fn from_inks(pixels: &[u8]) -> Vec<u8> {
    let rgb =
        |&[c, m, y, k]: &[u8; 4]| [c, m, y].map(|ink| ((u16::from(ink) * u16::from(k) + 127) / 255) as u8);
    pixels.as_chunks().0.iter().flat_map(rgb).collect()
}

/// Notes whether more was asked for than there is.
struct Watched<'a> {
    rest: &'a [u8],
    ran_out: &'a Cell<bool>,
}

impl Read for Watched<'_> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        self.rest.read(target)
    }
}

impl BufRead for Watched<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.ran_out.set(self.rest.is_empty());
        Ok(self.rest)
    }

    fn consume(&mut self, len: usize) {
        self.rest.consume(len);
    }
}
