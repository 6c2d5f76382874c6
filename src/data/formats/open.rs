//! What every format goes through on its way to a data set.

use std::path::Path;

use super::find::{Found, Part};
use super::format::Format;
use super::images::{OwnSizes, Viewer};
use super::options::show_sizes;
use super::{
    Column, Loaded, Located, Origin, Reading, cifar, csv, idx, images, label_file, layout, numpy, targets,
};
use crate::data::dataset::check_size;
use crate::data::rows::Rows;
use crate::data::samples::Samples;
use crate::data::survey::Survey;
use crate::data::{Dataset, Labels, Roster};
use crate::error::ensure;
use crate::{Error, Monitor, Result, Shape};

pub(crate) enum Opened {
    Rows(Dataset),
    /// Image files, which have all been shown.
    Shown(Roster),
}

impl Located {
    /// Reads the files.
    pub fn open(self, monitor: &dyn Monitor) -> Result<Dataset> {
        open(self, monitor, None, false)
    }

    /// The same for data to score a model on. It may lack some of the classes that the source names, and its
    /// images are scaled to the height and the width of any `shape`, unless the source names a size.
    pub fn open_to_score(mut self, shape: Option<Shape>, monitor: &dyn Monitor) -> Result<Dataset> {
        self.source.size = self.source.size.or(shape.map(super::Size::of));
        open(self, monitor, None, true)
    }

    /// The same, but image files go to the `viewer` at their own sizes, unless the source names a size.
    pub(crate) fn open_at_own_sizes(self, monitor: &dyn Monitor, viewer: Viewer) -> Result<Opened> {
        let own_sizes = self.source.size.is_none().then(|| OwnSizes::new(viewer, &self.source));
        let dataset = open(self, monitor, own_sizes.as_ref(), false)?;
        let Origin { located, has_image_files, .. } = dataset.origin();
        let Some(own_sizes) = own_sizes.filter(|_| *has_image_files) else {
            return Ok(Opened::Rows(dataset));
        };
        if let Some(again) = &own_sizes.again() {
            load(located, &Reading { own_sizes: Some(again), ..Reading::new(&located.source, monitor) })?;
        }
        Ok(Opened::Shown(dataset.into_roster()))
    }

    /// Shows the image files with these indices once more.
    pub(crate) fn show_again(&self, indices: &[u32], monitor: &dyn Monitor, viewer: Viewer) -> Result<()> {
        let own_sizes = &OwnSizes::new(viewer, &self.source).only(indices);
        load(self, &Reading { own_sizes: Some(own_sizes), ..Reading::new(&self.source, monitor) }).map(drop)
    }
}

fn open(
    located: Located,
    monitor: &dyn Monitor,
    own_sizes: Option<&OwnSizes>,
    may_lack_classes: bool,
) -> Result<Dataset> {
    let reading = Reading { own_sizes, may_lack_classes, ..Reading::new(&located.source, monitor) };
    let blamed = match located.data()[..] {
        [only] => only,
        _ => located.source.path.as_deref().unwrap_or(Path::new(idx::BUILT_IN)),
    };
    let loaded = load(&located, &reading);
    let mut dataset =
        loaded.and_then(|loaded| assemble(loaded, &reading)).map_err(|error| error.in_file(blamed))?;
    if let Some(divisor) = located.source.scale {
        dataset = dataset.with_divisor(divisor)?;
    }
    dataset.roster.origin.notes = reading.notes.into_inner().expect("no note panics");
    dataset.roster.origin.located = located;
    Ok(dataset)
}

fn load(located: &Located, reading: &Reading) -> Result<Loaded> {
    let (format, parts) = match &located.found {
        Found::BuiltIn => return idx::built_in_sample(reading),
        Found::Images(folders) => return images::read_folders(folders, located.labels.as_ref(), reading),
        Found::Files(format, parts) => (*format, parts),
    };
    let each = |read: fn(&Part, &Reading) -> Result<Loaded>| {
        let with_labels = |part: &Part| {
            let mut loaded = read(part, reading).map_err(|error| error.in_file(part.samples.input.path()))?;
            if let (None, true, Some(labels)) = (&loaded.labels, reading.wants_labels(), &part.labels) {
                loaded.labels =
                    label_file::read(labels, loaded.rows.len(), part.samples.input.path(), reading)?;
            }
            Ok(loaded)
        };
        concat(parts.iter().map(with_labels).collect::<Result<_>>()?)
    };
    let mut loaded = match format {
        Format::Idx => each(idx::read),
        Format::Npy | Format::Npz => each(numpy::read),
        Format::Csv => each(csv::read),
        Format::Cifar | Format::Tar => each(cifar::read),
        #[cfg(feature = "parquet")]
        Format::Parquet => super::parquet::read(parts, reading),
        Format::Image => unreachable!("an image is found as a folder of one"),
    }?;
    if let Some(labels) = &located.labels {
        let unreadable = loaded.decoded.as_ref().map_or(0, |decoded| decoded.unreadable.len());
        let (samples, data) = (loaded.rows.len() + unreadable, parts[0].samples.input.path());
        loaded.labels = label_file::read(&labels.clone().into(), samples, data, reading)?;
    }
    Ok(loaded)
}

