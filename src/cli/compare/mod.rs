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
use crate::compare::{Comparison, Equal, Folder, Plan, Protocol, compare};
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
    "What to draw learning curves on: data, a share of DATA, or 0. Without it, DATA's own validation split, or for melter 5%"
)))]
#[command(mut_arg("subset", |subset| subset.help("Pick only from what `select` kept: its .csv, .npy or .txt")))]
#[command(mut_arg("epochs", |epochs| epochs.help(
    "The passes over all the data; without it 10, which for equal steps is held within 300 to 1,500 steps"
)))]
#[command(mut_arg("steps", |steps| steps.help(
    "In place of --epochs: the batches of all the data. With equal epochs, a subset gets its share of them"
)))]
pub struct Args {
    /// The shares to keep, such as 0.1,0.3 or 10%,30% [default: 10%,50%, or none with --vary]
    #[arg(long, value_name = "SHARES", value_delimiter = ',')]
    keep: Option<Vec<Fraction>>,

    /// The methods to set against random [default: predictive, or centmax with --protocol remainder]
    #[arg(long, value_name = "METHODS", value_enum, value_delimiter = ',', ignore_case = true)]
    method: Option<Vec<Method>>,

    /// How often each subset is picked and trained on, with seeds from --seed on [default: 3]
    #[arg(long, value_name = "N")]
    seeds: Option<u32>,

    /// What every subset gets the same amount of [default: steps, or epochs with --protocol remainder]
    #[arg(long, value_enum, ignore_case = true)]
    equal: Option<Equal>,

    /// What a trained network is scored on [default: held-out]
    #[arg(long, value_enum, ignore_case = true)]
    protocol: Option<Protocol>,

    /// Cap every class at one size, so that rare classes stay whole
    #[arg(long)]
    balance: bool,

    /// Train with each value of one of train's options, and set the others against the first, such as lr=0.001,0.01
    /// or augment=none,crop+flip
    #[arg(long, value_name = "OPTION=A,B")]
    vary: Option<Vary>,

    /// The folder that keeps each finished training, so that none is done twice
    #[arg(long, value_name = "DIR", default_value = "comparison")]
    out: PathBuf,

    /// Go on with the last comparison in that folder, whose options stand unless they are given anew
    #[arg(long)]
    resume: bool,

    #[command(flatten)]
    report: ReportArg,

    #[command(flatten)]
    job: JobArgs,
}

impl Args {
    /// What is not given is as in the plan that is resumed, or else the default.
    fn plan(&self, folder: &Folder) -> Result<Plan> {
        if self.resume && folder.earlier.is_none() && self.job.common.source.path.is_none() {
            return Err(Error::file(&self.out, "it holds no comparison to resume; check --out"));
        }
        let mut plan = folder.earlier.clone().filter(|_| self.resume).unwrap_or_default();
        for variant in &mut plan.variants {
            variant.job = self.job.job(Some(variant.job.clone()))?;
        }
        match (&self.vary, &plan.variants[..]) {
            (Some(vary), [only]) => plan.variants = vary.variants(&only.job, &self.job)?,
            (Some(vary), earlier) => {
                ensure!(
                    vary.names().eq(earlier.iter().filter_map(|variant| variant.name.clone())),
                    "that comparison varies something else; leave out --resume"
                );
            }
            (None, _) => {}
        }
        Ok(Plan {
            keep: self.keep.clone().unwrap_or(plan.keep),
            methods: self.method.clone().unwrap_or(plan.methods),
            seeds: self.seeds.unwrap_or(plan.seeds),
            equal: self.equal.or(plan.equal),
            protocol: self.protocol.unwrap_or(plan.protocol),
            balance: self.balance || plan.balance,
            variants: plan.variants,
        })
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
    let place = |path: &Path| std::path::absolute(path).ok();
    if args.report.report.as_deref().and_then(|report| place(report.parent()?)) == place(&args.out) {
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
