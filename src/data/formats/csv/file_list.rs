//! A list of file names and their labels.

use std::collections::HashSet;
use std::path::Path;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::label_list::{HEAD_ROWS, read_column, whole_text};
use super::text::DELIMITERS;
use super::write::from_text;
use crate::data::Labels;
use crate::data::formats::Reading;
use crate::data::formats::find::Name;
use crate::data::formats::images::has_image_name;
use crate::data::formats::input::Input;
use crate::data::formats::options::shorten;
use crate::error::ensure;
use crate::{Error, Result};

/// The label of each file. With `--skip-unlabelled`, it is empty for those that the list does not name.
pub fn labels_of_files(list: &Input, files: &[&Path], reading: &Reading) -> Result<Labels> {
    let (text, finder) = (whole_text(list, reading.monitor)?, Finder::new(files));
    let score = |&(delimiter, column): &(u8, usize)| {
        let names = text
            .rows(delimiter)
            .take(HEAD_ROWS)
            .filter(|row| row.cells.len() > 1)
            .map(|row| row.text(column));
        let found = HashSet::<_>::from_iter(
            names.filter_map(|name| Some((finder.find(&name).pop()?, has_image_name(name.as_ref())))),
        );
        found.iter().map(|&(_, has_extension)| 1 + usize::from(has_extension)).sum::<usize>()
    };
    let columns = |delimiter| {
        text.rows(delimiter).take(HEAD_ROWS).map(|row| row.cells.len()).max().unwrap_or(0).min(64)
    };
    let choices = DELIMITERS
        .into_iter()
        .flat_map(|delimiter| (0..columns(delimiter)).map(move |column| (delimiter, column)));
    let (delimiter, name_column) =
        choices.rev().max_by_key(score).filter(|choice| score(choice) > 0).ok_or_else(|| {
            Error::Invalid(format!(
                "it names none of the images, such as {}; give a file name and a label in each line",
                files[0].display()
            ))
        })?;

    let names_image = |name: String| has_image_name(name.as_ref()) || !finder.find(&name).is_empty();
    let above = Vec::from_iter(text.rows(delimiter).take_while(|row| !names_image(row.text(name_column))));
    let header = above.last().filter(|row| {
        row.filled() > 1 || row.text(name_column).is_empty() && row.cells.len() > 1 && !row.text(1).is_empty()
    });
    let (mut listed, mut absent) = (Vec::new(), 0);
    let rows = text.rows(delimiter).skip(above.len());
    let labels = read_column(
        header,
        rows,
        Some(name_column),
        reading.source.label_column.as_ref(),
        |row, _| {
            let (name, line) = (row.text(name_column), row.line);
            match finder.find(&name)[..] {
                _ if finder.is_of_another_split(&name) => return Ok(false),
                [file] => listed.push((file, line)),
                [] if reading.source.skip_unreadable => absent += 1,
                [] => {
                    return Err(Error::Invalid(format!(
                        "line {line} names `{}`, which is not among the images; remove the line, or give --skip-unreadable",
                        shorten(&name)
                    )));
                }
                [one, other, ..] => {
                    return Err(Error::Invalid(format!(
                        "`{}` in line {line} could be {} or {}; list more of its path",
                        shorten(&name),
                        files[one].display(),
                        files[other].display()
                    )));
                }
            }
            Ok(listed.last().is_some_and(|&(_, last)| last == line))
        },
    )?;
    if absent > 0 {
        reading.note(format!("{absent} of the files that {} names are not there", list.path().display()));
    }
    if !listed.is_sorted() {
        reading.note(format!(
            "indices follow the order of the file names, not that of {}",
            list.path().display()
        ));
    }
    by_file(&labels, &listed, files, reading)
}

