//! Samples that occur more than once.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::data::{Fingerprint, Roster};

/// Samples with the same shape and values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Duplicates {
    /// Their positions in the source, ascending.
    pub indices: Vec<u32>,
    /// The label of each.
    pub labels: Vec<String>,
    /// Whether those differ.
    pub conflicting: bool,
}

/// The groups in the order of their first samples, and for each later sample the position of that first one.
pub(super) fn find(roster: &Roster, fingerprints: Vec<Fingerprint>) -> (Vec<Duplicates>, Vec<Option<u32>>) {
    let mut sorted: Vec<(Fingerprint, u32)> = fingerprints.into_iter().zip(0..).collect();
    sorted.par_sort_unstable();
    let (mut groups, mut duplicate_of) = (Vec::new(), vec![None; sorted.len()]);
    for group in sorted.chunk_by(|one, other| one.0 == other.0).filter(|group| group.len() > 1) {
        let samples = || group.iter().map(|&(_, sample)| sample as usize);
        let indices = Vec::from_iter(samples().map(|sample| roster.index_of(sample)));
        samples().skip(1).for_each(|sample| duplicate_of[sample] = Some(indices[0]));
        let labels = Vec::from_iter(samples().map(|sample| roster.labels().name_of(sample).to_owned()));
        groups.push(Duplicates {
            indices,
            conflicting: labels.iter().any(|label| *label != labels[0]),
            labels,
        });
    }
    groups.sort_unstable_by_key(|group| group.indices[0]);
    (groups, duplicate_of)
}
