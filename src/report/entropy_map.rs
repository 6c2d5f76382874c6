//! An entropy map as a picture, with its colour scale below it.

use std::convert::Infallible;
use std::io::{self, Write};

use embedded_graphics::mono_font::{MonoTextStyle, ascii::FONT_9X15};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use embedded_graphics::text::{Alignment, Text};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{Rgb, RgbImage};
use rayon::prelude::*;

use crate::Shape;
use crate::measure::EntropyMap;

/// Smaller images are enlarged towards this by a whole factor.
const SHORTEST_SIDE: usize = 512;
/// Larger ones are shrunk by a whole factor.
const LONGEST_SIDE: usize = 16_384;
/// In dots, which are several pixels in a large picture.
const LEGEND: Size = Size::new(400, 72);
const BAR: Rectangle = Rectangle::new(Point::new(20, 12), Size::new(360, 14));

/// Writes a PNG of the mean over the channels, in viridis. The scale runs from 0 to the most that the disk
/// can hold, so that maps of one radius can be compared.
pub fn write_map_png(map: &EntropyMap, out: impl Write) -> io::Result<()> {
    let Shape { height, width, .. } = map.shape;
    let (zoom, shrink) =
        ((SHORTEST_SIDE / height.max(width)).max(1), height.max(width).div_ceil(LONGEST_SIDE));
    let [shown_height, shown_width] = [height, width].map(|side| side.div_ceil(shrink) * zoom);
    let dot = (shown_width / 2 / LEGEND.width as usize).max(1) as u32;
    let mut picture = RgbImage::from_pixel(
        (shown_width as u32).max(LEGEND.width),
        shown_height as u32 + LEGEND.height * dot,
        Rgb([u8::MAX; 3]),
    );

    let palette: [_; 256] = std::array::from_fn(|step| colorous::VIRIDIS.eval_rational(step, 256).as_array());
    let (steps_in_a_bit, line_bytes) = (255.0 / map.radius.most_bits() as f32, 3 * picture.width() as usize);
    picture.par_chunks_mut(line_bytes).take(shown_height).enumerate().for_each(|(y, line)| {
        let pixels = line.as_chunks_mut().0;
        let margin = (pixels.len() - shown_width) / 2;
        for (x, pixels) in pixels[margin..][..shown_width].chunks_mut(zoom).enumerate() {
            let bits = block_mean(map, y / zoom * shrink, x * shrink, shrink);
            pixels.fill(palette[usize::from((bits * steps_in_a_bit + 0.5) as u8)]);
        }
    });

    let corner = ((picture.width() - LEGEND.width * dot) / 2, shown_height as u32);
    let Ok(()) = draw_legend(&mut Legend { picture: &mut picture, corner, dot }, map);
    let encoder =
        PngEncoder::new_with_quality(io::BufWriter::new(out), CompressionType::Fast, FilterType::Up);
    picture.write_with_encoder(encoder).map_err(io::Error::other)
}

/// Over all channels of a square of pixels.
fn block_mean(map: &EntropyMap, top: usize, left: usize, side: usize) -> f32 {
    let Shape { height, width, channels } = map.shape;
    let (lines, len) = (top..height.min(top + side), (width - left).min(side) * channels);
    let line_sum = |y: usize| map.bits[(y * width + left) * channels..][..len].iter().sum::<f32>();
    lines.clone().map(line_sum).sum::<f32>() / (lines.len() * len) as f32
}

fn draw_legend(legend: &mut Legend, map: &EntropyMap) -> Result<(), Infallible> {
    let (steps, most_bits) = (BAR.size.width as usize, map.radius.most_bits());
    let colour = |place: Point| {
        let colour = colorous::VIRIDIS.eval_rational((place.x - BAR.top_left.x) as usize, steps);
        Rgb888::new(colour.r, colour.g, colour.b)
    };
    legend.fill_contiguous(&BAR, BAR.points().map(colour))?;

    let style = MonoTextStyle::new(&FONT_9X15, Rgb888::BLACK);
    for bits in 0..=most_bits as u32 {
        let along = (f64::from(bits) / most_bits * (steps - 1) as f64).round();
        let tick = BAR.top_left + Size::new(along as u32, BAR.size.height);
        legend.fill_solid(&Rectangle::new(tick, Size::new(1, 4)), Rgb888::BLACK)?;
        Text::with_alignment(&bits.to_string(), tick + Size::new(0, 17), style, Alignment::Center)
            .draw(legend)?;
    }
    let title = format!("local entropy in bits, radius {}", map.radius);
    Text::with_alignment(&title, Point::new(BAR.center().x, 63), style, Alignment::Center)
        .draw(legend)
        .map(drop)
}

/// The part of a picture that the legend is drawn on.
struct Legend<'a> {
    picture: &'a mut RgbImage,
    corner: (u32, u32),
    dot: u32,
}

impl OriginDimensions for Legend<'_> {
    fn size(&self) -> Size {
        LEGEND
    }
}

impl DrawTarget for Legend<'_> {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, dots: I) -> Result<(), Infallible> {
        let bounds = self.bounding_box();
        for Pixel(place, colour) in dots.into_iter().filter(|dot| bounds.contains(dot.0)) {
            let corner = place * self.dot as i32 + Size::from(self.corner);
            for Point { x, y } in Rectangle::new(corner, Size::new_equal(self.dot)).points() {
                self.picture.put_pixel(x as u32, y as u32, Rgb([colour.r(), colour.g(), colour.b()]));
            }
        }
        Ok(())
    }
}
