//! `gpu-entsel predict`

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use serde::Serialize;

use super::common::{self, Audience, Common, RunSummary};
use super::data_summary::{self, DataSummary};
use super::out_file::OutFile;
use super::outputs::Out;
use super::progress::Progress;
use super::score_summary;
use crate::data::{Dataset, Purpose};
use crate::train::{Examples, Scores, Trained, predict};
use crate::{Error, Result};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// The folder that `train` wrote
    #[arg(value_name = "RUN")]
    run: PathBuf,

    /// A .csv with a row for each sample, or - for standard output
    #[arg(long, value_name = "FILE", default_value = "predictions.csv", value_parser = PathBufValueParser::new().try_map(Out::parse_table))]
    pub out: Out,

    #[command(flatten)]
    common: Common,
}

pub fn run(args: &Args, audience: Audience) -> Result<()> {
    let progress = Progress::start();
    let read = || -> Result<_> {
        let trained = Trained::read(&args.run)?;
        let (out, dataset) = args.common.open_for(&trained.model, Purpose::Test, &progress, |located| {
            let out = OutFile::check(&args.out.path, "--out", located)?;
            let is_target = |file: &PathBuf| out.target.is_some() && file.canonicalize().ok() == out.target;
            if Trained::files(&args.run).iter().any(is_target) {
                return Err(Error::file(&args.out.path, "it is a part of the run; give --out another file"));
            }
            Ok(out)
        })?;
        Ok((trained, dataset, out))
    };
    let (gpu, (Trained { model, weights, .. }, dataset, out)) = args.common.open_beside(read)?;
    let predictions = predict(&gpu, &model, &weights, &Examples::all(&dataset), &progress)?;
    progress.clear();
    out.write(&progress, |out| predictions.write_csv(&model, &dataset, out))?.commit()?;

    let scores = predictions.scores.as_ref();
    let summary = Summary {
        samples: dataset.len(),
        accuracy: scores.map(|scores| scores.accuracy),
        balanced_accuracy: scores.map(|scores| scores.balanced_accuracy),
        loss: scores.map(|scores| scores.loss),
        recall: scores.map_or(&[], |scores| &scores.recall),
        class_names: &model.classes,
        model: model.architecture.to_string(),
        data: DataSummary::of(dataset.roster()),
        out: args.out.path.display().to_string(),
        run: RunSummary::new(&gpu, &progress, notes(&dataset, scores)),
    };
    summary.run.print(audience, &summary, || summary.lines(args, &dataset, scores))?;
    common::close(gpu, dataset);
    Ok(())
}

#[derive(Serialize)]
struct Summary<'a> {
    samples: usize,
    accuracy: Option<f64>,
    balanced_accuracy: Option<f64>,
    loss: Option<f64>,
    recall: &'a [Option<f64>],
    class_names: &'a [String],
    model: String,
    #[serde(flatten)]
    data: DataSummary<'a>,
    out: String,
    #[serde(flatten)]
    run: RunSummary<'a>,
}

impl Summary<'_> {
    fn lines(&self, args: &Args, dataset: &Dataset, scores: Option<&Scores>) -> Vec<String> {
        let mut lines = data_summary::lines(dataset.roster(), &dataset.shape().to_string());
        lines.push(format!("model    {} from {}", self.model, args.run.display()));
        if let Some(scores) = scores {
            lines.extend(score_summary::class_lines(scores, self.class_names));
            lines.push(format!("score    {}", score_summary::figures(scores)));
        }
        lines.extend(self.run.lines());
        lines.push(args.out.line());
        lines
    }
}

fn notes(dataset: &Dataset, scores: Option<&Scores>) -> Vec<String> {
    let mut notes = dataset.origin().all_notes();
    notes.extend(scores.and_then(score_summary::unknown_note));
    if scores.is_none() && !dataset.labels().is_none() {
        notes.push("the model knows none of these labels, so nothing is scored".into());
    }
    if scores.is_some() && dataset.origin().located.unfit_split().is_some() {
        notes.push(
            "this is a training split, the only one there; a model scores too well on what it has seen"
                .into(),
        );
    }
    notes
}