/// Pools splits or shards, in this order.
pub(super) fn concat(mut parts: Vec<Loaded>) -> Result<Loaded> {
    let Some(first) = parts.first() else { return Err(Error::Invalid("it holds no samples".into())) };
    for part in &parts {
        let [one, other] = [first, part].map(|part| show_sizes(&part.dims));
        let stored_alike = (first.order, first.rows.prefix) == (part.order, part.rows.prefix);
        ensure!(one == other, "samples of {one} and of {other} cannot be pooled; name one file or --split");
        ensure!(stored_alike, "these are not all stored the same way; name one file or --split");
        if let Some((one, other)) =
            first.names.iter().zip(&part.names).find(|(one, other)| !one.eq_ignore_ascii_case(other))
        {
            return Err(Error::Invalid(format!(
                "one file has the column `{one}` where another has `{other}`; give them the same columns, or name one file"
            )));
        }
    }
    let mut rows =
        Rows::new(first.rows.values, parts.iter().flat_map(|part| part.rows.blocks()).cloned().collect());
    rows.prefix = first.rows.prefix;
    check_size(rows.len(), Shape::vector(rows.values))?;
    let labels = targets::concat(parts.iter_mut().map(|part| part.labels.take()).collect())?;
    Ok(Loaded { rows, labels, ..parts.swap_remove(0) })
}

fn assemble(loaded: Loaded, reading: &Reading) -> Result<Dataset> {
    let Loaded { rows, dims, names, order, labels, decoded } = loaded;
    let source = reading.source;
    let mut origin = Origin { dims, columns: names, has_image_files: decoded.is_some(), ..Origin::default() };
    let mut indices = None;
    if let Some(decoded) = decoded {
        if !decoded.unreadable.is_empty() && !source.skip_unreadable {
            return Err(Error::Unreadable(decoded.unreadable));
        }
        ensure!(rows.len() > 0, "none of its images can be read");
        (indices, origin.unreadable) = (Some(decoded.indices), decoded.unreadable);
        origin.scaled_by_default = decoded.was_scaled && source.size.is_none();
    }
    check_size(rows.len(), Shape::vector(rows.values))?;
    origin.source_len = rows.len() + origin.unreadable.len();

    let (labels, place) = labels.filter(|_| source.label_column != Some(Column::None)).unzip();
    origin.labels = place;
    let mut picked = None;
    if let Some(is_wanted) = targets::wanted_samples(labels.as_ref(), reading)? {
        let index_of = |row: u32| indices.as_ref().map_or(row, |indices| indices[row as usize]);
        let wanted: Vec<_> =
            (0..rows.len() as u32).filter(|&row| is_wanted[index_of(row) as usize]).collect();
        ensure!(!wanted.is_empty(), "no image of those classes can be read");
        indices = Some(wanted.iter().map(|&row| index_of(row)).collect());
        picked = Some(wanted);
    }
    let labels = match (labels, &indices) {
        (Some(labels), Some(indices)) => labels.pick(indices),
        (labels, _) => labels.unwrap_or_else(|| Labels::none(rows.len())),
    };

    // A layout that is refused is refused before a long survey.
    let stated = layout::stated(&origin.dims, order, source.shape.as_ref())?;
    let survey = Survey::of(&rows, reading.monitor)?;
    let (shape, order) = layout::of_rows(stated, &rows, survey)?;
    let mut samples = Samples { rows, shape, order, picked };
    if let Some(size) = source.size.filter(|&size| !origin.has_image_files && size != super::Size::of(shape))
    {
        let scaled =
            images::scale_array(&samples, labels.classes().len(), survey.storage().0, size, reading)?;
        origin.unscaled = Some(std::mem::replace(&mut samples, scaled));
    }
    let mut dataset = Dataset::new(samples, survey, labels)?;
    dataset.has_images = layout::has_images(&origin.dims, source.shape.as_ref(), shape);
    (dataset.roster.indices, dataset.roster.origin) = (indices, origin);
    Ok(dataset)
}
