//! NumPy's `.npy`, and `.npz`, which is a zip archive of them.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, TypeChar, WriterBuilder};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::array::{Array, Header};
use super::export::{Job, Values};
use super::find::{Member, Name, Part};
use super::format::PICKLE;
use super::guard::guarded;
use super::input::{Input, Stream, damaged};
use super::{GET_AGAIN, Loaded, Reading};
use crate::data::Labels;
use crate::data::codec::{Codec, Kind};
use crate::{Error, Result};

/// NumPy's own limit.
const LONGEST_HEADER: usize = 10_000;

pub(super) fn read(part: &Part, reading: &Reading) -> Result<Loaded> {
    read_array(&part.samples, reading)?.into_samples()
}

pub(super) fn read_array(member: &Member, reading: &Reading) -> Result<Array> {
    with_stream(member, |mut stream| {
        let header = read_header(&mut stream)?;
        Array::read(stream, header, reading)
    })
}

/// The dimensions of an array of numbers.
pub(super) fn dims(member: &Member) -> Option<Vec<usize>> {
    let header = with_stream(member, |mut stream| read_header(&mut stream)).ok()?;
    Some(header.dims[..header.dims.len() - usize::from(header.is_text)].to_vec())
}

/// The arrays of an `.npz`.
pub(super) fn members(input: &Input) -> Result<Vec<Member>> {
    let archive = open_archive(input)?;
    let names = || archive.file_names().flatten();
    let member = |key: &str| Member { input: input.clone(), key: Some(key.to_owned()) };
    let members: Vec<_> = names().filter_map(|name| name.strip_suffix(".npy").map(member)).collect();
    if names().any(|name| name.ends_with("data.pkl")) {
        return Err(Error::file(input.path(), PICKLE));
    }
    if members.is_empty() {
        let fix =
            if names().any(|name| name.starts_with("xl/")) { "save the sheet as CSV" } else { "unpack it" };
        return Err(Error::file(input.path(), format!("it is a zip archive without NumPy arrays; {fix}")));
    }
    Ok(members)
}

fn open_archive(input: &Input) -> Result<ZipArchive<BufReader<File>>> {
    ZipArchive::new(BufReader::with_capacity(1 << 16, input.file()?))
        .map_err(|error| damaged(input.path(), error))
}

fn with_stream<T>(member: &Member, read: impl FnOnce(Stream) -> Result<T>) -> Result<T> {
    let Some(key) = &member.key else { return read(member.input.stream()?) };
    let mut archive = open_archive(&member.input)?;
    let file = archive.by_name(&format!("{key}.npy")).map_err(|error| damaged(member.input.path(), error))?;
    let start = file.data_start().filter(|_| file.compression() == CompressionMethod::Stored);
    let len = member.input.len()?;
    let place = start
        .map(|start| member.input.place(start, file.size().min(len.saturating_sub(start))))
        .transpose()?;
    read(Stream { place, ..Stream::new(file, Path::new(&member.to_string())) })
}

fn read_header(stream: &mut Stream) -> Result<Header> {
    let path = stream.path.clone();
    let refuse = |problem: &str| Err(Error::file(&path, problem));
    let mut bytes = stream.exactly(8)?;
    let length = stream.exactly(if bytes[6] == 1 { 2 } else { 4 })?;
    let text_len = length.iter().rfold(0, |len, &byte| len << 8 | usize::from(byte));
    let text = stream.exactly(text_len.min(LONGEST_HEADER))?;
    // Only a structured type nests, and the parser's time explodes with nesting.
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > 3 || text_len > LONGEST_HEADER {
        return refuse(&format!(
            "it is not a plain array; save each field of a structured array apart, or {GET_AGAIN}"
        ));
    }
    bytes.extend(length.iter().chain(&text));
    let header = guarded(|| NpyHeader::from_reader(&bytes[..]).map_err(|error| error.to_string()));
    let header = header.flatten().map_err(|cause| damaged(&path, cause))?;
    let DType::Plain(dtype) = header.dtype() else {
        return refuse("it is a structured array; save each field apart");
    };

    let (size, big_endian) = (dtype.size_field() as usize, dtype.endianness() == Endianness::Big);
    let (codec, is_text) = match dtype.type_char() {
        TypeChar::Bool | TypeChar::Uint => (Codec::new(Kind::Unsigned, size, big_endian), false),
        TypeChar::Int => (Codec::new(Kind::Signed, size, big_endian), false),
        TypeChar::Float => (Codec::new(Kind::Float, size, big_endian), false),
        TypeChar::ByteStr => (Codec::new(Kind::Unsigned, 1, false), true),
        TypeChar::UnicodeStr => (Codec::new(Kind::Unsigned, 4, big_endian), true),
        TypeChar::Object => {
            return refuse(
                "it is an object array, which is a pickle and so is never opened; save it again after \
                 numpy.stack for images, or .astype(str) for labels",
            );
        }
        _ => (None, false),
    };
    let Some(codec) = codec else {
        return refuse(&format!(
            "its type {dtype} is no real number of up to 64 bits; save it with .astype('float32')"
        ));
    };
    let dims = header.shape().iter().map(|&size| size as usize).chain(is_text.then_some(size)).collect();
    let is_reversed = header.order() == npyz::Order::Fortran && !is_text;
    Ok(Header { bytes: bytes.len(), codec, dims, is_reversed, is_text })
}

/// The strings of an array of text, whose characters are bytes of UTF-8 or whole code points.
pub(super) fn strings(array: &Array) -> Result<Vec<String>> {
    let codec = array.rows.codec();
    let string = |(sample, row): (usize, &[u8])| {
        let text = match codec.value_bytes {
            1 => String::from_utf8(row.to_vec()).ok(),
            _ => codec.to_integers(row).map(|point| char::from_u32(point as u32)).collect(),
        };
        let text = text.ok_or_else(|| {
            Error::Invalid(format!("the label of sample {sample} is not Unicode; save it as str"))
        })?;
        Ok(text.trim_end_matches('\0').to_owned())
    };
    array.to_vec()?.chunks_exact(array.rows.values * codec.value_bytes).enumerate().map(string).collect()
}

pub(super) fn write_npy(job: &Job, path: &Path, values: Values) -> Result<()> {
    job.create(path, |file| write_samples(job, &values, file))?;
    job.labels().map_or(Ok(()), |labels| {
        job.create(&Name::labels_beside(path), |file| write_labels(job, labels, file))
    })
}

/// Uncompressed, as `numpy.savez` writes it, so that it can be read in place.
pub(super) fn write_npz(
    job: &Job,
    path: &Path,
    values: Values,
    [samples_key, labels_key]: [&str; 2],
) -> Result<()> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    job.create(path, |file| {
        let mut zip = ZipWriter::new(file);
        let written = (|| {
            zip.start_file(format!("{samples_key}.npy"), options)?;
            write_samples(job, &values, &mut zip)?;
            if let Some(labels) = job.labels() {
                zip.start_file(format!("{labels_key}.npy"), options)?;
                write_labels(job, labels, &mut zip)?;
            }
            zip.flush()
        })();
        written.and(zip.finish().map(drop).map_err(io::Error::from))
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
