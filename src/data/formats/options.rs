//! The values of the options that say how to read a source. Each is written as on the command line.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Shape;

/// The size that images are scaled to: `64`, or `48x64` for height and width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Size {
    pub(super) height: usize,
    pub(super) width: usize,
}

impl Size {
    pub(super) fn of(shape: Shape) -> Self {
        Self { height: shape.height, width: shape.width }
    }

    pub(super) fn with_channels(self, channels: usize) -> Shape {
        Shape { height: self.height, width: self.width, channels }
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let size = match parse_sizes(text).as_deref() {
            Some(&[side]) => Self { height: side, width: side },
            Some(&[height, width]) => Self { height, width },
            _ => return Err("give a side in pixels, such as 64, or height and width, such as 48x64".into()),
        };
        size.with_channels(1).check().map(|()| size).map_err(|error| error.to_string())
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}×{}", self.height, self.width)
    }
}

/// How to see a stored sample: `784`, `28x28`, `32x32x3` or `3x32x32`. `hwc` or `chw`, alone or as in
/// `chw:13x64x64`, says where the channels are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Dims {
    /// Empty to keep the source's.
    pub(super) sizes: Vec<usize>,
    pub(super) channels_first: Option<bool>,
}

impl FromStr for Dims {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_lowercase();
        let (channels_first, sizes) = match text.split_at_checked(3) {
            Some((order @ ("hwc" | "chw"), sizes)) => (Some(order == "chw"), sizes.trim_start_matches(':')),
            _ => (None, &*text),
        };
        let sizes = if sizes.is_empty() { Some(Vec::new()) } else { parse_sizes(sizes) };
        match (sizes.as_ref().map(Vec::len), channels_first) {
            (Some(1..=3), None) | (Some(0 | 3), Some(_)) => {
                Ok(Self { sizes: sizes.unwrap_or_default(), channels_first })
            }
            _ => Err("give sizes such as 28x28, 32x32x3 or 784, or hwc or chw for the place of the channels"
                .into()),
        }
    }
}

impl fmt::Display for Dims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = self.channels_first.map(|first| if first { "chw" } else { "hwc" }.to_owned());
        let parts = order.into_iter().chain((!self.sizes.is_empty()).then(|| show_sizes(&self.sizes)));
        f.write_str(&Vec::from_iter(parts).join(":"))
    }
}

/// A column of a table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Column {
    /// `none`: no column at all.
    None,
    /// A name from the header, or else `first`, `last` or a position from 0.
    Named(String),
}

impl Column {
    /// Its position among `width` columns, which may have `names`.
    pub(super) fn find(&self, names: &[String], width: usize) -> Result<Option<usize>, String> {
        let Self::Named(wanted) = self else { return Ok(None) };
        let by_name = names.iter().position(|name| name == wanted);
        let by_name =
            by_name.or_else(|| names.iter().position(|name| name.to_lowercase() == wanted.to_lowercase()));
        let by_place = match &*wanted.to_lowercase() {
            "first" => Some(0),
            "last" | "-1" => width.checked_sub(1),
            number => number.parse().ok().filter(|&place| place < width),
        };
        by_name.or(by_place).map(Some).ok_or_else(|| {
            let names = if names.is_empty() { String::new() } else { format!("{}, ", some_of(names)) };
            format!("it has no column `{wanted}`; give {names}first, last or a position from 0")
        })
    }
}

impl FromStr for Column {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(if text.eq_ignore_ascii_case("none") { Self::None } else { Self::Named(text.to_owned()) })
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if let Self::Named(name) = self { name } else { "none" })
    }
}

macro_rules! serde_as_text {
    ($($type:ty),+) => {$(
        impl TryFrom<String> for $type {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl From<$type> for String {
            fn from(value: $type) -> Self {
                value.to_string()
            }
        }
    )+};
}
serde_as_text!(Size, Dims, Column);

pub(super) fn parse_sizes(text: &str) -> Option<Vec<usize>> {
    text.split(['x', 'X', '×', ',']).map(|size| size.trim().parse().ok().filter(|&size| size > 0)).collect()
}

pub(super) fn show_sizes(sizes: &[usize]) -> String {
    Vec::from_iter(sizes.iter().map(usize::to_string)).join("x")
}

pub(super) fn product(sizes: &[usize]) -> usize {
    sizes.iter().copied().fold(1, usize::saturating_mul)
}

/// The start of a list, for a message.
pub(super) fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 12;
    let shown = Vec::from_iter(names.iter().take(SHOWN).map(|name| shorten(name.as_ref()))).join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}

/// The start of a text from a file, for a message.
pub(super) fn shorten(text: &str) -> String {
    text.char_indices().nth(60).map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
