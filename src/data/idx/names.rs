//! Finds IDX files by their usual names, such as `train-images-idx3-ubyte.gz`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{Error, Result};

const SEPARATORS: [char; 3] = ['-', '.', '_'];

/// A file name, apart from what differs between images and their labels.
struct Name {
    /// What stands before `images` or `labels`.
    set: String,
    /// What stands after that and after any `-idx3-ubyte`, such as the ` (1)` of a second download.
    rest: String,
    says_idx: bool,
}

impl Name {
    fn parse(path: &Path, content: &str) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let (set, rest) = name.strip_suffix(".gz").unwrap_or(&name).rsplit_once(content)?;
        let after_idx = rest.trim_start_matches(SEPARATORS).strip_prefix("idx").map(|rest| {
            let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit()).trim_start_matches(SEPARATORS);
            let types = ["ubyte", "byte", "short", "int", "float", "double"];
            types.iter().find_map(|name| rest.strip_prefix(name)).unwrap_or(rest)
        });
        let set = set.trim_end_matches(SEPARATORS).to_owned();
        Some(Self { set, rest: after_idx.unwrap_or(rest).to_owned(), says_idx: after_idx.is_some() })
    }
}

/// The file of images that `path` stands for and, if that is a folder, the name of their split.
pub fn find_images(path: &Path, split: Option<&str>) -> Result<(PathBuf, Option<String>)> {
    let failed = Error::io(path, "check the path and its permissions");
    if !fs::metadata(path).map_err(&failed)?.is_dir() {
        return match split {
            None => Ok((path.to_owned(), None)),
            Some(_) => {
                Err(Error::file(path, "one file has no splits; leave out --split, or name its folder"))
            }
        };
    }

    let mut splits = BTreeMap::new();
    for file in files_in(path).map_err(failed)? {
        if let Some(name) = Name::parse(&file, "images").filter(|name| name.says_idx && name.rest.is_empty())
        {
            splits.entry(split_name(&name.set)).or_insert(file);
        }
    }
    let wanted = split_name(&split.unwrap_or("train").to_lowercase());
    let ends_as_wanted =
        |name: &str| name.strip_suffix(&wanted).is_some_and(|rest| rest.ends_with(SEPARATORS));
    // A set that is alone needs no --split, unless it is one that nobody should train on unawares.
    let only_choice =
        split.is_none() && splits.len() == 1 && !splits.keys().any(|name| name.ends_with("test"));
    let matches: Vec<_> = match splits.get_key_value(&wanted) {
        Some(exact) => vec![exact],
        None => splits.iter().filter(|(name, _)| only_choice || ends_as_wanted(name)).collect(),
    };
    let choices = || splits.keys().cloned().collect::<Vec<_>>().join(", ");
    let problem = match matches[..] {
        [(name, file)] => return Ok((file.clone(), Some(name.clone()).filter(|name| !name.is_empty()))),
        [] if splits.is_empty() => {
            "it holds no file like train-images-idx3-ubyte; name the file of images itself".into()
        }
        [] => format!("it has no split `{wanted}`; give --split one of {}", choices()),
        _ => format!("it has several `{wanted}` splits; give --split one of {}", choices()),
    };
    Err(Error::file(path, problem))
}

/// The labels that lie beside these images.
pub fn find_labels(images: &Path) -> Option<PathBuf> {
    let name = Name::parse(images, "images")?;
    let belongs = |file: &PathBuf| {
        Name::parse(file, "labels").is_some_and(|own| own.set == name.set && own.rest == name.rest)
    };
    let folder = images.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let labels = files_in(folder).ok()?.into_iter().find(belongs)?;
    Some(images.with_file_name(labels.file_name()?))
}

fn split_name(set: &str) -> String {
    set.replace("t10k", "test")
}

/// The visible files of a folder. An unpacked file comes before its archive, being faster to read.
fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") && !entry.path().is_dir() {
            files.push(entry.path());
        }
    }
    files.sort_by_cached_key(|file| {
        (file.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz")), file.clone())
    });
    Ok(files)
}
