//! Shows image files at their own sizes as they are decoded, and keeps none of them.
//!
//! The grey levels of 16-bit and float images depend on the range of all the images. Each is shown with
//! the levels known by then, and those that later ones prove wrong are decoded once more.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashSet;

use super::decode::decode;
use super::picture::Picture;
use crate::data::codec::Codec;
use crate::data::formats::Source;
use crate::data::formats::spool::narrow;
use crate::data::survey::Survey;
use crate::data::{Fingerprint, Image};
use crate::{Element, Levels};

/// An image, and its position in the source. If it is shown twice, the second time counts.
pub(crate) struct Shown {
    pub index: u32,
    pub image: Image,
    pub fingerprint: Fingerprint,
}

pub(crate) type Viewer<'a> = &'a (dyn Fn(Shown) + Sync);

pub struct OwnSizes<'a> {
    viewer: Viewer<'a>,
    divisor: f64,
    skips_unreadable: bool,
    /// Set once the run is bound to fail, and goes on only to list all that cannot be read.
    is_lost: AtomicBool,
    seen: Mutex<Seen>,
    /// The images to show, if not all.
    only: Option<FxHashSet<u32>>,
}

#[derive(Default)]
struct Seen {
    /// One for each element.
    surveys: [Survey; 3],
    deep_images: Vec<(u32, Element, Levels)>,
}

impl<'a> OwnSizes<'a> {
    pub fn new(viewer: Viewer<'a>, source: &Source) -> Self {
        let (is_lost, seen, only) = Default::default();
        let (divisor, skips_unreadable) = (source.scale.unwrap_or(1.0), source.skip_unreadable);
        Self { viewer, divisor, skips_unreadable, is_lost, seen, only }
    }

    pub fn only(self, indices: &[u32]) -> Self {
        Self { only: Some(indices.iter().copied().collect()), ..self }
    }

    pub fn wants(&self, index: u32) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(&index))
    }

    pub fn show(&self, index: u32, file: &[u8]) -> Result<(), String> {
        if !self.wants(index) {
            return Ok(());
        }
        // A huge image keeps its turn until the viewer has taken it.
        let mut turn = None;
        let (picture, _) = decode(file, &|_| None, &mut turn)
            .inspect_err(|_| self.is_lost.store(!self.skips_unreadable, Ordering::Relaxed))?;
        if !self.is_lost.load(Ordering::Relaxed) {
            let (fingerprint, levels) = (fingerprint(&picture), self.levels_for(index, &picture));
            let Picture { shape, element, bytes } = picture;
            (self.viewer)(Shown { index, image: Image { shape, element, levels, bytes }, fingerprint });
        }
        Ok(())
    }

    /// For a second pass, if any image was shown with levels that did not last.
    pub fn again(self) -> Option<Self> {
        let seen = self.seen.into_inner().expect("nothing panics under this lock");
        let stale = seen.deep_images.iter().filter(|image| image.2 != seen.levels(image.1, self.divisor));
        let only =
            Some(FxHashSet::from_iter(stale.map(|&(index, ..)| index))).filter(|only| !only.is_empty())?;
        Some(Self { seen: seen.into(), only: Some(only), ..self })
    }

    fn levels_for(&self, index: u32, picture: &Picture) -> Levels {
        let (element, survey) = (picture.element, Codec::of_element(picture.element).survey(&picture.bytes));
        let mut seen = self.seen.lock().expect("nothing panics under this lock");
        seen.surveys[element as usize] = seen.surveys[element as usize].merge(survey);
        let levels = seen.levels(element, self.divisor);
        if element != Element::U8 {
            seen.deep_images.push((index, element, levels));
        }
        levels
    }
}

impl Seen {
    /// Shallower images count as if they had been deepened.
    fn levels(&self, element: Element, divisor: f64) -> Levels {
        let [bytes, words, floats] = self.surveys;
        let deepened = words.merge(bytes.times(257.0));
        match element {
            Element::U8 => Levels::Pixels { bits: 8 },
            Element::U16 => deepened.levels(divisor),
            Element::F32 if floats.is_counts() => floats.merge(words).merge(bytes).levels(divisor),
            Element::F32 => floats.merge(deepened.times(1.0 / 65535.0)).levels(divisor),
        }
    }
}

/// The same for a picture in grey or in colour, and at any depth that holds it.
fn fingerprint(picture: &Picture) -> Fingerprint {
    let grey = picture.as_grey();
    let Picture { shape, element, ref bytes } = *grey.as_ref().unwrap_or(picture);
    let (codec, words) = (Codec::of_element(element), bytes.as_chunks::<2>().0);
    match element {
        Element::U16 if words.iter().all(|[low, high]| low == high) => {
            Fingerprint::of(shape, &Vec::from_iter(words.iter().map(|word| word[0])))
        }
        Element::F32 if codec.survey(bytes).is_counts() => Fingerprint::of(shape, &narrow(codec, bytes).1),
        Element::F32 => Fingerprint::of_numbers(shape, codec.to_f64(bytes)),
        _ => Fingerprint::of(shape, bytes),
    }
}
