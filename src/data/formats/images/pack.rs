//! Brings images to one size, depth and number of channels, and keeps them as rows.
//!
//! Each file is read once. A picture is kept as well as can be told at the time, and the few that later
//! ones prove wrong are mended at the end. The steps are the same either way, so timing changes no byte.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};

use rayon::prelude::*;

use super::decode::decode;
use super::picture::Picture;
use crate::data::codec::Codec;
use crate::data::formats::{Decoded, Loaded, Reading, Size};
use crate::data::rows::{Block, Rows};
use crate::data::samples::{Order, Samples};
use crate::data::store::Store;
use crate::data::survey::Survey;
use crate::error::ensure;
use crate::{Element, Result, Shape, Unreadable};

const DEFAULT_SIZE: Size = Size { height: 64, width: 64 };
const LONGEST_UNSCALED_SIDE: usize = 128;
const PIECE_BYTES: usize = 1 << 20;

pub struct Packer<'a> {
    reading: &'a Reading<'a>,
    total: usize,
    done: AtomicUsize,
    first_size: OnceLock<Size>,
    sizes_differ: AtomicBool,
    has_colour: AtomicBool,
    /// Of the float pictures, before they are scaled.
    floats: Mutex<Survey>,
}

/// Some pictures, one after the other.
pub struct Piece {
    store: Arc<dyn Store>,
    pictures: Vec<(u32, Shape, Element)>,
    unreadable: Vec<Unreadable>,
}

impl<'a> Packer<'a> {
    pub fn new(reading: &'a Reading, total: usize) -> Self {
        let (done, first_size, sizes_differ, has_colour, floats) = Default::default();
        Self { reading, total, done, first_size, sizes_differ, has_colour, floats }
    }

    /// How many images a thread should take at a time.
    pub fn piece_len(&self) -> usize {
        let most = PIECE_BYTES / self.reading.source.size.unwrap_or(DEFAULT_SIZE).with_channels(3).values();
        // Measuring can take long, and progress shows only after each piece.
        let pieces_each = if self.reading.own_sizes.is_some() { 128 } else { 8 };
        most.min(self.total / (pieces_each * rayon::current_num_threads())).max(1)
    }

    pub fn decode(&self, index: u32, bytes: &[u8]) -> Result<Picture, String> {
        if let Some(own_sizes) = self.reading.own_sizes {
            // One pixel keeps its place among the rows.
            let stand_in = Picture { shape: Shape::vector(1), element: Element::U8, bytes: vec![0] };
            self.first_size.get_or_init(|| Size::of(stand_in.shape));
            return own_sizes.show(index, bytes).map(|()| stand_in);
        }
        let mut turn = None;
        let (picture, own_size) = decode(bytes, &|own_size| self.size_for(own_size), &mut turn)?;
        if picture.element == Element::F32 {
            let survey = Codec::of::<f32>().survey(&picture.bytes);
            let mut floats = self.floats.lock().expect("nothing panics under this lock");
            *floats = floats.merge(survey);
        }
        if own_size != *self.first_size.get_or_init(|| own_size) && !self.sizes_differ.load(Relaxed) {
            self.sizes_differ.store(true, Relaxed);
        }
        Ok(if let Some(size) = self.size_for(own_size) { picture.scaled(size) } else { picture })
    }

    /// Only what does not depend on other images, since a JPEG is decoded differently for a smaller size.
    fn size_for(&self, own: Size) -> Option<Size> {
        self.reading
            .source
            .size
            .or((own.height.max(own.width) > LONGEST_UNSCALED_SIDE).then_some(DEFAULT_SIZE))
    }

    /// The size that all will have, if it is known by now that they are scaled.
    fn common_size(&self) -> Option<Size> {
        let first = self.first_size.get().and_then(|&first| self.size_for(first));
        first.or(self.sizes_differ.load(Relaxed).then_some(DEFAULT_SIZE))
    }

    /// Takes each image's index, and its picture or else its name and its problem.
    pub fn pack(
        &self,
        images: impl Iterator<Item = (u32, Result<Picture, (String, String)>)>,
    ) -> Result<Piece> {
        ensure!(
            self.reading.source.shape.is_none(),
            "image files know their shape; leave out --shape, or give --size"
        );
        let (mut bytes, mut pictures, mut unreadable) = (Vec::new(), Vec::new(), Vec::new());
        let expected = images.size_hint().1.unwrap_or(0);
        for (index, picture) in images {
            if self.reading.monitor.should_stop() {
                break;
            }
            match picture {
                Ok(mut picture) => {
                    if picture.shape.channels > 1 && !self.has_colour.load(Relaxed) {
                        self.has_colour.store(true, Relaxed);
                    }
                    if let Some(size) = self.common_size() {
                        picture = picture.scaled(size).with_channels(self.channels());
                    }
                    bytes.reserve_exact(if pictures.is_empty() { expected * picture.bytes.len() } else { 0 });
                    bytes.extend_from_slice(&picture.bytes);
                    pictures.push((index, picture.shape, picture.element));
                }
                Err((name, problem)) => unreadable.push(Unreadable { index, name, problem }),
            }
        }
        self.reading.monitor.checkpoint("decoding", self.done.fetch_add(expected, Relaxed), self.total)?;
        Ok(Piece { store: self.reading.spool.keep(bytes)?, pictures, unreadable })
    }

