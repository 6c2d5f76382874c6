//! Image files, alone, in folders or inside a table.

mod decode;
mod files;
mod jpeg;
mod own_sizes;
mod pack;
mod picture;
mod tiff;
mod write;

use std::collections::HashSet;
use std::path::Path;

pub use decode::MAX_PIXELS;
pub(crate) use own_sizes::Shown;
pub(super) use own_sizes::{OwnSizes, Viewer};
#[cfg(feature = "parquet")]
pub(super) use pack::Piece;
pub(super) use pack::{Packer, scale_array};
use rayon::prelude::*;
pub(super) use write::{check_folders, write_folders};

use super::find::ImageFolder;
use super::input::Input;
use super::{Column, Loaded, Reading, csv, targets};
use crate::Result;
use crate::data::Labels;
use crate::error::ensure;

const EXTENSIONS: [&str; 14] =
    ["jpg", "jpeg", "png", "bmp", "webp", "tif", "tiff", "ppm", "pgm", "pbm", "pnm", "pam", "jfif", "jpe"];

pub(super) fn has_image_name(path: &Path) -> bool {
    has_extension(path, &EXTENSIONS)
}

pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    let own = &bytes[bytes.iter().rposition(|&byte| byte == b'.').map_or(0, |dot| dot + 1)..];
    own.len() < bytes.len()
        && extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension.as_bytes()))
}

pub(super) fn read_folders(
    folders: &[ImageFolder],
    list: Option<&Input>,
    reading: &Reading,
) -> Result<Loaded> {
    let files = Vec::from_iter(folders.iter().flat_map(|folder| &folder.files).map(|file| file.as_path()));
    let labels = labels(folders, list, reading)?;
    let ignored: usize = folders.iter().map(|folder| folder.ignored).sum();
    if ignored > 0 {
        reading.note(format!("ignored {ignored} other {}", if ignored == 1 { "file" } else { "files" }));
    }

    // What is not wanted is not decoded, and has no say in the size.
    let known = labels.as_ref().map(|(labels, _)| labels);
    let in_classes = targets::wanted_samples(known, reading)?;
    let is_wanted = |&index: &u32| {
        in_classes.as_ref().is_none_or(|wanted| wanted[index as usize])
            && reading.own_sizes.is_none_or(|own_sizes| own_sizes.wants(index))
            && known.is_none_or(|labels| !labels.name_of(index as usize).is_empty())
    };
    let wanted = Vec::from_iter((0..files.len() as u32).filter(is_wanted));
    let packer = Packer::new(reading, wanted.len());
    let piece = |indices: &[u32]| {
        let contents = files::read_all(indices.iter().map(|&index| files[index as usize]));
        packer.pack(indices.iter().zip(contents).map(|(&index, bytes)| {
            let picture = bytes.and_then(|bytes| packer.decode(index, &bytes));
            (index, picture.map_err(|problem| (files[index as usize].display().to_string(), problem)))
        }))
    };
    // Left to itself, rayon ends with one thread on a long run of pieces.
    let pieces = wanted.par_chunks(packer.piece_len()).with_max_len(1).map(piece).collect::<Result<_>>()?;
    Ok(Loaded { labels, ..packer.finish(pieces)? })
}

fn labels(
    folders: &[ImageFolder],
    list: Option<&Input>,
    reading: &Reading,
) -> Result<Option<(Labels, String)>> {
    if reading.source.label_column == Some(Column::None) {
        return Ok(None);
    } else if let Some(list) = list {
        return listed_labels(list, folders, reading).map(Some);
    }
    let own_labels = |folder: &ImageFolder| match (&folder.list, folder.in_classes) {
        (Some(list), false) => listed_labels(list, std::slice::from_ref(folder), reading).map(Some),
        (_, true) => class_labels(folder, reading).map(Some),
        (None, false) => Ok(None),
    };
    targets::concat(folders.iter().map(own_labels).collect::<Result<_>>()?)
}

fn listed_labels(list: &Input, folders: &[ImageFolder], reading: &Reading) -> Result<(Labels, String)> {
    let files = folders.iter().flat_map(|folder| {
        folder.files.iter().map(|path| csv::ImageFile { path, depth: folder.inner(path).iter().count() })
    });
    let labels = csv::labels_of_files(list, &Vec::from_iter(files), reading)
        .map_err(|error| error.in_file(list.path()))?;
    Ok((labels, list.path().display().to_string()))
}

/// The folders' names, unless a list beside them sorts the images another way.
fn class_labels(folder: &ImageFolder, reading: &Reading) -> Result<(Labels, String)> {
    let classes = folder.classes();
    let unheard = Reading::new(reading.source, reading.monitor);
    if let Some(Ok((listed, list))) =
        folder.list.as_ref().map(|list| listed_labels(list, std::slice::from_ref(folder), &unheard))
    {
        let pairs = HashSet::<_>::from_iter(classes.classes().iter().zip(listed.classes())).len();
        ensure!(
            pairs == classes.names().len() && pairs == listed.names().len(),
            "its folders and {list} give different classes; give the list to --labels, or --split none for the folders"
        );
    }
    Ok((classes, "the names of the folders".into()))
}
