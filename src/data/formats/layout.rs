//! Which shape a stored sample has, and in which order its values lie.

use super::Dims;
use super::options::{product, show_sizes};
use crate::data::rows::Rows;
use crate::data::samples::Order;
use crate::data::survey::Survey;
use crate::error::ensure;
use crate::{Error, Result, Shape};

/// An axis no longer than this may be the channels.
const MOST_CHANNELS: usize = 4;

/// The shape that a flat row of pixels is taken for.
pub(super) fn usual_shape(values: usize) -> Option<Shape> {
    [(28, 1), (32, 1), (32, 3)]
        .map(|(side, channels)| Shape { height: side, width: side, channels })
        .into_iter()
        .find(|shape| shape.values() == values)
}

pub(super) enum Stated {
    Settled(Shape, Order),
    /// A row whose values will tell more.
    Flat,
}

/// What the `stored` dimensions, the format's own order and `--shape` say.
pub(super) fn stated(stored: &[usize], order: Option<Order>, asked: Option<&Dims>) -> Result<Stated> {
    let mut channels_first = asked.and_then(|asked| asked.channels_first);
    let mut sizes = stored.to_vec();
    if let Some(asked) = asked.filter(|asked| !asked.sizes.is_empty()) {
        let (wanted, held) = (product(&asked.sizes), product(stored));
        ensure!(wanted == held, "--shape {asked} has {wanted} values, but a sample holds {held}");
        match (stored, &asked.sizes[..], channels_first) {
            // The stored sizes with the channels moved to the other end are no call to reshape.
            (&[c, h, w], asked, None) if asked != stored && asked == [h, w, c] => channels_first = Some(true),
            (&[h, w, c], asked, None) if asked != stored && asked == [c, h, w] => {
                channels_first = Some(false)
            }
            (_, &[first, _, last], None) => {
                (sizes, channels_first) =
                    (asked.sizes.clone(), Some(first <= MOST_CHANNELS && last > MOST_CHANNELS));
            }
            _ => sizes = asked.sizes.clone(),
        }
    } else if let [values] = *stored {
        let Some(first) = channels_first else { return Ok(Stated::Flat) };
        let shape = usual_shape(values).ok_or_else(|| {
            Error::Invalid(format!("its samples are rows of {values} values; give --shape their sizes"))
        })?;
        return Ok(Stated::Settled(shape, if first { Order::ChannelsFirst } else { Order::ChannelsLast }));
    }

    let order = order.filter(|_| sizes == stored);
    let channels_first = channels_first.or(order.map(|order| order == Order::ChannelsFirst));
    let last =
        |height, width, channels| Stated::Settled(Shape { height, width, channels }, Order::ChannelsLast);
    let first =
        |channels, height, width| Stated::Settled(Shape { height, width, channels }, Order::ChannelsFirst);
    Ok(match (&sizes[..], channels_first) {
        (&[values], _) => last(1, values, 1),
        (&[width, height], _) if order == Some(Order::Columns) => {
            Stated::Settled(Shape { height, width, channels: 1 }, Order::Columns)
        }
        (&[height, width], _) => last(height, width, 1),
        (&[a, b, c], Some(true)) => first(a, b, c),
        (&[a, b, c], Some(false)) | (&[a, b, c @ 1], None) => last(a, b, c),
        (&[a, b, c], None) if a > MOST_CHANNELS && c <= MOST_CHANNELS => last(a, b, c),
        (&[a, b, c], None) if a == 1 || a <= MOST_CHANNELS && c > MOST_CHANNELS => first(a, b, c),
        (&[a, _, _], None) if a <= MOST_CHANNELS => {
            return Err(Error::Invalid(format!(
                "its samples are {}, so their channels could be first or last; give --shape chw or --shape hwc",
                show_sizes(&sizes)
            )));
        }
        _ => {
            let bands = if sizes.len() == 3 {
                "--shape hwc or --shape chw takes an axis as channels, and "
            } else {
                ""
            };
            return Err(Error::Invalid(format!(
                "its samples are {}, like 3-D volumes; {bands}--shape {} takes them as vectors",
                show_sizes(&sizes),
                product(&sizes)
            )));
        }
    })
}

/// Whether samples have lines, if only one each.
pub(super) fn has_images(stored: &[usize], asked: Option<&Dims>, shape: Shape) -> bool {
    let sizes = asked.map(|asked| &asked.sizes[..]).filter(|sizes| !sizes.is_empty()).unwrap_or(stored);
    sizes.len() > 1 || shape != Shape::vector(shape.values())
}

pub(super) fn of_rows(stated: Stated, rows: &Rows, survey: Survey) -> Result<(Shape, Order)> {
    let could_be_pixels = survey.is_pixels() || survey.is_shares(1.0);
    Ok(match (stated, usual_shape(rows.values).filter(|_| could_be_pixels)) {
        (Stated::Settled(shape, order), _) => (shape, order),
        (Stated::Flat, Some(shape)) if shape.channels > 1 && has_planes(rows, shape)? => {
            (shape, Order::ChannelsFirst)
        }
        (Stated::Flat, shape) => (shape.unwrap_or(Shape::vector(rows.values)), Order::ChannelsLast),
    })
}

/// A pixel is most like the one below it. That lies one width on in planes, and else one whole line on.
fn has_planes(rows: &Rows, shape: Shape) -> Result<bool> {
    const LOOKED_AT: usize = 64;
    let (mut in_planes, mut in_pixels) = (0.0, 0.0);
    rows.visit(&Vec::from_iter(0..rows.len().min(LOOKED_AT) as u32), |codec, row| {
        let values = codec.to_f64(row);
        for line in values.windows(shape.width * shape.channels + 1) {
            in_planes += (line[0] - line[shape.width]).abs();
            in_pixels += (line[0] - line[line.len() - 1]).abs();
        }
    })?;
    // Noise has no order to find, and must not get one by chance.
    Ok(in_planes < 0.9 * in_pixels)
}
