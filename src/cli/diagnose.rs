//! `gpu-entsel diagnose`

use std::path::PathBuf;

use serde::Serialize;

use super::common::{Audience, Common, RunSummary};
use super::data_summary::{self, DataSummary};
use super::progress::Progress;
use super::report_file::ReportArg;
use super::terminal;
use crate::Result;
use crate::data::{Dataset, Purpose};
use crate::diagnose::{Accuracies, Diagnosis, diagnose};
use crate::report::{Report, Table};
use crate::train::{Examples, Trained};

const SAMPLES: usize = 256;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// The folder that `train` wrote
    #[arg(value_name = "RUN")]
    run: PathBuf,

    #[command(flatten)]
    report: ReportArg,

    #[command(flatten)]
    common: Common,
}

pub fn run(args: &Args, audience: Audience) -> Result<()> {
    let progress = Progress::start();
    let read = || -> Result<_> {
        let (trained, history) = (Trained::read(&args.run)?, Trained::history(&args.run)?);
        let check = |located: &_| args.report.check(located);
        let (report, dataset) = args.common.open_for(&trained.model, Purpose::Training, &progress, check)?;
        Ok((trained, history, report, dataset))
    };
    let (gpu, (Trained { model, weights, .. }, history, report, dataset)) = args.common.open_beside(read)?;
    let examples = Examples::all(&dataset).drawn(SAMPLES, args.common.seed.unwrap_or_default());
    let accuracies = history.as_ref().and_then(|(recipe, record)| Accuracies::of(recipe, record));
    let diagnosis = diagnose(&gpu, &model, &weights, &examples, accuracies, &progress)?;
    progress.clear();

    let mut notes = dataset.origin().all_notes();
    match history {
        None => notes.push("the run has no checkpoint.safetensors, which holds its accuracies".into()),
        Some((recipe, record)) if record.step < recipe.steps => {
            notes.push("the run is not finished, so its accuracy may yet rise".into());
        }
        Some(_) => {}
    }
    report.write(&progress, &notes, || Report::of_diagnosis(&diagnosis, &model, &examples))?;
    let summary = Summary {
        model: model.architecture.to_string(),
        diagnosis: &diagnosis,
        data: DataSummary::of(dataset.roster()),
        run: RunSummary::new(&gpu, &progress, notes),
    };
    summary.run.print(audience, &summary, || summary.lines(args, &dataset))
}

#[derive(Serialize)]
struct Summary<'a> {
    model: String,
    #[serde(flatten)]
    diagnosis: &'a Diagnosis,
    #[serde(flatten)]
    data: DataSummary<'a>,
    #[serde(flatten)]
    run: RunSummary<'a>,
}

impl Summary<'_> {
    fn lines(&self, args: &Args, dataset: &Dataset) -> Vec<String> {
        let Diagnosis { overflow_indicator, verdict, reason, advice, .. } = self.diagnosis;
        let Table { header, rows, first_number, caption } = self.diagnosis.table();
        let mut lines = data_summary::lines(dataset.roster(), &dataset.shape().to_string());
        lines.extend([format!("model    {} from {}", self.model, args.run.display()), String::new()]);
        lines.extend(terminal::table(&header, &Vec::from_iter(first_number..header.len()), rows.into_iter()));
        lines.extend([caption, String::new()]);
        let shows = if *overflow_indicator { "shows" } else { "does not show" };
        lines.push(format!(
            "sign     the first layer {shows} the sign of overflow, an entropy and SNR below the input's"
        ));
        lines.push(format!("verdict  {verdict}: {reason}"));
        lines.extend(advice.iter().map(|advice| format!("advice   {advice}")));
        lines.extend(self.run.lines());
        lines.extend(args.report.line());
        lines
    }
}
