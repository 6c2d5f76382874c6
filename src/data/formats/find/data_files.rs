//! Finds files of many samples, groups them into sets, and pairs them with their labels.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::splits::{Set, Split, choose};
use super::{Found, Member, Name, Part, Role, entries, npz_keys};
use crate::data::formats::columns::is_label;
use crate::data::formats::format::Format;
use crate::data::formats::input::{Input, has_gzip_name};
use crate::data::formats::{Source, cifar, numpy};
use crate::error::ensure;
use crate::{Error, Result};

/// How the tables of results start, which are no data.
const OWN_HEADERS: [&str; 5] = [
    "index,label,score,rank,selected",
    "index,label,surprisal,selected",
    "index,label,local_entropy,",
    "index,label,predicted,confidence",
    "epoch,step,learning_rate,",
];

pub struct DataFile {
    path: PathBuf,
    name: Name,
    pub format: Format,
    /// A narrow table or a pickle, which counts only where there is nothing else.
    pub is_doubtful: bool,
}

/// The format that a file's name promises.
pub fn format_by_name(name: &Name) -> Option<Format> {
    Some(match &*name.extension {
        "idx" => Format::Idx,
        "npy" => Format::Npy,
        "npz" => Format::Npz,
        "csv" | "tsv" => Format::Csv,
        #[cfg(feature = "parquet")]
        "parquet" | "pq" => Format::Parquet,
        "bin" => Format::Cifar,
        "tar" | "tgz" => Format::Tar,
        _ => return None,
    })
}

impl DataFile {
    fn new(path: PathBuf) -> Option<Self> {
        let name = Name::of(&path);
        if matches!(&*name.extension, "pkl" | "pickle" | "pt")
            || name.extension.is_empty() && name.has("batch")
        {
            return Some(Self { path, name, format: Format::Image, is_doubtful: true });
        }
        let format = format_by_name(&name).filter(|_| name.role() != Some(Role::Labels))?;
        let input = Input::of_file(&path);
        let mut is_doubtful = false;
        match format {
            Format::Npy if numpy::dims(&input.clone().into()).is_some_and(|dims| dims.len() < 2) => {
                return None;
            }
            Format::Cifar if Format::of(&input).ok() != Some(format) && !name.has("batch") => return None,
            Format::Tar => is_doubtful = !name.has("cifar"),
            Format::Csv => {
                // A file that cannot be read says why once it is chosen.
                let start = input.stream().and_then(|mut stream| stream.up_to(1 << 14)).unwrap_or_default();
                if OWN_HEADERS.iter().any(|header| start.starts_with(header.as_bytes())) {
                    return None;
                }
                let count = |bytes: &[u8]| start.iter().filter(|byte| bytes.contains(byte)).count();
                is_doubtful = count(b",;\t") < 12 * count(b"\n");
            }
            _ => {}
        }
        Some(Self { path, name, format, is_doubtful })
    }

    /// An unpacked file comes before its archive, being faster to read.
    fn rank(&self) -> (bool, Format, bool) {
        (self.is_doubtful, self.format.family(), has_gzip_name(&self.path))
    }
}

/// The files of the best format in the first level of folders that has any, down to `depth`.
pub fn search(folder: &Path, depth: usize) -> Result<Vec<DataFile>> {
    let (mut found, mut level) = (Vec::<DataFile>::new(), vec![entries(folder)?]);
    for levels_left in (0..=depth).rev() {
        let (files, folders): (Vec<_>, Vec<_>) = level.into_iter().unzip();
        found.extend(files.into_iter().flatten().filter_map(DataFile::new));
        if levels_left == 0 || found.iter().any(|file| !file.is_doubtful && file.format != Format::Tar) {
            break;
        }
        level = folders.iter().flatten().filter_map(|folder| entries(folder).ok()).collect();
    }
    found.sort_by_key(DataFile::rank);
    let best = found.first().map(DataFile::rank);
    let mut seen = HashSet::new();
    found.retain(|file| {
        best.is_some_and(|(is_doubtful, format, _)| (is_doubtful, format) == (file.rank().0, file.rank().1))
            && (is_sharded(file.format)
                || seen.insert((file.path.parent().map(Path::to_owned), file.name.words.clone())))
    });
    Ok(found)
}

fn is_sharded(format: Format) -> bool {
    #[cfg(feature = "parquet")]
    if format == Format::Parquet {
        return true;
    }
    format == Format::Cifar
}

pub fn one(input: Input, format: Format, source: &Source) -> Result<(Found, Split)> {
    let own_split = Name::of(input.path()).split().filter(|_| source.split.is_some());
    let sets = sets_in(input, format, source)?.into_iter().map(|set| Set {
        words: if set.words.is_empty() {
            own_split.into_iter().map(str::to_owned).collect()
        } else {
            set.words
        },
        content: vec![set.content],
    });
    finish(sets.collect(), source)
}

