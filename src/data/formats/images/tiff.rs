//! The kinds of TIFF that the `image` crate leaves out: palettes, grey with alpha, with few bits or in
//! floats, and YCbCr.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, ImageBuffer, Luma, Rgb32FImage, RgbImage};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use super::decode::{Turn, admit};

const GREY: u16 = 1;
const PALETTE: u16 = 3;

/// `None` for the kinds that `image` decodes. Those that it returns may be grey in three channels.
pub fn decode(bytes: &[u8], turn: &mut Turn) -> Result<Option<DynamicImage>, String> {
    let failed = |error: TiffError| error.to_string();
    let mut tiff = open(bytes)?;
    let (width, height) = tiff.dimensions().map_err(failed)?;
    let mut next = open(bytes)?;
    if next.more_images()
        && next.next_image().and_then(|()| next.dimensions()).is_ok_and(|size| size == (width, height))
    {
        return Err("it is a stack of pages, like a 3-D volume; save the page that you mean".into());
    }
    let mut tag = |tag| tiff.get_tag_unsigned::<u16>(tag).ok();
    let (is_palette, orientation) =
        (tag(Tag::PhotometricInterpretation) == Some(PALETTE), tag(Tag::Orientation));
    let (is_unsigned, is_planar) =
        (tag(Tag::SampleFormat).is_none_or(|format| format == 1), tag(Tag::PlanarConfiguration) == Some(2));
    let palette = is_palette.then(|| tiff.get_tag_u16_vec(Tag::ColorMap)).transpose().map_err(failed)?;
    let relabelled = palette.as_ref().and_then(|_| as_grey(bytes, tiff.ifd_pointer()?.0 as usize));
    let mut tiff = open(relabelled.as_deref().unwrap_or(bytes))?;

    let (bits, samples) = match tiff.colortype().map_err(failed)? {
        ColorType::Gray(1 | 8 | 16) if is_unsigned && !is_palette => return Ok(None),
        ColorType::Gray(bits) => (bits, 1),
        ColorType::Multiband { bit_depth: bits @ (8 | 16), num_samples: 2 } if !is_planar => (bits, 2),
        ColorType::YCbCr(8) if !is_planar => (8, 3),
        _ => return Ok(None),
    };
    *turn = admit(width as usize, height as usize)?;
    let floats = |values: Vec<f32>| {
        Rgb32FImage::from_raw(width, height, values.iter().flat_map(|&value| [value; 3]).collect())
            .map(Into::into)
    };
    let image = match tiff.read_image().map_err(failed)? {
        DecodingResult::U8(values) if samples == 3 => {
            RgbImage::from_raw(width, height, values.as_chunks().0.iter().flat_map(to_rgb).collect())
                .map(Into::into)
        }
        DecodingResult::U8(values) if [1, 2, 4, 8].contains(&bits) => {
            let levels = unpack(&values, bits.into(), samples * width as usize).step_by(samples);
            match palette.filter(|palette| palette.len() == 3 << bits) {
                Some(palette) => {
                    let colour = |level: u8| {
                        [0, 1, 2].map(|channel| (palette[(channel << bits) + usize::from(level)] >> 8) as u8)
                    };
                    RgbImage::from_raw(width, height, levels.flat_map(colour).collect()).map(Into::into)
                }
                None if is_palette => None,
                None => GrayImage::from_raw(
                    width,
                    height,
                    levels.map(|level| level * (255 / (255 >> (8 - bits)))).collect(),
                )
                .map(Into::into),
            }
        }
        _ if is_palette => None,
        DecodingResult::U16(values) if bits == 16 => ImageBuffer::<Luma<u16>, _>::from_raw(
            width,
            height,
            Vec::from_iter(values.into_iter().step_by(samples)),
        )
        .map(Into::into),
        _ if samples > 1 => None,
        DecodingResult::I16(values) => floats(values.into_iter().map(f32::from).collect()),
        DecodingResult::I32(values) => floats(values.into_iter().map(|value| value as f32).collect()),
        DecodingResult::F32(values) => floats(values),
        DecodingResult::F64(values) => floats(values.into_iter().map(|value| value as f32).collect()),
        _ => None,
    };
    let mut image: DynamicImage = image.ok_or("this kind of TIFF is not supported; save it as PNG")?;
    orientation
        .and_then(|code| Orientation::from_exif(code as u8))
        .into_iter()
        .for_each(|turn| image.apply_orientation(turn));
    Ok(Some(image))
}

fn open(bytes: &[u8]) -> Result<Decoder<Cursor<&[u8]>>, String> {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = 8 * super::MAX_PIXELS;
    limits.intermediate_buffer_size = limits.decoding_buffer_size;
    Decoder::new(Cursor::new(bytes)).map(|tiff| tiff.with_limits(limits)).map_err(|error| error.to_string())
}

/// The decoder refuses a palette, but reads its indices from a copy that calls them grey.
fn as_grey(bytes: &[u8], directory: usize) -> Option<Vec<u8>> {
    const ENTRY_BYTES: usize = 12;
    let encode = if bytes.starts_with(b"MM") { u16::to_be_bytes } else { u16::to_le_bytes };
    let mut copy = bytes.to_vec();
    let mut entries = copy.get_mut(directory + 2..)?.chunks_exact_mut(ENTRY_BYTES);
    let entry = entries.find(|entry| entry[..2] == encode(Tag::PhotometricInterpretation.to_u16()))?;
    entry[8..10].copy_from_slice(&encode(GREY));
    Some(copy)
}

/// Values of a few `bits`, in lines that each start at a byte.
fn unpack(bytes: &[u8], bits: usize, line_values: usize) -> impl Iterator<Item = u8> {
    bytes.chunks_exact((line_values * bits).div_ceil(8)).flat_map(move |line| {
        (0..line_values).map(move |place| (line[place * bits / 8] << (place * bits % 8)) >> (8 - bits))
    })
}

/// As JPEG defines it.
fn to_rgb(pixel: &[u8; 3]) -> [u8; 3] {
    let [luma, blue, red] = pixel.map(f32::from);
    let (blue, red) = (blue - 128.0, red - 128.0);
    [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue].map(|shift| (luma + shift).round() as u8)
}
