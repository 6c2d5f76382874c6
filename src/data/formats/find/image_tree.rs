//! Which folders of a tree of images are its splits.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::splits::{Set, Split, choose};
use super::{ImageFolder, Name};
use crate::data::formats::Source;
use crate::data::formats::images::has_image_name;
use crate::data::formats::input::CHECK_PATH;
use crate::error::ensure;
use crate::{Error, Monitor, Result};

/// The chosen splits of a folder of images, and their name.
pub fn list_splits(
    folder: &Path,
    source: &Source,
    monitor: &dyn Monitor,
) -> Result<(Vec<ImageFolder>, Split)> {
    let split = source.split.as_deref();
    let (roots, name) = match split {
        Some("none") => (vec![folder.to_owned()], Split::default()),
        _ => choose(split_folders(&unwrapped(folder)?, split.is_some())?, source)?,
    };
    let list = |root: &PathBuf| ImageFolder::list(&unwrapped(root)?, source, monitor);
    Ok((roots.iter().map(list).collect::<Result<_>>()?, name))
}

fn split_folders(folder: &Path, is_asked: bool) -> Result<Vec<Set<PathBuf>>> {
    let mut folders = folders_in(folder)?;
    let whole = vec![Set { words: Vec::new(), content: folder.to_owned() }];
    if !folders.iter().any(|folder| split_of(folder).is_some()) {
        if let [only] = &folders[..] {
            ensure!(
                loose_images(folder).chain(loose_images(only)).next().is_some() || !has_classes(only),
                "{} could be its one class, or hold the classes; name that folder, or give --split none for one class",
                only.display()
            );
        }
        return Ok(whole);
    }
    folders.retain(|folder| images_under(folder).next().is_some());
    let splits = Vec::from_iter(folders.iter().filter(|folder| split_of(folder).is_some()));
    // CIFAR-100 has a class called `train`.
    let holds_classes = splits.iter().any(|split| loose_images(split).next().is_none());
    if !is_asked
        && (splits.len() < folders.len() && !(holds_classes && splits.len() > 1) || splits.is_empty())
    {
        ensure!(
            splits.len() < 2 && !holds_classes,
            "its folders could be splits or classes; give --split the name of one, or --split none for classes"
        );
        return Ok(whole);
    }
    let set = |folder: PathBuf| {
        let name = Name::of(&folder);
        Set { words: Some(name.set()).filter(|set| !set.is_empty()).unwrap_or(name.words), content: folder }
    };
    Ok(folders.into_iter().map(set).collect())
}

pub fn split_of(folder: &Path) -> Option<&'static str> {
    let name = Name::of(folder);
    let says_nothing =
        |word: &&String| ["set", "dataset", "seg"].contains(&word.as_str()) || word.parse::<u32>().is_ok();
    name.split().filter(|_| name.set().iter().filter(|word| !says_nothing(word)).count() == 1)
}

/// Archives often unpack into one more folder, named like the outer one or holding the splits.
fn unwrapped(folder: &Path) -> Result<PathBuf> {
    if let [only] = &folders_in(folder)?[..]
        && (only.file_name() == folder.file_name()
            || folders_in(only)?.iter().filter_map(|inner| split_of(inner)).count() > 1)
        && loose_images(folder).next().is_none()
    {
        return unwrapped(only);
    }
    Ok(folder.to_owned())
}

fn folders_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let (failed, mut folders) = (Error::io(folder, CHECK_PATH), Vec::new());
    for entry in std::fs::read_dir(folder).map_err(&failed)? {
        let entry = entry.map_err(&failed)?;
        if !entry.file_type().map_err(&failed)?.is_file()
            && entry.path().is_dir()
            && !is_hidden(&entry.path())
        {
            folders.push(entry.path());
        }
    }
    folders.sort();
    Ok(folders)
}

pub fn images_under(folder: &Path) -> impl Iterator<Item = PathBuf> {
    visible_images(WalkDir::new(folder))
}

fn loose_images(folder: &Path) -> impl Iterator<Item = PathBuf> {
    visible_images(WalkDir::new(folder).max_depth(1))
}

fn visible_images(walk: WalkDir) -> impl Iterator<Item = PathBuf> {
    let entries =
        walk.follow_links(true).min_depth(1).into_iter().filter_entry(|entry| !is_hidden(entry.path()));
    entries
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .map(|entry| entry.into_path())
        .filter(|file| has_image_name(file))
}

pub fn has_classes(folder: &Path) -> bool {
    folders_in(folder)
        .is_ok_and(|folders| folders.iter().filter(|inner| images_under(inner).next().is_some()).count() > 1)
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX")
}
