//! IDX, the format of MNIST: two zero bytes, a type, a number of dimensions, their sizes and the values,
//! all big-endian.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use flate2::bufread::GzDecoder;
use serde::{Deserialize, Serialize};

use super::array::{Array, Header};
use super::export::{Job, Values};
use super::find::{Name, Part};
use super::input::{CHECK_PATH, Stream, damaged, has_gzip_name};
use super::{GET_AGAIN, Loaded, Reading, label_file};
use crate::data::Labels;
use crate::data::codec::{Codec, Kind};
use crate::data::samples::Order;
use crate::{Error, Result};

pub(super) const BUILT_IN: &str = "the built-in sample";

const TYPES: [(u8, Kind, usize); 6] = [
    (0x08, Kind::Unsigned, 1),
    (0x09, Kind::Signed, 1),
    (0x0b, Kind::Signed, 2),
    (0x0c, Kind::Signed, 4),
    (0x0d, Kind::Float, 4),
    (0x0e, Kind::Float, 8),
];

/// What IDX cannot say. An export that needs it writes it beside its images.
#[derive(PartialEq, Serialize, Deserialize)]
struct Sidecar {
    format_version: u32,
    transposed: bool,
    /// The name of each label, from 0 on.
    classes: Option<Vec<String>>,
}

impl Sidecar {
    const VERSION: u32 = 1;

    /// What holds where there is none. Only its name tells that a file is EMNIST's.
    fn implied(images: &Path) -> Self {
        Self { format_version: Self::VERSION, transposed: Name::of(images).has("emnist"), classes: None }
    }

    fn path(images: &Path) -> PathBuf {
        let is_packed = has_gzip_name(images);
        if is_packed {
            images.with_extension("about.json")
        } else {
            images.with_added_extension("about.json")
        }
    }

    fn read(images: &Path) -> Result<Self> {
        let path = Self::path(images);
        let sidecar: Self = match fs::read(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidFilename) => {
                return Ok(Self::implied(images));
            }
            json => serde_json::from_slice(&json.map_err(Error::io(&path, CHECK_PATH))?)
                .map_err(|error| damaged(&path, error))?,
        };
        if sidecar.format_version > Self::VERSION {
            return Err(Error::file(&path, "a later gpu-entsel wrote it; upgrade"));
        }
        Ok(sidecar)
    }
}

pub(super) fn read(part: &Part, reading: &Reading) -> Result<Loaded> {
    let path = part.samples.input.path();
    let sidecar = Sidecar::read(path)?;
    let mut loaded = read_array(part.samples.input.stream()?, reading)?.into_samples()?;
    loaded.order = (sidecar.transposed && loaded.dims.len() == 2).then_some(Order::Columns);
    if let (Some(names), Some(labels), true) = (sidecar.classes, &part.labels, reading.wants_labels())
        && let Some((numbered, place)) = label_file::read(labels, loaded.rows.len(), path, reading)?
    {
        let name = |number: &String| number.parse().ok().and_then(|number: usize| names.get(number).cloned());
        let names = numbered.names().iter().map(name).collect::<Option<_>>();
        let names = names.ok_or_else(|| damaged(&Sidecar::path(path), "a label has no name"))?;
        loaded.labels = Some((Labels::ordered(names, numbered.classes().to_vec()), place));
    }
    Ok(loaded)
}

/// The first 2,000 training images of Fashion-MNIST; see `assets/NOTICE`.
pub(super) fn built_in_sample(reading: &Reading) -> Result<Loaded> {
    let array = |gzip: &[u8]| read_array(Stream::new(GzDecoder::new(gzip), Path::new(BUILT_IN)), reading);
    let images = array(include_bytes!("../../../assets/sample-images-idx3-ubyte.gz"))?;
    let labels =
        label_file::of_array(&array(include_bytes!("../../../assets/sample-labels-idx1-ubyte.gz"))?, None)?;
    Ok(Loaded { labels: Some((labels, BUILT_IN.into())), ..images.into_samples()? })
}

