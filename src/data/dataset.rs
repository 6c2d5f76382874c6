//! Samples of one shape, with their labels.

use std::fmt;
use std::sync::Arc;

use rayon::prelude::*;

use super::codec::Codec;
use super::rows::{Block, Rows};
use super::samples::Samples;
use super::survey::Survey;
use super::{Labels, Roster, Value};
use crate::error::ensure;
use crate::{Element, Levels, Result, Scale, Shape};

/// The most samples that a data set may hold. A device may allow fewer.
pub const MAX_SAMPLES: usize = 500_000_000;

/// The most classes that a data set may have.
pub const MAX_CLASSES: usize = 5_000_000;

/// Samples of one shape, with their labels.
///
/// Whole numbers that are never negative are pixels, in whatever type they come: they are divided by
/// 2ᵇ − 1, for the smallest b that covers them. Other values are used as they are.
pub struct Dataset {
    pub(super) samples: Samples,
    pub(super) survey: Survey,
    scale: Scale,
    has_given_divisor: bool,
    pub(super) roster: Roster,
    pub(super) has_images: bool,
}

impl Dataset {
    /// Copies samples that lie one after the other in `values`.
    pub fn from_values<T: Value>(values: &[T], shape: Shape, labels: Labels) -> Result<Self> {
        let len = labels.classes().len();
        check_size(len, shape)?;
        ensure!(
            values.len() == len * shape.values(),
            "{len} labels call for {} values in samples of {shape}, but there are {}",
            len * shape.values(),
            values.len()
        );
        let store = Arc::new(bytemuck::cast_slice::<T, u8>(values).to_vec());
        let rows = Rows::new(shape.values(), vec![Block { store, codec: Codec::of::<T>(), len }]);
        let survey = Survey::of(&rows, &())?;
        Self::new(Samples::new(rows, shape), survey, labels)
    }

    pub(super) fn new(samples: Samples, survey: Survey, labels: Labels) -> Result<Self> {
        let classes = labels.names().len();
        ensure!(
            classes <= MAX_CLASSES,
            "there are {classes} classes, and the limit is {MAX_CLASSES}; --label-column none ignores the labels"
        );
        let has_images = samples.shape != Shape::vector(samples.shape.values());
        Ok(Self {
            samples,
            survey,
            scale: survey.storage().1,
            has_given_divisor: false,
            roster: Roster::new(labels),
            has_images,
        })
    }

    /// The same samples, divided by another number.
    pub fn with_divisor(self, divisor: f64) -> Result<Self> {
        let scale = Scale { divisor, ..self.scale };
        scale.check()?;
        Ok(Self { scale, has_given_divisor: true, ..self })
    }

    /// These `samples`, which ascend, as a data set of their own. Their values are not copied.
    pub(crate) fn part(&self, samples: &[u32]) -> Self {
        let picked = Some(self.samples.rows_of(samples.iter().map(|&sample| sample as usize)));
        let roster = Roster::new(self.labels().pick(samples));
        Self { samples: Samples { picked, ..self.samples.clone() }, roster, ..*self }
    }

    /// Whether the divisor was given, and does not follow from the values.
    pub fn has_given_divisor(&self) -> bool {
        self.has_given_divisor
    }

    /// The number of samples.
    #[allow(clippy::len_without_is_empty, reason = "a data set is never empty")]
    pub fn len(&self) -> usize {
        self.roster.len()
    }

    /// The dimensions of each sample.
    pub fn shape(&self) -> Shape {
        self.samples.shape
    }

    /// The type in which values reach the device.
    pub fn element(&self) -> Element {
        self.survey.storage().0
    }

    /// How values are scaled.
    pub fn scale(&self) -> Scale {
        self.scale
    }

    /// How values become grey levels.
    pub fn levels(&self) -> Levels {
        self.survey.levels(self.scale.divisor)
    }

    /// Whether the samples are images, and not feature vectors.
    pub fn has_images(&self) -> bool {
        self.has_images
    }

    /// All that is known of the samples, apart from their values.
    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    /// Frees the values.
    pub fn into_roster(self) -> Roster {
        self.roster
    }

    /// The class of each sample.
    pub fn labels(&self) -> &Labels {
        self.roster.labels()
    }

    /// See [`Roster::index_of`].
    pub fn index_of(&self, sample: usize) -> u32 {
        self.roster.index_of(sample)
    }

    /// A sample's values before scaling, line by line with the channels last.
    pub fn values_of(&self, sample: usize) -> Result<Vec<f32>> {
        ensure!(sample < self.len(), "there is no sample {sample} among {}", self.len());
        let mut values = vec![0.0; self.shape().values()];
        let bytes = bytemuck::cast_slice_mut(&mut values);
        self.samples.read_piece(sample..sample + 1, Element::F32, bytes, bytes.len())?;
        Ok(values)
    }

    /// Fills `target` with the samples from `first` on, as [`element`](Self::element)s, one every
    /// `stride` bytes. All cores take part.
    pub(crate) fn read(&self, first: usize, target: &mut [u8], stride: usize) -> Result<()> {
        self.samples.read(first, self.element(), target, stride)
    }

    /// The same for any `samples` that ascend, and in any type that holds their values.
    pub(crate) fn gather(
        &self,
        samples: &[u32],
        element: Element,
        target: &mut [u8],
        stride: usize,
    ) -> Result<()> {
        let piece_rows = self.samples.rows.piece_rows();
        samples.par_chunks(piece_rows).zip(target.par_chunks_mut(piece_rows * stride)).try_for_each(
            |(piece, target)| {
                self.samples.read_piece(piece.iter().map(|&sample| sample as usize), element, target, stride)
            },
        )
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dataset({} samples of {}, {:?})", self.len(), self.shape(), self.element())
    }
}

pub(super) fn check_size(samples: usize, shape: Shape) -> Result<()> {
    ensure!(
        (1..=MAX_SAMPLES).contains(&samples),
        "a data set must hold 1 to {MAX_SAMPLES} samples, not {samples}"
    );
    shape.check()
}
