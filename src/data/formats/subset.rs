//! Reads back what `select` writes: a table, a list of paths, or an array of indices.

use std::path::Path;

use super::format::Format;
use super::input::Input;
use super::{Reading, Source, csv, numpy};
use crate::data::Roster;
use crate::error::ensure;
use crate::{Error, Monitor, Result};

pub(super) const OTHER_DATA: &str = "it was made for other data, or with another --split or --only-classes";

impl Roster {
    /// The samples that a selection keeps, ascending. One that cannot be of this data is refused.
    pub fn read_subset(&self, path: &Path, monitor: &dyn Monitor) -> Result<Vec<u32>> {
        let input = Input::new(path, monitor)?;
        let read = || {
            let mut samples = match Format::of(&input) {
                Ok(Format::Npy) => self.samples_of_array(&input, monitor)?,
                Ok(Format::Csv) => csv::listed_samples(&input, self, monitor)?,
                Err(error @ Error::Io { .. }) => return Err(error),
                _ => {
                    return Err(Error::Invalid(
                        "it is no subset; give the .csv, .npy or .txt that `select` wrote".into(),
                    ));
                }
            };
            samples.sort_unstable();
            if let Some(twice) = samples.windows(2).find(|pair| pair[0] == pair[1]) {
                let index = self.index_of(twice[0] as usize);
                return Err(Error::Invalid(format!("it lists sample {index} twice; list each once")));
            }
            ensure!(!samples.is_empty(), "it keeps no sample of this data; give another --subset");
            Ok(samples)
        };
        read().map_err(|error| error.in_file(path))
    }

    /// The sample at an index. There is none if the user asked to leave it out.
    pub(super) fn listed_sample(&self, index: f64) -> Result<Option<usize>> {
        ensure!(
            index >= 0.0 && index.fract() == 0.0,
            "it lists {index}, which is no index; give whole numbers from 0"
        );
        let sample = self.sample_at(index as u32);
        ensure!(
            sample.is_some() || index < self.origin.source_len as f64,
            "it lists sample {index}, but the data has only {}; {OTHER_DATA}",
            self.origin.source_len
        );
        Ok(sample)
    }

    fn samples_of_array(&self, input: &Input, monitor: &dyn Monitor) -> Result<Vec<u32>> {
        let array = numpy::read_array(&input.clone().into(), &Reading::new(&Source::default(), monitor))?;
        ensure!(
            array.rows.values == 1 && !array.is_text,
            "it is no list of indices; give the .npy that `select` wrote"
        );
        let (codec, len) = (array.rows.codec(), self.origin.source_len);
        let mut numbers = codec.to_f64(&array.to_vec()?);
        let is_mask = numbers.len() > 2 && numbers.iter().all(|number| [0.0, 1.0].contains(number));
        if is_mask || array.dtype.ends_with("b1") {
            ensure!(
                numbers.len() == len,
                "it marks {} samples, but the data has {len}; {OTHER_DATA}",
                numbers.len()
            );
            numbers = (0..len).filter(|&index| numbers[index] != 0.0).map(|index| index as f64).collect();
        }
        let samples = numbers.into_iter().filter_map(|index| self.listed_sample(index).transpose());
        samples.map(|sample| Ok(sample? as u32)).collect()
    }
}
