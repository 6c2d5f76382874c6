//! Finds the file that a list means: by the end of its path, with or without its extension, in any letter
//! case and normal form.

use std::collections::HashSet;
use std::path::Path;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::write::from_text;
use crate::data::formats::find::Name;
use crate::data::formats::images::has_image_name;

#[derive(Clone, Copy)]
pub struct ImageFile<'a> {
    pub path: &'a Path,
    /// The parts of its path within its folder of images.
    pub depth: usize,
}

pub struct Finder<'a> {
    files: &'a [ImageFile<'a>],
    /// Each file under every ending of its path, up to the name of its folder of images.
    by_ending: FxHashMap<String, Vec<usize>>,
    splits: HashSet<&'static str>,
}

impl<'a> Finder<'a> {
    pub fn new(files: &'a [ImageFile]) -> Self {
        let (mut by_ending, mut folders) = (FxHashMap::<_, Vec<_>>::default(), HashSet::new());
        for (place, file) in files.iter().enumerate() {
            for ending in endings(&file.path.to_string_lossy()).take(file.depth + 1) {
                by_ending.entry(ending).or_default().push(place);
            }
            folders.extend(file.path.parent());
        }
        let splits = folders.iter().flat_map(|folder| splits_in(&folder.to_string_lossy())).collect();
        Self { files, by_ending, splits }
    }

    /// The files that fit best.
    pub fn find(&self, name: &str) -> Vec<usize> {
        let name = from_text(name);
        let endings = Vec::from_iter(endings(name).take(64));
        let mut known = endings
            .iter()
            .enumerate()
            .rev()
            .filter_map(|(place, ending)| Some((place + 1, self.by_ending.get(ending)?)));
        let Some((depth, found)) = known.next() else { return Vec::new() };
        // What is left of the name can only be folders outside those that are known.
        let found = Vec::from_iter(
            found.iter().copied().filter(|&file| depth == endings.len() || depth >= self.files[file].depth),
        );
        let is_spelled_so = |&file: &usize| {
            let path = self.files[file].path;
            [path.to_owned(), path.with_extension("")]
                .iter()
                .any(|path| parts(&path.to_string_lossy()).take(depth).eq(parts(name).take(depth)))
        };
        let exact =
            Vec::from_iter(found.iter().copied().filter(|file| found.len() > 1 && is_spelled_so(file)));
        if exact.is_empty() { found } else { exact }
    }

    /// One list may hold `train/1.png` and `test/1.png`.
    pub fn is_of_another_split(&self, name: &str) -> bool {
        let folder = name.rsplit_once(['/', '\\']).map_or("", |(folder, _)| folder);
        !self.splits.is_empty() && splits_in(folder).pop().is_some_and(|split| !self.splits.contains(split))
    }
}

/// From the last on.
fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit(['/', '\\']).filter(|part| !matches!(*part, "" | "."))
}

/// The stem, then that with its folder, and so on.
fn endings(path: &str) -> impl Iterator<Item = String> {
    parts(path).enumerate().scan(String::new(), |ending, (place, part)| {
        *ending = if place == 0 { stem(part) } else { format!("{}/{ending}", loose(part)) };
        Some(ending.clone())
    })
}

fn stem(name: &str) -> String {
    let stem = name.rsplit_once('.').filter(|_| has_image_name(name.as_ref())).map_or(name, |(stem, _)| stem);
    // A spreadsheet drops the zeros in front of a number.
    stem.parse().map_or_else(|_| loose(stem), |number: u64| number.to_string())
}

fn loose(text: &str) -> String {
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfc().flat_map(char::to_lowercase).collect()
    }
}

fn splits_in(folder: &str) -> Vec<&'static str> {
    let names = folder.split(['/', '\\']).filter(|part| !part.is_empty()).map(Name::parse);
    names.filter(|name| name.set().len() == 1).filter_map(|name| name.split()).collect()
}
