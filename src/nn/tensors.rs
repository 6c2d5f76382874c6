//! Safetensors files of f32 tensors in PyTorch's layouts, with a checksum.

use std::collections::HashMap;
use std::hash::Hasher;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::files::{FORMAT_VERSION, check_version};
use crate::autodiff::{Graph, Parameter, Weights};
use crate::error::ensure;
use crate::{Error, Result};

/// Our one key of the metadata. Several would be written in any order.
const KEY: &str = "gpu-entsel";
/// A tensor of bytes for any text, which could be too long for the header.
const TEXT: &str = "text";

#[derive(Serialize, Deserialize)]
struct Metadata {
    format_version: u64,
    /// Of each tensor's name and bytes, by name.
    checksum: String,
}

fn checksum(mut tensors: Vec<(String, TensorView)>) -> String {
    tensors.sort_by(|one, other| one.0.cmp(&other.0));
    let mut hasher = XxHash3_64::new();
    for (name, tensor) in tensors {
        hasher.write(name.as_bytes());
        hasher.write(tensor.data());
    }
    format!("{:016x}", hasher.finish())
}

/// Tensors on their way to a file.
#[derive(Default)]
pub(crate) struct TensorWriter(Vec<(String, Vec<usize>, Vec<f32>)>);

impl TensorWriter {
    pub fn of(graph: &Graph, weights: &Weights) -> Self {
        let mut writer = Self::default();
        weights.lists(graph).into_iter().for_each(|(list, flat)| writer.add("", list, flat));
        writer
    }

    /// Adds what lies in a flat buffer, with a prefix to each name.
    pub fn add(&mut self, prefix: &str, list: &[Parameter], flat: &[f32]) {
        self.0.par_extend(
            list.par_iter()
                .map(|one| (format!("{prefix}{}", one.name()), one.dims().to_vec(), one.read(flat))),
        );
    }

    pub fn to_bytes(&self, text: Option<&str>) -> Vec<u8> {
        let mut views = Vec::from_iter(self.0.iter().map(|(name, dims, values)| {
            let view = TensorView::new(Dtype::F32, dims.clone(), bytemuck::cast_slice(values));
            (name.clone(), view.expect("a parameter has the values of its shape"))
        }));
        let as_tensor = |text| TensorView::new(Dtype::U8, vec![str::len(text)], text.as_bytes()).ok();
        views.extend(text.and_then(as_tensor).map(|view| (TEXT.to_owned(), view)));
        let metadata = Metadata { format_version: FORMAT_VERSION, checksum: checksum(views.clone()) };
        let metadata =
            HashMap::from([(KEY.into(), serde_json::to_string(&metadata).expect("all keys are text"))]);
        safetensors::serialize(views, Some(metadata)).expect("the header is far below its limit")
    }
}

/// A file whose checksum, if it has one, is right. Weights that PyTorch saved have none.
pub(crate) struct TensorFile {
    path: PathBuf,
    bytes: Vec<u8>,
}

fn damaged(cause: impl ToString) -> Error {
    Error::Invalid(format!(
        "it is damaged ({}); restore it from a copy, or train again into another --out",
        cause.to_string()
    ))
}

impl TensorFile {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(Error::io(path, "name a folder that `train` wrote"))?;
        let verify = || {
            let (_, header) = SafeTensors::read_metadata(&bytes).map_err(damaged)?;
            let Some(own) = header.metadata().as_ref().and_then(|metadata| metadata.get(KEY)) else {
                return Ok(());
            };
            let own: Metadata = serde_json::from_str(own).map_err(damaged)?;
            check_version(Some(own.format_version))?;
            let tensors = SafeTensors::deserialize(&bytes).map_err(damaged)?.tensors();
            if checksum(tensors) == own.checksum { Ok(()) } else { Err(damaged("its checksum is wrong")) }
        };
        verify().map_err(|error: Error| error.in_file(path))?;
        Ok(Self { path: path.to_owned(), bytes })
    }

    /// The JSON that was saved with the tensors.
    pub fn parse_text<T: DeserializeOwned>(&self) -> Result<T> {
        let text = SafeTensors::deserialize(&self.bytes).and_then(|tensors| tensors.tensor(TEXT));
        serde_json::from_slice(text.map_err(|error| self.damaged(error))?.data())
            .map_err(|error| self.damaged(error))
    }

    fn damaged(&self, cause: impl ToString) -> Error {
        damaged(cause).in_file(&self.path)
    }

    pub fn weights(&self, prefix: &str, graph: &Graph) -> Result<Weights> {
        let mut weights = Weights::zeros(graph);
        weights.lists_mut(graph).into_iter().try_for_each(|(list, flat)| self.fill(prefix, list, flat))?;
        Ok(weights)
    }

    /// The inverse of [`TensorWriter::add`].
    pub fn fill(&self, prefix: &str, list: &[Parameter], flat: &mut [f32]) -> Result<()> {
        let tensors = SafeTensors::deserialize(&self.bytes).map_err(|error| self.damaged(error))?;
        let read = |one: &Parameter| {
            let (name, dims) = (format!("{prefix}{}", one.name()), one.dims());
            let tensor = tensors
                .tensor(&name)
                .ok()
                .filter(|tensor| tensor.dtype() == Dtype::F32 && tensor.shape() == dims);
            let tensor = tensor.ok_or_else(|| {
                Error::Invalid(format!(
                    "it has no float32 tensor `{name}` of {dims:?}; it belongs to another model.json"
                ))
            })?;
            let values: Vec<f32> = bytemuck::pod_collect_to_vec(tensor.data());
            ensure!(
                values.iter().all(|value| value.is_finite()),
                "`{name}` holds NaN or infinity; train again"
            );
            one.write(flat, values);
            Ok(())
        };
        list.iter().try_for_each(read).map_err(|error: Error| error.in_file(&self.path))
    }
}
