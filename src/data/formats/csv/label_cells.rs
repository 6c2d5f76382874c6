//! Labels as people type them.

use std::collections::{HashMap, HashSet};

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::parse_number;
use super::write::from_text;
use crate::data::Labels;
use crate::data::formats::options::shorten;
use crate::data::formats::targets::{missing, not_a_class};
use crate::error::ensure;
use crate::{Error, Result};

/// What programs write for a value that is not there.
const MISSING: [&str; 11] =
    ["#DIV/0!", "#VALUE!", "#REF!", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "NULL", "null"];
/// Among numbers these mean the same.
const MISSING_NUMBER: [&str; 5] = ["None", "none", "?", "-", "."];

const AS_WRITTEN: &str = "name the column with --label-column to take the labels as they are written";

#[derive(Default, PartialEq)]
pub struct LabelCells {
    place_of: FxHashMap<Vec<u8>, u32>,
    /// Each distinct cell, and the line where it first stands.
    distinct: Vec<(Vec<u8>, usize)>,
    places: Vec<u32>,
}

impl LabelCells {
    pub fn push(&mut self, cell: &[u8], line: usize) {
        let place = self.place(cell, line);
        self.places.push(place);
    }

    pub fn append(&mut self, other: Self) {
        let places = Vec::from_iter(other.distinct.iter().map(|(cell, line)| self.place(cell, *line)));
        self.places.extend(other.places.iter().map(|&place| places[place as usize]));
    }

    fn place(&mut self, cell: &[u8], line: usize) -> u32 {
        self.place_of.get(cell).copied().unwrap_or_else(|| {
            self.place_of.insert(cell.to_vec(), self.distinct.len() as u32);
            self.distinct.push((cell.to_vec(), line));
            self.distinct.len() as u32 - 1
        })
    }

    /// Names that look like mistakes are refused, unless they are to be taken `as_written`.
    pub fn finish(self, as_written: bool) -> Result<Labels> {
        let text = |(cell, line): &(Vec<u8>, usize)| match str::from_utf8(cell) {
            Ok(text) => Ok(from_text(text.trim()).nfc().collect::<String>()),
            Err(_) => Err(Error::Invalid(format!(
                "the label in line {line} is not UTF-8; save the file as CSV UTF-8"
            ))),
        };
        let mut names = self.distinct.iter().map(text).collect::<Result<Vec<_>>>()?;
        let line = |place: usize| format!("line {}", self.distinct[place].1);
        let stands_for_number =
            |name: &str| MISSING.contains(&name) || MISSING_NUMBER.contains(&name) || name.is_empty();
        let are_numbers =
            names.iter().all(|name| stands_for_number(name) || parse_number(name.as_bytes()).is_some())
                && !names.iter().all(|name| stands_for_number(name));
        if let Some(place) =
            names.iter().position(|name| name.is_empty() || are_numbers && stands_for_number(name))
        {
            return Err(missing(&line(place)));
        }
        let whole =
            |name: &String| parse_number(name.as_bytes()).filter(|&number| number as i64 as f64 == number);
        let fraction = names
            .iter()
            .position(|name| are_numbers && name.parse::<i128>().is_err() && whole(name).is_none());
        if let Some(place) = fraction {
            // Doses or versions repeat, and measurements do not.
            if !as_written || 2 * names.len() > self.places.len() {
                return Err(not_a_class(&line(place), &shorten(&names[place])));
            }
        } else if are_numbers {
            // Digits stay as they are, zeros in front and all. `3.0` and `3e0` become 3.
            for name in names.iter_mut().filter(|name| name.parse::<i128>().is_err()) {
                *name = (whole(name).unwrap_or_default() as i64).to_string();
            }
        } else if !as_written {
            refuse_stray_text(&names, &self.places, line)?;
            refuse_doubtful(&names, line)?;
        }
        Ok(Labels::ordered(names, self.places))
    }
}

/// A little text among many numbers is a slip, and would become a class.
fn refuse_stray_text(names: &[String], places: &[u32], line: impl Fn(usize) -> String) -> Result<()> {
    let is_text = Vec::from_iter(names.iter().map(|name| parse_number(name.as_bytes()).is_none()));
    let Some(first) = is_text.iter().position(|&is_text| is_text) else { return Ok(()) };
    let uses = places.iter().filter(|&&place| is_text[place as usize]).count();
    ensure!(
        uses > (places.len() / 100).max(1) || places.len() < 8,
        "{} has the label `{}` among numbers; repair it, or {AS_WRITTEN}",
        line(first),
        shorten(&names[first])
    );
    Ok(())
}

fn refuse_doubtful(names: &[String], line: impl Fn(usize) -> String) -> Result<()> {
    let (known, mut spellings) =
        (HashSet::<&str>::from_iter(names.iter().map(String::as_str)), HashMap::new());
    for (place, name) in names.iter().enumerate() {
        ensure!(
            !MISSING.contains(&name.as_str()),
            "{} has no label but `{name}`; give it one or remove it, or {AS_WRITTEN}",
            line(place)
        );
        ensure!(
            !name.contains(|letter: char| letter.is_control() && !letter.is_whitespace()),
            "{} has control characters in its label; remove them, or {AS_WRITTEN}",
            line(place)
        );
        // `a` and `A` are two classes of handwriting.
        let spelling =
            String::from_iter(name.trim_end_matches('.').split_whitespace().flat_map(|word| word.nfkc()))
                .to_lowercase();
        let first = &names[*spellings.entry(spelling).or_insert(place)];
        ensure!(
            first == name || first.chars().chain(name.chars()).count() == 2,
            "{} has the label `{}`, and an earlier one `{}`; spell them alike, or {AS_WRITTEN}",
            line(place),
            shorten(name),
            shorten(first)
        );
        let parts = Vec::from_iter(name.split([' ', ',', ';', '|']).filter(|part| !part.is_empty()));
        let is_list = name.starts_with('[') && name.contains(',')
            || parts.len() > 1 && name.contains('|')
            || parts.len() > 1 && parts.iter().all(|part| known.contains(part));
        ensure!(
            !is_list,
            "{} has several labels, `{}`; keep one for each sample, or {AS_WRITTEN}",
            line(place),
            shorten(name)
        );
    }
    Ok(())
}