/// From the order of the list to that of the files.
fn by_file(labels: &Labels, listed: &[(usize, usize)], files: &[&Path], reading: &Reading) -> Result<Labels> {
    let unlabelled = labels.names().len() as u32;
    let mut classes = vec![unlabelled; files.len()];
    for (&(file, line), &class) in listed.iter().zip(labels.classes()) {
        ensure!(
            [unlabelled, class].contains(&classes[file]),
            "line {line} gives {} a second label; keep one for each image, or --label-column none does without labels",
            files[file].display()
        );
        classes[file] = class;
    }
    if let Some(first) = classes.iter().position(|&class| class == unlabelled) {
        let count = classes.iter().filter(|&&class| class == unlabelled).count();
        ensure!(
            reading.source.skip_unlabelled,
            "it has no label for {count} of the images, first for {}; add them, or give --skip-unlabelled",
            files[first].display()
        );
        reading.note(format!("left out {count} of the images, which have no label"));
    }
    Ok(Labels::ordered(labels.names().iter().cloned().chain([String::new()]).collect(), classes))
}

/// Finds a file by the end of its path, with or without its extension, in any letter case and normal form.
struct Finder<'a> {
    files: &'a [&'a Path],
    /// By the name of the folder and the stem, and by the stem alone.
    by_key: FxHashMap<(String, String), Vec<usize>>,
    splits: HashSet<&'static str>,
}

impl<'a> Finder<'a> {
    fn new(files: &'a [&'a Path]) -> Self {
        let (mut by_key, mut folders) = (FxHashMap::<_, Vec<_>>::default(), HashSet::new());
        for (place, file) in files.iter().enumerate() {
            let (folder, stem) = key(&file.to_string_lossy());
            if !folder.is_empty() {
                by_key.entry((folder, stem.clone())).or_default().push(place);
            }
            by_key.entry((String::new(), stem)).or_default().push(place);
            folders.extend(file.parent());
        }
        Self {
            files,
            by_key,
            splits: folders.iter().flat_map(|folder| splits_in(&folder.to_string_lossy())).collect(),
        }
    }

    /// The files that fit best.
    fn find(&self, name: &str) -> Vec<usize> {
        let name = from_text(name);
        let (folder, stem) = key(name);
        let found =
            self.by_key.get(&(folder, stem.clone())).or_else(|| self.by_key.get(&(String::new(), stem)));
        let found = found.map_or(&[][..], Vec::as_slice);
        if found.len() < 2 {
            return found.to_vec();
        }
        let likeness = |&file: &usize| {
            let path = self.files[file].to_string_lossy();
            let pairs = || parts(&path).zip(parts(name));
            let is_whole_stem = self.files[file]
                .file_stem()
                .is_some_and(|stem| Some(&*stem.to_string_lossy()) == parts(name).next());
            (
                pairs().take_while(|(own, listed)| loose(own) == loose(listed)).count(),
                pairs().take_while(|(own, listed)| own == listed).count(),
                is_whole_stem,
            )
        };
        let best = found.iter().map(likeness).max();
        found.iter().filter(|file| Some(likeness(file)) == best).copied().collect()
    }

    /// One list may hold `train/1.png` and `test/1.png`.
    fn is_of_another_split(&self, name: &str) -> bool {
        let folder = name.rsplit_once(['/', '\\']).map_or("", |(folder, _)| folder);
        !self.splits.is_empty() && splits_in(folder).pop().is_some_and(|split| !self.splits.contains(split))
    }
}

/// From the last on.
fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit(['/', '\\']).filter(|part| !matches!(*part, "" | "."))
}

fn splits_in(folder: &str) -> Vec<&'static str> {
    let names = folder.split(['/', '\\']).filter(|part| !part.is_empty()).map(Name::parse);
    names.filter(|name| name.set().len() == 1).filter_map(|name| name.split()).collect()
}

fn loose(text: &str) -> String {
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfc().flat_map(char::to_lowercase).collect()
    }
}

fn key(path: &str) -> (String, String) {
    let mut parts = parts(path);
    let name = parts.next().unwrap_or_default();
    let stem = name.rsplit_once('.').filter(|_| has_image_name(name.as_ref())).map_or(name, |(stem, _)| stem);
    // A spreadsheet drops the zeros in front of a number.
    let stem = stem.parse().map_or_else(|_| loose(stem), |number: u64| number.to_string());
    (loose(parts.next().unwrap_or_default()), stem)
}
