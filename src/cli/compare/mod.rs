//! `gpu-entsel compare`

mod text;
mod vary;

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::common::{Audience, RunSummary};
use super::job_args::JobArgs;
use super::progress::Progress;
use super::report_file::ReportArg;
use super::terminal;
use crate::compare::{Comparison, Equal, Folder, Plan, Protocol, Variant, compare};
use crate::data::Located;
use crate::error::ensure;
use crate::report::Report;
use crate::select::{Fraction, Method};
use crate::{Error, Result};
use vary::Vary;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
#[command(mut_arg("test", |test| test.value_name("DATA|SHARE").help(
    "What to score on: data, or a share of DATA. Without it, DATA's own test split or else 20%"
)))]
#[command(mut_arg("validation", |validation| validation.help(
    "What to draw learning curves on: data, a share of DATA, or 0. Without it, DATA's own validation split"
)))]
#[command(mut_arg("subset", |subset| subset.help("Pick only from what `select` kept: its .csv, .npy or .txt")))]
#[command(mut_arg("epochs", |epochs| epochs.help(
    "The passes over all the data; without it 10, which for equal steps is held within 300 to 1,500 steps"
)))]
pub struct Args {
    /// The shares to keep, such as 0.1,0.3 or 10%,30% [default: 10%,50%, or none with --vary]
    #[arg(long, value_name = "SHARES", value_delimiter = ',')]
    keep: Vec<Fraction>,

    /// The methods to set against random [default: predictive, or centmax with --protocol remainder]
    #[arg(long, value_name = "METHODS", value_enum, value_delimiter = ',', ignore_case = true)]
    method: Vec<Method>,

    /// How often each subset is picked and trained on, with seeds from --seed on
    #[arg(long, value_name = "N", default_value_t = Plan::default().seeds)]
    seeds: u32,

    /// What every subset gets the same amount of [default: steps, or epochs with --protocol remainder]
    #[arg(long, value_enum, ignore_case = true)]
    equal: Option<Equal>,

    /// What a trained network is scored on
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    protocol: Protocol,

    /// Cap every class at one size, so that rare classes stay whole
    #[arg(long)]
    balance: bool,

    /// Train with each value of one of train's options, and set the others against the first, such as lr=0.001,0.01
    #[arg(long, value_name = "OPTION=A,B")]
    vary: Option<Vary>,

    /// The folder that keeps each finished training, so that none is done twice
    #[arg(long, value_name = "DIR", default_value = "comparison")]
    out: PathBuf,

    /// Go on with the last comparison in that folder. Repeating its command does the same
    #[arg(long)]
    resume: bool,

    #[command(flatten)]
    report: ReportArg,

    #[command(flatten)]
    job: JobArgs,
}

impl Args {
    fn plan(&self, folder: &Folder) -> Result<Plan> {
        let job = self.job.job(None)?;
        let variants =
            self.vary.as_ref().map_or(Ok(vec![Variant::only(job.clone())]), |vary| vary.variants(&job))?;
        let &Self { seeds, equal, protocol, balance, .. } = self;
        let plan = Plan {
            keep: self.keep.clone(),
            methods: self.method.clone(),
            seeds,
            equal,
            protocol,
            balance,
            variants,
        };
        if !self.resume {
            return Ok(plan);
        }
        match &folder.earlier {
            Some(earlier) if plan == Plan::default() => Ok(earlier.clone()),
            None if plan == Plan::default() => {
                Err(Error::file(&self.out, "it holds no comparison to resume; check --out"))
            }
            Some(earlier)
                if plan.variants[0].job.source.path.is_none()
                    && earlier.variants.iter().any(|own| own.job.source.path.is_some()) =>
            {
                Err(Error::Invalid(
                    "--resume takes all options from the folder or none; name DATA and the others too".into(),
                ))
            }
            _ => Ok(plan),
        }
    }
}

pub fn run(args: &Args, audience: Audience) -> Result<()> {
    let progress = Progress::start();
    ensure!(
        args.out != Path::new("-"),
        "a comparison is kept in a folder; give --out a name, and --json for a pipe"
    );
    let folder = Folder::open(&args.out)?;
    let plan = args.plan(&folder)?;
    if args.report.report.as_ref().and_then(|report| report.parent()) == Some(&args.out) {
        std::fs::create_dir_all(&args.out)
            .map_err(Error::io(&args.out, "give --out a folder that you can write to"))?;
    }
    // No format of data is a web page, so the report cannot be one of the inputs.
    let report = args.report.check(&Located::default())?;
    let gpu = args.job.common.open_gpu()?;

    progress.start_drafts();
    let compared = compare(&gpu, &plan, Some(&folder), &progress);
    progress.clear();
    if matches!(compared, Err(Error::Interrupted)) && args.out.exists() {
        let advice = "keeps the trainings that are done; the same command, or --resume, goes on from there";
        terminal::message(&format!("note: {} {advice}", args.out.display()));
    }
    let comparison = compared?;

    report.write(&progress, &comparison.notes, || Ok(Report::of_comparison(&comparison)))?;

    let run = RunSummary::new(&gpu, &progress, text::notes(&comparison));
    let summary = Summary { comparison: &comparison, out: args.out.display().to_string(), run };
    summary.run.print(audience, &summary, || {
        let mut lines = text::lines(&comparison);
        lines.extend(summary.run.lines());
        lines.push(format!("wrote    {}", summary.out));
        lines.extend(args.report.line());
        lines
    })
}

#[derive(Serialize)]
struct Summary<'a> {
    #[serde(flatten)]
    comparison: &'a Comparison,
    out: String,
    #[serde(flatten)]
    run: RunSummary<'a>,
}
