//! The result of an inspection.

use serde::{Deserialize, Serialize};

use super::{Duplicates, Gallery, Statistics, duplicates};
use crate::data::{Fingerprint, Roster};
use crate::design::Ebcle;
use crate::measure::Tally;
use crate::measure::{EntropyMap, Measures, Radius};
use crate::{Levels, Shape};

/// What a data set holds. Serializing it leaves out the map, and what it has for each sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Inspection {
    /// The number of samples.
    pub samples: usize,
    /// The number of classes that have any.
    pub classes: usize,
    /// That of the sample with the fewest values.
    pub smallest_shape: Shape,
    /// That of the sample with the most.
    pub largest_shape: Shape,
    /// How values became grey levels. Image files of mixed depths have one way for each.
    pub levels: Vec<Levels>,
    /// That of local entropy's disk. Feature vectors have none.
    pub radius: Option<Radius>,
    /// Over all the samples.
    #[serde(flatten)]
    pub overall: Statistics,
    /// The depths that their Shannon entropy calls for.
    pub ebcle: Ebcle,
    /// Over the samples of each class.
    pub per_class: Vec<ClassStatistics>,
    /// The positions in the source of the samples whose values are all the same.
    pub constant: Vec<u32>,
    /// The samples that occur more than once.
    pub duplicates: Vec<Duplicates>,
    /// Those of each sample.
    #[serde(skip)]
    pub measures: Vec<Measures>,
    /// For each sample that repeats an earlier one, the position in the source of the first.
    #[serde(skip)]
    pub duplicate_of: Vec<Option<u32>>,
    /// The one that [`Options::map`](super::Options::map) asked for.
    #[serde(skip)]
    pub map: Option<EntropyMap>,
    /// Pictures for a report.
    #[serde(skip)]
    pub gallery: Gallery,
}

/// What one class holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClassStatistics {
    /// Its name.
    pub label: String,
    /// The samples that it has.
    pub samples: u32,
    /// Over those.
    #[serde(flatten)]
    pub statistics: Statistics,
}

/// What was measured. The measures and the fingerprints are those of each sample.
pub(super) struct Findings {
    pub radius: Option<Radius>,
    pub shapes: Vec<Shape>,
    pub levels: Vec<Levels>,
    pub measures: Vec<Measures>,
    pub fingerprints: Vec<Fingerprint>,
    pub map: Option<EntropyMap>,
}

impl Inspection {
    pub(super) fn new(roster: &Roster, findings: Findings) -> Self {
        let Findings { radius, mut shapes, levels, measures, fingerprints, map } = findings;
        let labels = roster.labels();
        let (mut overall, mut tallies) = (Tally::default(), vec![Tally::default(); labels.names().len()]);
        for (measures, &class) in measures.iter().zip(labels.classes()) {
            overall.add(measures);
            tallies[class as usize].add(measures);
        }
        let per_class: Vec<_> = (labels.names().iter().zip(labels.counts()).zip(tallies))
            .filter(|&((_, &samples), _)| samples > 0)
            .map(|((label, &samples), tally)| ClassStatistics {
                label: label.clone(),
                samples,
                statistics: tally.statistics(),
            })
            .collect();

        shapes.sort_unstable_by_key(|shape| (shape.values(), shape.height, shape.width));
        let constant = (0..roster.len()).filter(|&sample| measures[sample].snr.is_none());
        let (overall, (duplicates, duplicate_of)) =
            (overall.statistics(), duplicates::find(roster, fingerprints));
        Self {
            samples: roster.len(),
            classes: per_class.len(),
            smallest_shape: shapes[0],
            largest_shape: shapes[shapes.len() - 1],
            levels,
            radius,
            overall,
            ebcle: Ebcle::for_entropy(overall.shannon_entropy_nats),
            per_class,
            constant: constant.map(|sample| roster.index_of(sample)).collect(),
            duplicates,
            measures,
            duplicate_of,
            map,
            gallery: Gallery::default(),
        }
    }

    /// Zero for a feature vector.
    pub(crate) fn local_entropy_of(&self, sample: usize) -> f32 {
        self.measures[sample].local_entropy_bits.unwrap_or_default()
    }

    /// Writes `index,label,local_entropy,shannon_entropy,snr,duplicate_of` for each sample, in source
    /// order, and `path` for image files.
    #[cfg(feature = "formats")]
    pub fn write_csv(&self, roster: &Roster, out: impl std::io::Write) -> std::io::Result<()> {
        roster.write_table("local_entropy,shannon_entropy,snr,duplicate_of", out, |sample, cells| {
            let measures = &self.measures[sample];
            cells.decimal(measures.local_entropy_bits.map(f64::from))?;
            cells.decimal(Some(measures.shannon_entropy_nats.into()))?;
            cells.decimal(measures.snr)?;
            cells.whole(self.duplicate_of[sample])
        })
    }
}
