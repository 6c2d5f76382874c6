//! `gpu-entsel train`

mod text;

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::common::{Audience, RunSummary};
use super::data_summary::DataSummary;
use super::job_args::JobArgs;
use super::progress::Progress;
use super::report_file::ReportArg;
use super::terminal;
use crate::error::ensure;
use crate::report::Report;
use crate::train::{Epoch, Recipe, Session, Training};
use crate::{Result, Shape};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// The run folder [default: run, or run-2 and so on if that is taken]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Go on with the run in that folder. It remembers its data and options; only --lr may change
    #[arg(long)]
    resume: bool,

    #[command(flatten)]
    report: ReportArg,

    #[command(flatten)]
    job: JobArgs,
}

pub fn run(args: &Args, audience: Audience) -> Result<()> {
    let progress = Progress::start();
    ensure!(
        args.out.as_deref() != Some(Path::new("-")),
        "a run is a folder, and cannot go to standard output; give --out a name"
    );
    let session = Session::new(args.out.as_deref(), args.resume, |earlier| args.job.job(earlier))?;
    let (gpu, data) = args.job.common.open_beside(|| session.job().open(&progress))?;
    let report = args.report.check(&data.training.origin().located)?;
    let (examples, [validation, test]) = session.job().examples(&data)?;
    let mut training = Training::new(&gpu, &examples, validation.as_ref(), &session.job().options)?;
    test.iter().try_for_each(|test| test.check_fit("test", training.model()))?;
    if training.recipe().schedule.melts() && data.validation.is_some() {
        validation
            .iter()
            .zip(&test)
            .try_for_each(|(validation, test)| validation.check_apart_from(test, &progress))?;
    }
    let leak = test.as_ref().map_or(Ok(None), |test| test.leak_note(&examples, &progress))?;

    let show = |lines: &[String]| match audience {
        Audience::Person => progress.beside(|| terminal::print_lines(lines)),
        _ => Ok(()),
    };
    show(&text::opening(&session, &data, &training, validation.as_ref()))?;
    progress.start_drafts();
    let trained = session.run(&mut training, &progress, |epoch| show(&text::epoch_lines(epoch)));
    let scored =
        trained.and_then(|()| test.as_ref().map(|test| training.predict(test, &progress)).transpose());
    progress.clear();
    let predictions = scored.inspect_err(|error| text::say_what_is_kept(error, &session))?;
    let scores = predictions.as_ref().and_then(|predictions| predictions.scores.clone());

    let test_samples = test.as_ref().map_or(0, |test| test.samples().len());
    let mut notes = text::notes(args, &session, &data, &training, scores.as_ref());
    notes.extend(leak);
    report.write(&progress, &notes, || {
        Report::of_training(&training, test.as_ref().zip(predictions.as_ref()))
    })?;
    let (model, recipe) = (training.model(), training.recipe());
    let summary = Summary {
        model: model.architecture.to_string(),
        parameters: training.graph().parameter_count(),
        samples: examples.samples().len(),
        validation_samples: validation.as_ref().map_or(0, |validation| validation.samples().len()),
        test_samples,
        classes: model.classes.len(),
        class_names: &model.classes,
        shape: model.input.shape,
        data: DataSummary::of(data.training.roster()),
        recipe,
        epochs: &training.record().epochs,
        best_epoch: training.record().best_epoch,
        image_entropy_bits: training.image_entropy(),
        init: session.job().init.as_ref().map(|init| init.display().to_string()),
        test_accuracy: scores.as_ref().map(|scores| scores.accuracy),
        test_balanced_accuracy: scores.as_ref().map(|scores| scores.balanced_accuracy),
        test_loss: scores.as_ref().map(|scores| scores.loss),
        test_recall: scores.as_ref().map(|scores| &scores.recall[..]),
        samples_per_second: training.samples_per_second(),
        device_bytes: training.device_bytes(),
        out: session.path().display().to_string(),
        run: RunSummary::new(&gpu, &progress, notes),
    };
    summary.run.print(audience, &summary, || {
        summary.closing(&data, scores.as_ref()).into_iter().chain(args.report.line()).collect()
    })
}

#[derive(Serialize)]
struct Summary<'a> {
    model: String,
    parameters: usize,
    samples: usize,
    validation_samples: usize,
    test_samples: usize,
    classes: usize,
    class_names: &'a [String],
    shape: Shape,
    #[serde(flatten)]
    data: DataSummary<'a>,
    #[serde(flatten)]
    recipe: &'a Recipe,
    epochs: &'a [Epoch],
    best_epoch: Option<u32>,
    image_entropy_bits: Option<f64>,
    init: Option<String>,
    test_accuracy: Option<f64>,
    test_balanced_accuracy: Option<f64>,
    test_loss: Option<f64>,
    test_recall: Option<&'a [Option<f64>]>,
    samples_per_second: Option<f64>,
    device_bytes: u64,
    out: String,
    #[serde(flatten)]
    run: RunSummary<'a>,
}
