//! Writes samples as NumPy arrays. From a NumPy source, the arrays that go with them keep their form.

use std::io::{self, Write};
use std::path::Path;

use npyz::{DType, WriterBuilder};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{dims, members, read_array};
use crate::Result;
use crate::data::Labels;
use crate::data::codec::{Codec, Kind};
use crate::data::formats::Reading;
use crate::data::formats::export::{Job, Values};
use crate::data::formats::find::{Member, Name, Part};

/// `part` is the source, if that is NumPy's too.
pub fn write_npy(job: &Job, path: &Path, values: Values, part: Option<&Part>) -> Result<()> {
    job.create(path, |file| write_samples(job, &values, file))?;
    let Some(labels) = job.labels() else { return Ok(()) };
    job.create(&Name::labels_beside(path), |file| match part.and_then(|part| own_labels(job, part)) {
        Some(member) => copy(job, member, file),
        None => write_labels(job, labels, file),
    })
}

/// Uncompressed, as `numpy.savez` writes it, so that it can be read in place.
pub fn write_npz(job: &Job, path: &Path, values: Values, part: Option<&Part>) -> Result<()> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    let labels = part.and_then(|part| own_labels(job, part));
    // An archive that holds its own labels, or has none, is copied with all the arrays of its split.
    let is_whole = |samples: &&Member| {
        samples.key.is_some()
            && labels.map_or(job.labels().is_none(), |labels| labels.input.path() == samples.input.path())
    };
    let archive = part.map(|part| &part.samples).filter(is_whole);
    let companions = archive.map(companions).transpose()?;
    job.create(path, |file| {
        let mut zip = ZipWriter::new(file);
        let mut add = |key: Option<&str>, write: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            zip.start_file(format!("{}.npy", key.unwrap_or("images")), options)?;
            write(&mut zip)
        };
        let written =
            add(archive.and_then(|samples| samples.key.as_deref()), &|out| write_samples(job, &values, out));
        let written = written.and_then(|()| match (&companions, labels, job.labels()) {
            (Some(members), ..) => members
                .iter()
                .try_for_each(|member| add(member.key.as_deref(), &|out| copy(job, member, out))),
            (None, Some(member), _) => add(Some("labels"), &|out| copy(job, member, out)),
            (None, None, Some(labels)) => add(Some("labels"), &|out| write_labels(job, labels, out)),
            (None, None, None) => Ok(()),
        });
        // Dropped unfinished, the writer would print its error.
        written.and(zip.finish().map(drop).map_err(io::Error::from))
    })
}

/// The array that the labels came from, if it has a row for each sample.
fn own_labels<'a>(job: &Job, part: &'a Part) -> Option<&'a Member> {
    let len = job.dataset.unscaled().rows.len();
    let is_used = job.labels().is_some() && job.dataset.origin().located.labels.is_none();
    part.labels
        .as_ref()
        .filter(|labels| is_used && dims(labels).is_some_and(|dims| dims.first() == Some(&len)))
}

/// The other arrays, less those of other splits and those that cannot be read.
fn companions(samples: &Member) -> Result<Vec<Member>> {
    let split = |member: &Member| Name::parse(member.key.as_deref().unwrap_or_default()).split();
    let mut members = members(&samples.input)?;
    members.retain(|member| {
        member.key != samples.key
            && split(member).is_none_or(|own| Some(own) == split(samples))
            && dims(member).is_some_and(|dims| dims.first().is_some_and(|&len| len > 0))
    });
    Ok(members)
}

/// The chosen rows of an array that has one for each sample, and all of any other.
fn copy(job: &Job, member: &Member, out: &mut dyn Write) -> io::Result<()> {
    let reading = Reading::new(&job.dataset.origin().located.source, job.monitor);
    let array = read_array(member, &reading).map_err(io::Error::other)?;
    let rows: Vec<_> = match array.rows.len() {
        len if len == job.dataset.unscaled().rows.len() => {
            job.samples.iter().map(|&sample| job.dataset.index_of(sample as usize)).collect()
        }
        len => (0..len as u32).collect(),
    };
    write_header(
        &array.dtype,
        rows.len(),
        &array.dims[..array.dims.len() - usize::from(array.is_text)],
        out,
    )?;
    rows.chunks(array.rows.piece_rows()).try_for_each(|piece| {
        let mut bytes = Vec::new();
        array.rows.visit(piece, |_, row| bytes.extend_from_slice(row)).map_err(io::Error::other)?;
        out.write_all(&bytes)
    })
}

fn write_samples(job: &Job, values: &Values, out: &mut dyn Write) -> io::Result<()> {
    let Codec { kind, value_bytes, big_endian } = values.codec;
    let order = match (value_bytes, big_endian) {
        (1, _) => '|',
        (_, true) => '>',
        (_, false) => '<',
    };
    let letter = match kind {
        Kind::Unsigned => 'u',
        Kind::Signed => 'i',
        Kind::Float => 'f',
    };
    write_header(&format!("{order}{letter}{value_bytes}"), job.samples.len(), &values.dims, out)?;
    job.write_values(values, out)
}

fn write_labels(job: &Job, labels: &Labels, out: &mut dyn Write) -> io::Result<()> {
    let longest = labels.names().iter().map(|name| name.chars().count()).max().unwrap_or(1);
    let code_points = |name: &String| {
        let padded = name.chars().chain(std::iter::repeat('\0')).take(longest);
        padded.flat_map(|point| u32::from(point).to_le_bytes()).collect()
    };
    let (dtype, encoded): (_, Vec<Vec<u8>>) = match labels.numbers() {
        Some(numbers) => ("<i8".into(), numbers.iter().map(|number| number.to_le_bytes().into()).collect()),
        None => (format!("<U{longest}"), labels.names().iter().map(code_points).collect()),
    };
    write_header(&dtype, job.samples.len(), &[], out)?;
    let mut out = io::BufWriter::new(out);
    job.samples
        .iter()
        .try_for_each(|&sample| out.write_all(&encoded[labels.classes()[sample as usize] as usize]))?;
    out.flush()
}

fn write_header(dtype: &str, len: usize, dims: &[usize], out: &mut dyn Write) -> io::Result<()> {
    let shape = Vec::from_iter([len].iter().chain(dims).map(|&size| size as u64));
    let dtype = DType::Plain(dtype.parse().map_err(io::Error::other)?);
    npyz::WriteOptions::new_header_only().dtype(dtype).shape(&shape).writer(out).write_header_only().map(drop)
}
