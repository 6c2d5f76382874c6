//! IDX, the format of MNIST and its relatives.

mod array;
mod names;

use std::path::Path;

use array::Array;
pub(super) use names::{find_images, find_labels};

use super::{Dataset, Labels};
use crate::{Error, Monitor, Result};

pub(super) fn open(images: &Path, labels: Option<&Path>, monitor: &dyn Monitor) -> Result<Dataset> {
    let images = Array::open(images, monitor)?;
    dataset(images, labels.map(|labels| Array::open(labels, monitor)).transpose()?, monitor)
}

/// The first 2,000 training images of Fashion-MNIST; see `assets/NOTICE`.
pub(super) fn built_in_sample() -> Result<Dataset> {
    let array = |bytes: &[u8]| Array::from_stream(bytes, Path::new("the built-in sample"), &());
    let images = array(include_bytes!("../../../assets/sample-images-idx3-ubyte.gz"))?;
    let labels = array(include_bytes!("../../../assets/sample-labels-idx1-ubyte.gz"))?;
    dataset(images, Some(labels), &())
}

fn dataset(images: Array, labels: Option<Array>, monitor: &dyn Monitor) -> Result<Dataset> {
    let Array { path, header, store } = images;
    if header.dimensions == 1 {
        return Err(Error::file(&path, "it holds one number for each sample, as labels do; name the images"));
    }
    let labels = match labels {
        None => Labels::none(header.samples),
        Some(labels) if labels.header.samples == header.samples => read_labels(&labels)?,
        Some(labels) => {
            let problem = format!(
                "it holds {} labels, but {} holds {} images; name the labels of these images with --labels",
                labels.header.samples,
                path.display(),
                header.samples
            );
            return Err(Error::file(&labels.path, problem));
        }
    };
    Dataset::new(store, header.codec, header.shape, labels, monitor).map_err(|error| error.in_file(&path))
}

fn read_labels(array: &Array) -> Result<Labels> {
    let Array { path, header, store } = array;
    if header.shape.values() != 1 {
        let problem = format!(
            "it holds {} values for each sample, not one label; name the labels with --labels",
            header.shape.values()
        );
        return Err(Error::file(path, problem));
    }
    let whole = |(sample, label): (usize, f64)| match label as i64 {
        number if number as f64 == label => Ok(number),
        _ => Err(Error::file(
            path,
            format!("sample {sample} has the label {label}; classes must be whole numbers"),
        )),
    };
    let values = (header.codec.to_f64)(&store.to_vec(0, header.samples * header.codec.value_bytes)?);
    Ok(Labels::from_numbers(&values.into_iter().enumerate().map(whole).collect::<Result<Vec<_>>>()?))
}