pub fn several(folder: &Path, files: Vec<DataFile>, source: &Source) -> Result<(Found, Split)> {
    const MOST_SETS: usize = 200;
    ensure!(
        files.len() <= MOST_SETS || is_sharded(files[0].format),
        "it holds {} data files; if each is one sample, stack them into one array, and else name the one to read",
        files.len()
    );
    let is_one_folder = files.iter().all(|file| file.path.parent() == files[0].path.parent());
    let shares_set = |file: &DataFile| {
        let is_alike = |other: &&DataFile| {
            other.path.parent() == file.path.parent() && other.name.set() == file.name.set()
        };
        files.iter().filter(is_alike).count() > 1
    };
    let mut sets = BTreeMap::<Vec<String>, Vec<Part>>::new();
    for file in &files {
        let inner_folders =
            home_of(&file.path).strip_prefix(folder).unwrap_or(Path::new("")).to_string_lossy();
        ensure!(
            !inner_folders
                .split(std::path::is_separator)
                .any(|name| name.split_once('=').is_some_and(|(key, _)| is_label(key))),
            "it is partitioned by its labels, which the files then lack; write it again without partitions"
        );
        let inner_folders = Name::parse(&inner_folders);
        let mut words =
            if is_one_folder && inner_folders.split().is_none() { Vec::new() } else { inner_folders.set() };
        words.retain(|word| word != "raw");
        words.extend(match file.format {
            Format::Cifar => cifar::split_of(&file.name).map_or(file.name.set(), |split| vec![split.into()]),
            format if is_sharded(format) => file.name.without_shard(),
            _ if shares_set(file) => file.name.words.clone(),
            _ => file.name.set(),
        });
        if file.format == Format::Image {
            Format::of(&Input::of_file(&file.path))?;
        }
        for set in sets_in(Input::of_file(&file.path), file.format, source)? {
            let is_named_inside = files.len() == 1 && !set.words.is_empty();
            let words = if is_named_inside { set.words } else { [&words[..], &set.words].concat() };
            sets.entry(words).or_default().push(set.content);
        }
    }
    finish(sets.into_iter().map(|(words, content)| Set { words, content }).collect(), source)
}

fn finish(sets: Vec<Set<Vec<Part>>>, source: &Source) -> Result<(Found, Split)> {
    let (sets, split) = match source.split.as_deref() {
        Some("none") => (sets.into_iter().map(|set| set.content).collect(), Split::default()),
        _ => choose(sets, source)?,
    };
    let mut parts = Vec::from_iter(sets.into_iter().flatten());
    let format = Format::of(&parts[0].samples.input)?;
    ensure!(format != Format::Image, "it holds no data file; name the file itself");
    for part in &mut parts {
        let path = part.samples.input.path();
        let own = Format::of(&part.samples.input)?;
        if own.family() != format.family() {
            return Err(Error::file(
                path,
                "its format differs from that of the files before it; name one file",
            ));
        }
        if part.labels.is_none() && source.labels.is_none() && !is_sharded(format) {
            part.labels = labels_beside(path).map(|labels| Input::of_file(&labels).into());
        }
    }
    Ok((Found::Files(format, parts), split))
}

/// The sets in one file, which have names if it can hold several.
fn sets_in(input: Input, format: Format, source: &Source) -> Result<Vec<Set<Part>>> {
    let set = |key: Option<&str>| Set {
        words: key.into_iter().map(str::to_owned).collect(),
        content: Part { samples: Member { input: input.clone(), key: key.map(str::to_owned) }, labels: None },
    };
    Ok(match format {
        Format::Tar => vec![set(Some("train")), set(Some("test"))],
        Format::Npz if Format::of(&input)? == format => npz_keys::sets_in(&input, source)?,
        _ => vec![set(None)],
    })
}

/// A file's folder, or the one above if the file was unpacked into a folder of its own name.
fn home_of(file: &Path) -> &Path {
    let folder = file.parent().unwrap_or(file);
    folder.parent().filter(|_| folder.file_name() == file.file_name()).unwrap_or(folder)
}

/// The file whose name differs from that of the samples by saying `labels`.
fn labels_beside(samples: &Path) -> Option<PathBuf> {
    let (own, usual) = (Name::of(samples), Name::labels_beside(samples));
    let (files, folders) = entries(home_of(samples)).ok()?;
    let unpacked = folders
        .iter()
        .filter_map(|folder| Some(folder.join(folder.file_name()?)))
        .filter(|file| file.is_file());
    let files = files.into_iter().chain(unpacked).filter(|file| file.file_name() != samples.file_name());
    let candidates = files.map(|file| (Name::of(&file), file)).filter(|(name, _)| {
        name.role() == Some(Role::Labels) && name.set() == own.set() && name.extension != "txt"
    });
    let rank = |(name, file): &(Name, PathBuf)| {
        (
            file.file_name() != usual.file_name(),
            name.extension != own.extension,
            name.words.len(),
            file.as_os_str().len(),
        )
    };
    candidates.min_by_key(rank).map(|(_, file)| file)
}