    fn channels(&self) -> usize {
        if self.has_colour.load(Relaxed) { 3 } else { 1 }
    }

    /// From all the pieces, in order.
    pub fn finish(self, mut pieces: Vec<Piece>) -> Result<Loaded> {
        let own_size = self.first_size.get().copied().unwrap_or(DEFAULT_SIZE);
        let (size, sizes_differ) = (self.common_size().unwrap_or(own_size), self.sizes_differ.load(Relaxed));
        let shape = size.with_channels(self.channels());
        shape.check()?;
        let pictures = || pieces.iter().flat_map(|piece| &piece.pictures);
        let element = pictures()
            .map(|&(.., element)| element)
            .max_by_key(|element| element.bytes())
            .unwrap_or(Element::U8);
        let indices = pictures().map(|&(index, ..)| index).collect();
        let unreadable = pieces.iter_mut().flat_map(|piece| piece.unreadable.drain(..)).collect();
        let blocks =
            pieces.into_par_iter().map(|piece| self.mend(piece, shape, element)).collect::<Result<_>>()?;

        let was_scaled = sizes_differ || size != own_size;
        if was_scaled && self.reading.source.size.is_none() {
            let reason = if sizes_differ { "differ in size".into() } else { format!("are {own_size}") };
            self.reading
                .note(format!("the images {reason}, and were scaled to {size}; --size sets another size"));
        }
        let dims = [shape.height, shape.width, 3][..if shape.channels == 1 { 2 } else { 3 }].to_vec();
        let loaded = Loaded::new(Rows::new(shape.values(), blocks), dims, None);
        Ok(Loaded {
            order: Some(Order::ChannelsLast),
            decoded: Some(Decoded { indices, unreadable, was_scaled }),
            ..loaded
        })
    }

    fn mend(&self, piece: Piece, shape: Shape, element: Element) -> Result<Block> {
        let codec = Codec::of_element(element);
        if piece.pictures.iter().all(|picture| (picture.1, picture.2) == (shape, element)) {
            return Ok(Block { store: piece.store, codec, len: piece.pictures.len() });
        }
        self.reading.monitor.checkpoint("decoding", self.total, self.total)?;
        let floats_are_counts = self.floats.lock().expect("nothing panics under this lock").is_counts();
        let (mut mended, mut start) = (Vec::new(), 0);
        for &(_, own_shape, own_element) in &piece.pictures {
            let bytes = piece.store.bytes(start, own_shape.values() * own_element.bytes())?.into_owned();
            start += bytes.len();
            let picture = Picture { shape: own_shape, element: own_element, bytes };
            mended.extend(
                picture
                    .scaled(Size::of(shape))
                    .with_channels(shape.channels)
                    .deepened(element, floats_are_counts)
                    .bytes,
            );
        }
        self.reading.spool.block(mended, codec, shape.values())
    }
}

/// Scales the `len` samples of an array, whose values fit `element`.
pub fn scale_array(
    samples: &Samples,
    len: usize,
    element: Element,
    size: Size,
    reading: &Reading,
) -> Result<Samples> {
    let own = samples.shape;
    ensure!(
        own.height > 1,
        "--size needs images, but these samples are rows of {own} values; give --shape too"
    );
    let shape = size.with_channels(own.channels);
    shape.check()?;
    let piece_len = PIECE_BYTES.div_ceil(own.values().max(shape.values()) * element.bytes());
    let (row_bytes, done) = (own.values() * element.bytes(), AtomicUsize::new(0));
    let block = |first: usize| {
        reading.monitor.checkpoint("scaling", done.fetch_add(piece_len, Relaxed), len)?;
        let piece = first..len.min(first + piece_len);
        let mut rows = vec![0; piece.len() * row_bytes];
        samples.read_piece(piece, element, &mut rows, row_bytes)?;
        let scaled = rows
            .chunks(row_bytes)
            .map(|row| Picture { shape: own, element, bytes: row.to_vec() }.scaled(size).bytes);
        reading.spool.block(Vec::from_iter(scaled).concat(), Codec::of_element(element), shape.values())
    };
    let blocks = (0..len).into_par_iter().step_by(piece_len).map(block).collect::<Result<_>>()?;
    Ok(Samples::new(Rows::new(shape.values(), blocks), shape))
}
