//! Lists image files in the order of torchvision's `ImageFolder`.

use std::ffi::OsStr;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::image_tree::{is_hidden, split_of};
use super::{Name, Role, entries};
use crate::data::Labels;
use crate::data::formats::Source;
use crate::data::formats::images::{has_extension, has_image_name};
use crate::data::formats::input::{CHECK_PATH, Input};
use crate::error::ensure;
use crate::{Error, Monitor, Result};

const TORCHVISION_EXTENSIONS: [&str; 9] = ["jpg", "jpeg", "png", "ppm", "bmp", "pgm", "tif", "tiff", "webp"];

/// The images of one split.
#[derive(Default)]
pub struct ImageFolder {
    pub root: PathBuf,
    /// Each starts with `root`.
    pub files: Vec<PathBuf>,
    /// Whether the folders in `root` are the classes.
    pub in_classes: bool,
    /// A list of labels that lies inside or beside it.
    pub list: Option<Input>,
    /// The number of other files.
    pub ignored: usize,
    pub unlike_torchvision: Option<String>,
    /// Keeps an image that came through a pipe.
    _single: Option<Input>,
}

impl ImageFolder {
    pub fn of_one(image: Input) -> Self {
        let files = vec![image.contents().to_owned()];
        Self { root: image.path().to_owned(), files, _single: Some(image), ..Self::default() }
    }

    /// A file's path from `root` on.
    pub fn inner<'a>(&self, file: &'a Path) -> &'a Path {
        let inner = file.strip_prefix(&self.root).ok().filter(|inner| *inner != Path::new(""));
        inner.unwrap_or(Path::new(file.file_name().unwrap_or_default()))
    }

    /// The name of each file's class folder.
    pub fn classes(&self) -> Labels {
        let (mut names, mut classes) = (Vec::new(), Vec::new());
        let mut current = PathBuf::new();
        for file in &self.files {
            let bytes = file.as_os_str().as_encoded_bytes();
            if names.is_empty() || !bytes.starts_with(current.as_os_str().as_encoded_bytes()) {
                let name = self.inner(file).iter().next().unwrap_or_default();
                current = self.root.join(name).join("");
                names.push(spelled_out(name));
            }
            classes.push(names.len() as u32 - 1);
        }
        Labels::ordered(names, classes)
    }

    pub(super) fn list(root: &Path, source: &Source, monitor: &dyn Monitor) -> Result<Self> {
        let mut top = Listing::default();
        let mut folders = Vec::new();
        for entry in WalkDir::new(root).follow_links(true).min_depth(1).max_depth(1) {
            match entry {
                Ok(folder) if folder.file_type().is_dir() => folders.push(folder.into_path()),
                entry => top.add(entry, root, false)?,
            }
        }
        folders.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        top.sort();
        let classes = folders
            .par_iter()
            .map(|folder| Listing::of_class(folder, root, monitor))
            .collect::<Result<Vec<_>>>()?;
        let filled = classes.iter().filter(|class| !class.files.is_empty()).count();
        let in_folders: usize = classes.iter().map(|class| class.files.len()).sum();

        let list = (source.labels.is_none() && source.split.as_deref() != Some("none"))
            .then(|| label_list(root))
            .flatten();
        let in_classes = filled > 0 && source.labels.is_none() && (list.is_none() || filled > 1);
        let mut folder =
            Self { root: root.to_owned(), in_classes, list, ignored: top.ignored, ..Self::default() };
        if in_classes {
            ensure!(
                top.files.len() <= in_folders,
                "{} images lie loose in {}, and {in_folders} in its folders; move one or the other away, or \
                 name them in --labels",
                top.files.len(),
                root.display()
            );
            folder.ignored += top.files.len();
        } else {
            let loose = top.files.first().filter(|_| filled > 0);
            folder.unlike_torchvision = loose.map(|file| format!("it would leave out {}", file.display()));
            folder.files = top.files;
        }
        for class in classes {
            folder.files.extend(class.files);
            folder.ignored += class.ignored;
            // Torchvision lists no flat folder, so there it has no indices to get wrong.
            folder.unlike_torchvision =
                folder.unlike_torchvision.or(class.unlike_torchvision.filter(|_| filled > 0));
        }
        Ok(folder)
    }
}