pub(super) fn read_array(mut stream: Stream, reading: &Reading) -> Result<Array> {
    let start = stream.exactly(4)?;
    let codec = TYPES.iter().find(|(code, ..)| *code == start[2]);
    let codec = codec.and_then(|&(_, kind, bytes)| Codec::new(kind, bytes, true));
    let codec = codec
        .ok_or_else(|| Error::file(&stream.path, format!("its header names no IDX type; {GET_AGAIN}")))?;
    let sizes = stream.exactly(4 * usize::from(start[3]))?;
    let dims = sizes.as_chunks().0.iter().map(|&size| u32::from_be_bytes(size) as usize).collect();
    let header = Header {
        bytes: 4 + sizes.len(),
        codec,
        dims,
        is_reversed: false,
        is_text: false,
        dtype: String::new(),
    };
    Array::read(stream, header, reading)
}

/// The files that an export to `images` may write, apart from that one.
pub(super) fn companions(images: &Path) -> [PathBuf; 2] {
    [Name::labels_beside(images), Sidecar::path(images)]
}

pub(super) fn write(job: &Job, images: &Path, values: Values) -> Result<()> {
    let [labels_path, sidecar_path] = companions(images);
    let (code, codec) = type_for(values.codec, job.dataset.survey.largest());
    let transposed = values.order == Order::Columns;
    job.create_as_named(images, |out| {
        out.write_all(&header(code, job.samples.len(), &values.dims))?;
        job.write_values(&Values { codec, ..values }, out)
    })?;

    let mut sidecar = Sidecar { transposed, ..Sidecar::implied(images) };
    if let Some(labels) = job.labels() {
        let fits = |numbers: &Vec<i64>| numbers.iter().all(|&number| i32::try_from(number).is_ok());
        let numbers = labels.numbers().filter(fits).unwrap_or_else(|| {
            sidecar.classes = Some(labels.names().to_vec());
            (0..labels.names().len() as i64).collect()
        });
        let are_bytes = numbers.iter().all(|&number| u8::try_from(number).is_ok());
        let (code, codec) = type_for(if are_bytes { Codec::of::<u8>() } else { Codec::of::<i32>() }, 0.0);
        let mut bytes = header(code, job.samples.len(), &[]);
        for &sample in job.samples {
            let number = numbers[labels.classes()[sample as usize] as usize];
            bytes.extend(&number.to_be_bytes()[8 - codec.value_bytes..]);
        }
        job.create_as_named(&labels_path, |out| out.write_all(&bytes))?;
    }
    if sidecar != Sidecar::implied(images) {
        job.create(&sidecar_path, |file| Ok(serde_json::to_writer_pretty(file, &sidecar)?))?;
    }
    Ok(())
}

/// The same type if IDX has it, and else the narrowest that holds values up to `largest`.
fn type_for(codec: Codec, largest: f64) -> (u8, Codec) {
    let holds = |&&(_, kind, bytes): &&(u8, Kind, usize)| match (codec.kind, kind) {
        (Kind::Float, _) => kind == Kind::Float,
        (Kind::Unsigned, Kind::Unsigned) => largest < 256.0,
        (_, Kind::Signed) => largest < 2f64.powi(8 * bytes as i32 - 1),
        _ => (kind, bytes) == (Kind::Float, 8),
    };
    let same = TYPES.iter().find(|&&(_, kind, bytes)| (kind, bytes) == (codec.kind, codec.value_bytes));
    let &(code, kind, value_bytes) =
        same.or_else(|| TYPES.iter().find(holds)).expect("the last type holds all");
    (code, Codec { kind, value_bytes, big_endian: value_bytes > 1 })
}

fn header(code: u8, len: usize, dims: &[usize]) -> Vec<u8> {
    let sizes = [len].into_iter().chain(dims.iter().copied()).flat_map(|size| (size as u32).to_be_bytes());
    [0, 0, code, 1 + dims.len() as u8].into_iter().chain(sizes).collect()
}
