//! `--report`, which several commands have.

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};

use super::out_file::{OutFile, Written};
use super::progress::Progress;
use crate::Result;
use crate::data::Located;
use crate::report::Report;

#[derive(clap::Args)]
pub struct ReportArg {
    /// Write the results as one .html page that needs no other file
    #[arg(long = "report", value_name = "FILE", value_parser = PathBufValueParser::new().try_map(parse))]
    pub report: Option<PathBuf>,
}

fn parse(path: PathBuf) -> Result<PathBuf, &'static str> {
    let is_page = path
        .extension()
        .is_some_and(|own| own.eq_ignore_ascii_case("html") || own.eq_ignore_ascii_case("htm"));
    is_page.then_some(path).ok_or("a report is a web page; end the name in .html")
}

/// A place that has been checked before the work, if a report is wanted.
pub struct ReportFile(pub Option<OutFile>);

impl ReportArg {
    pub fn check(&self, source: &Located) -> Result<ReportFile> {
        self.report.as_ref().map(|path| OutFile::check(path, "--report", source)).transpose().map(ReportFile)
    }

    /// For the summary.
    pub fn line(&self) -> Option<String> {
        self.report.as_ref().map(|path| format!("wrote    {}", path.display()))
    }
}

impl ReportFile {
    pub fn draft(
        &self,
        progress: &Progress,
        notes: &[String],
        report: impl FnOnce() -> Result<Report>,
    ) -> Result<Option<Written<'_>>> {
        let Some(file) = &self.0 else { return Ok(None) };
        let report = report()?.with_notes(notes);
        progress.clear();
        file.write(progress, |out| report.write(out)).map(Some)
    }

    pub fn write(
        &self,
        progress: &Progress,
        notes: &[String],
        report: impl FnOnce() -> Result<Report>,
    ) -> Result<()> {
        self.draft(progress, notes, report)?.map_or(Ok(()), Written::commit)
    }
}
