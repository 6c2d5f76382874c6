//! What is known of a data set's samples, apart from their values.

use super::Labels;

/// The class of each sample, and its place in the source.
pub struct Roster {
    pub(super) labels: Labels,
    /// Each sample's position in the source, ascending, if some are left out.
    pub(super) indices: Option<Vec<u32>>,
    #[cfg(feature = "formats")]
    pub(super) origin: super::Origin,
}

impl Roster {
    pub(super) fn new(labels: Labels) -> Self {
        Self {
            #[cfg(feature = "formats")]
            origin: super::Origin::of_len(labels.classes().len()),
            labels,
            indices: None,
        }
    }

    /// The number of samples.
    #[allow(clippy::len_without_is_empty, reason = "a data set is never empty")]
    pub fn len(&self) -> usize {
        self.labels.classes().len()
    }

    /// The class of each sample.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// A sample's position in the source, which is further on if classes or unreadable images were left out.
    pub fn index_of(&self, sample: usize) -> u32 {
        self.indices.as_ref().map_or(sample as u32, |indices| indices[sample])
    }

    /// The sample at a position of the source, unless that was left out.
    pub fn sample_at(&self, index: u32) -> Option<usize> {
        match &self.indices {
            Some(indices) => indices.binary_search(&index).ok(),
            None => Some(index as usize).filter(|&sample| sample < self.len()),
        }
    }
}
