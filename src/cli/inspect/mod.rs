//! `gpu-entsel inspect`

mod text;

use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};
use serde::Serialize;

use super::common::{self, Audience, Common, RunSummary};
use super::data_summary::DataSummary;
use super::out_file::OutFile;
use super::outputs::Out;
use super::progress::Progress;
use super::report_file::{ReportArg, ReportFile};
use crate::data::{Located, Roster};
use crate::inspect::{Inspection, Options};
use crate::measure::Radius;
use crate::report::{Report, sample_name, write_map_png};
use crate::{Result, Shape};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// The radius of local entropy's disk, from 1 to 64 [default: 1]
    #[arg(long, value_name = "PIXELS")]
    radius: Option<Radius>,

    /// A .csv with a row for each sample, or - for standard output
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(Out::parse_table))]
    pub out: Option<Out>,

    /// The local entropy at each pixel of one image: a .png with a colour scale, or a .npy of the values
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(parse_map))]
    map: Option<PathBuf>,

    /// The index of that image, if DATA holds several
    #[arg(long, value_name = "INDEX", default_value_t = 0, requires = "map", value_parser = parse_index)]
    map_index: u32,

    #[command(flatten)]
    report: ReportArg,

    #[command(flatten)]
    common: Common,
}

fn parse_map(path: PathBuf) -> Result<PathBuf, &'static str> {
    let is_known = has_extension(&path, "png") || has_extension(&path, "npy");
    is_known.then_some(path).ok_or("the name does not say which format to write; end it in .png or .npy")
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

fn parse_index(text: &str) -> Result<u32, &'static str> {
    text.parse().map_err(|_| "give a sample's position in the source, from 0")
}

pub fn run(args: &Args, audience: Audience) -> Result<()> {
    let progress = Progress::start();
    let map = args.map.as_ref().map(|_| args.map_index);
    let options = Options {
        radius: args.radius,
        center: args.common.center,
        map,
        gallery: args.report.report.is_some(),
    };
    let (gpu, files, inspection, roster) =
        args.common.inspect(&options, &progress, |located| Files::check(args, located))?;
    let notes = text::notes(&inspection, &roster, &args.common.source);
    files.write(args, &inspection, &roster, &notes, &progress)?;

    let summary = Summary {
        inspection: &inspection,
        data: DataSummary::of(&roster),
        shape: Some(inspection.smallest_shape).filter(|&shape| shape == inspection.largest_shape),
        out: args.out.as_ref().map(|out| out.path.display().to_string()),
        map: args.map.as_ref().map(|map| map.display().to_string()),
        run: RunSummary::new(&gpu, &progress, notes),
    };
    summary.run.print(audience, &summary, || {
        let mut lines = text::lines(&inspection, &roster, summary.shape);
        lines.extend(summary.run.lines());
        lines.extend(args.out.iter().map(Out::line));
        let mapped = sample_name(&roster, args.map_index);
        lines.extend(summary.map.iter().map(|map| format!("wrote    {map} (the map of {mapped})")));
        lines.extend(args.report.line());
        lines
    })?;
    common::close(gpu, (roster, inspection));
    Ok(())
}

#[derive(Serialize)]
struct Summary<'a> {
    #[serde(flatten)]
    inspection: &'a Inspection,
    #[serde(flatten)]
    data: DataSummary<'a>,
    /// If all samples have the same.
    shape: Option<Shape>,
    out: Option<String>,
    map: Option<String>,
    #[serde(flatten)]
    run: RunSummary<'a>,
}

/// Places that have been checked before the work.
struct Files {
    table: Option<OutFile>,
    map: Option<OutFile>,
    report: ReportFile,
}

impl Files {
    fn check(args: &Args, source: &Located) -> Result<Self> {
        Ok(Self {
            table: args.out.as_ref().map(|out| OutFile::check(&out.path, "--out", source)).transpose()?,
            map: args.map.as_ref().map(|map| OutFile::check(map, "--map", source)).transpose()?,
            report: args.report.check(source)?,
        })
    }

    /// Nothing appears until all is written.
    fn write(
        &self,
        args: &Args,
        inspection: &Inspection,
        roster: &Roster,
        notes: &[String],
        progress: &Progress,
    ) -> Result<()> {
        progress.clear();
        let mut drafts =
            Vec::from_iter(self.report.draft(progress, notes, || Report::of_inspection(roster, inspection))?);
        if let (Some(file), Some(path), Some(map)) = (&self.map, &args.map, &inspection.map) {
            let is_picture = has_extension(path, "png");
            drafts.push(file.write(progress, |out| {
                if is_picture { write_map_png(map, out) } else { map.write_npy(out) }
            })?);
        }
        if let Some(file) = &self.table {
            drafts.push(file.write(progress, |out| inspection.write_csv(roster, out))?);
        }
        drafts.into_iter().try_for_each(|draft| draft.commit())
    }
}