#[derive(Default)]
struct Listing {
    files: Vec<PathBuf>,
    ignored: usize,
    unlike_torchvision: Option<String>,
}

impl Listing {
    fn of_class(folder: &Path, root: &Path, monitor: &dyn Monitor) -> Result<Self> {
        let mut listing = Self::default();
        let mut hidden_depth = is_hidden(folder).then_some(0);
        for (count, entry) in WalkDir::new(folder).follow_links(true).min_depth(1).into_iter().enumerate() {
            if count % 1024 == 0 {
                monitor.checkpoint("listing", 0, 1)?;
            }
            let depth = entry.as_ref().map_or_else(|error| error.depth(), |entry| entry.depth());
            hidden_depth = hidden_depth.filter(|&hidden| hidden < depth);
            match entry {
                Ok(inner) if inner.file_type().is_dir() => {
                    hidden_depth = hidden_depth.or(is_hidden(inner.path()).then_some(depth));
                }
                entry => listing.add(entry, root, hidden_depth.is_some())?,
            }
        }
        listing.sort();
        Ok(listing)
    }

    fn add(
        &mut self,
        entry: Result<walkdir::DirEntry, walkdir::Error>,
        root: &Path,
        in_hidden: bool,
    ) -> Result<()> {
        let path = match entry {
            Ok(entry) => entry.into_path(),
            Err(error) => {
                let path = error.path().unwrap_or(root).to_owned();
                if error.loop_ancestor().is_some() {
                    self.unlike_torchvision
                        .get_or_insert_with(|| format!("it would go round {}", path.display()));
                    return Ok(());
                }
                // A link to nothing is a file that cannot be read.
                if !in_hidden && !is_hidden(&path) && (path.exists() || !path.is_symlink()) {
                    return Err(Error::io(&path, CHECK_PATH)(
                        error.into_io_error().unwrap_or(std::io::ErrorKind::Other.into()),
                    ));
                }
                path
            }
        };
        let is_ours = !in_hidden && !is_hidden(&path) && has_image_name(&path);
        if is_ours != has_extension(&path, &TORCHVISION_EXTENSIONS) {
            let verb = if is_ours { "leave out" } else { "count" };
            self.unlike_torchvision.get_or_insert_with(|| format!("it would {verb} {}", path.display()));
        }
        if is_ours {
            self.files.push(path);
        } else {
            self.ignored += 1;
        }
        Ok(())
    }

    /// By the text of the folder's path, and then by name.
    fn sort(&mut self) {
        fn key(file: &Path) -> (&[u8], &[u8]) {
            let bytes = file.as_os_str().as_encoded_bytes();
            bytes.split_at(memchr::memrchr(std::path::MAIN_SEPARATOR as u8, bytes).unwrap_or(0))
        }
        self.files.par_sort_unstable_by(|one, other| key(one).cmp(&key(other)));
    }
}

/// `labels.csv` or `metadata.csv` in the folder, or one such as `trainLabels.csv` or `train.csv` beside it.
fn label_list(folder: &Path) -> Option<Input> {
    let own = Name::of(folder);
    let inside = ["labels.csv", "labels.tsv", "metadata.csv"]
        .into_iter()
        .map(|name| folder.join(name))
        .find(|file| file.is_file());
    let belongs = |file: &PathBuf| {
        let name = Name::of(file);
        matches!(&*name.extension, "csv" | "tsv")
            && name.set() == own.set()
            && (name.role() == Some(Role::Labels) || split_of(folder).is_some())
    };
    let beside = || entries(folder.file_name().and(folder.parent())?).ok()?.0.into_iter().find(belongs);
    inside.or_else(beside).map(|list| Input::of_file(&list))
}

/// Bytes that are not UTF-8 are written as `\xff`, so that no two names become one.
fn spelled_out(name: &OsStr) -> String {
    name.as_encoded_bytes().utf8_chunks().fold(String::new(), |mut text, chunk| {
        let _ = write!(text, "{}{}", chunk.valid(), chunk.invalid().escape_ascii());
        text
    })
}
