//! The options of a command that picks samples. Each command gives `--keep` and `--out` their defaults.

use clap::builder::{PathBufValueParser, TypedValueParser};

use super::outputs::{Exports, Out};
use crate::select::{Fraction, Keep};

#[derive(clap::Args)]
pub struct Picking {
    /// The share to keep, such as 0.3 or 30%
    #[arg(long, value_name = "SHARE", required = false)]
    keep: Fraction,

    /// The number of samples to keep, in place of --keep
    #[arg(long, value_name = "N", conflicts_with = "keep", value_parser = parse_count)]
    count: Option<u64>,

    /// Cap every class at one size, so that rare classes stay whole
    #[arg(long)]
    pub balance: bool,

    /// A .csv with a row for each sample, a .npy of the kept indices, a .txt of the kept files' paths, or -
    /// for CSV on standard output
    #[arg(long, value_name = "FILE", required = false)]
    #[arg(value_parser = PathBufValueParser::new().try_map(Out::parse))]
    pub out: Out,

    #[command(flatten)]
    pub exports: Exports,
}

fn parse_count(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("give a whole number above 0, or a share with --keep")
}

impl Picking {
    pub fn keep(&self) -> Keep {
        self.count.map_or(Keep::Fraction(self.keep), Keep::Count)
    }

    /// What was written, for the summary.
    pub fn lines(&self, kept: usize, samples: usize) -> impl Iterator<Item = String> {
        std::iter::once(self.out.line()).chain(self.exports.lines(kept, samples - kept))
    }
}
