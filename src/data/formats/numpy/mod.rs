//! NumPy's `.npy`, and `.npz`, which is a zip archive of them.

mod write;

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, TypeChar};
use zip::{CompressionMethod, ZipArchive};

pub(super) use write::{write_npy, write_npz};

use super::array::{Array, Header};
use super::find::{Member, Part};
use super::format::PICKLE;
use super::guard::guarded;
use super::input::{Input, Stream, damaged};
use super::{GET_AGAIN, Loaded, Reading};
use crate::data::codec::{Codec, Kind};
use crate::{Error, Result};

/// NumPy's own limit.
const LONGEST_HEADER: usize = 10_000;
const MOST_ARRAYS: usize = 200;

pub(super) fn read(part: &Part, reading: &Reading) -> Result<Loaded> {
    read_array(&part.samples, reading)?.into_samples()
}

pub(super) fn read_array(member: &Member, reading: &Reading) -> Result<Array> {
    with_stream(member, |mut stream| {
        let header = read_header(&mut stream)?;
        // What is read in place passes no checksum on its way.
        if let (Some(_), Some(len)) = (&member.key, stream.place.as_ref().map(|place| place.len as usize)) {
            const STEP: usize = 1 << 18;
            for done in (0..=len).step_by(STEP) {
                reading.monitor.checkpoint("checking", done, len)?;
                stream.up_to(STEP)?;
            }
        }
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
    if members.len() > MOST_ARRAYS {
        let problem =
            format!("it holds {} arrays; if each is one sample, stack them into one", members.len());
        return Err(Error::file(input.path(), problem));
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
    Ok(Header { bytes: bytes.len(), codec, dims, is_reversed, is_text, dtype: dtype.to_string() })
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
