//! The few samples that a report of an inspection shows.

use super::Inspection;
use crate::data::{Image, Roster, Thumbnail};
use crate::gpu::Gpu;
use crate::measure::entropy_map;
use crate::{Monitor, Result};

const MAPS: usize = 12;
const GROUPS: usize = 24;
const MAP_SIDE: usize = 256;
const COPY_SIDE: usize = 96;

/// Pictures, if [`Options::gallery`](super::Options::gallery) asked for them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Gallery {
    /// Images from the lowest local entropy to the highest, each as its place in the data set, itself and its
    /// map. White in a map is the most that the disk can hold.
    pub maps: Vec<(usize, Thumbnail, Thumbnail)>,
    /// Some of the [`duplicates`](Inspection::duplicates), each as its place among those and its sample.
    /// Groups with conflicting labels come first.
    pub duplicates: Vec<(usize, Thumbnail)>,
}

/// Makes a gallery of the images that it is shown, in any order.
pub(super) struct Curator<'a> {
    inspection: &'a Inspection,
    /// Each sample that is wanted, with its group unless it is wanted for a map.
    wanted: Vec<(usize, Option<usize>)>,
    gallery: Gallery,
}

impl<'a> Curator<'a> {
    pub fn new(inspection: &'a Inspection, roster: &Roster) -> Self {
        let mut ascending = Vec::from_iter((0..inspection.samples).filter(|_| inspection.radius.is_some()));
        ascending.sort_by(|&a, &b| inspection.local_entropy_of(a).total_cmp(&inspection.local_entropy_of(b)));
        let maps = MAPS.min(ascending.len());
        let mapped =
            (0..maps).map(|place| (ascending[place * (ascending.len() - 1) / (maps - 1).max(1)], None));

        let mut groups = Vec::from_iter(inspection.duplicates.iter().enumerate());
        groups.sort_by_key(|(_, group)| !group.conflicting);
        let repeated = groups
            .iter()
            .take(GROUPS)
            .filter_map(|&(place, group)| Some((roster.sample_at(group.indices[0])?, Some(place))));
        Self { inspection, wanted: mapped.chain(repeated).collect(), gallery: Gallery::default() }
    }

    /// The samples to show it, ascending.
    pub fn samples(&self) -> Vec<usize> {
        let samples = std::collections::BTreeSet::from_iter(self.wanted.iter().map(|&(sample, _)| sample));
        samples.into_iter().collect()
    }

    pub fn show(&mut self, gpu: &Gpu, sample: usize, image: &Image, monitor: &dyn Monitor) -> Result<()> {
        for &(_, group) in self.wanted.iter().filter(|wanted| wanted.0 == sample) {
            if let Some(group) = group {
                self.gallery.duplicates.push((group, image.thumbnail(COPY_SIDE)));
            } else {
                let map = entropy_map(gpu, image, self.inspection.radius.unwrap_or_default(), monitor)?;
                let small = Thumbnail::new(&map.bits, map.shape, [0.0, map.radius.most_bits()], MAP_SIDE);
                self.gallery.maps.push((sample, image.thumbnail(MAP_SIDE), small));
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Gallery {
        let wanted = || self.wanted.iter();
        self.gallery.maps.sort_by_key(|&(sample, ..)| wanted().position(|&own| own == (sample, None)));
        self.gallery.duplicates.sort_by_key(|&(group, _)| wanted().position(|own| own.1 == Some(group)));
        self.gallery
    }
}
