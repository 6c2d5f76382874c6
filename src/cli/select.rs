//! `gpu-entsel select`

use serde::Serialize;

use super::common::{self, Audience, Common, RunSummary};
use super::data_summary::{self, DataSummary};
use super::out_file::Written;
use super::outputs::OutKind;
use super::picking::Picking;
use super::progress::Progress;
use super::report_file::ReportArg;
use crate::data::Dataset;
use crate::report::Report;
use crate::select::{Check, ClassSummary, Fallback, Keep, Method, Options, Selection, select, warm_up};
use crate::{Result, Shape};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
#[command(mut_arg("keep", |keep| keep.default_value("0.5")))]
#[command(mut_arg("out", |out| out.default_value("selection.csv")))]
pub struct Args {
    /// Which samples of each class to keep
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    method: Method,

    #[command(flatten)]
    pub picking: Picking,

    #[command(flatten)]
    report: ReportArg,

    #[command(flatten)]
    common: Common,
}

pub fn run(args: &Args, audience: Audience) -> Result<()> {
    let progress = Progress::start();
    let options = Options {
        keep: args.picking.keep(),
        method: args.method,
        balance: args.picking.balance,
        center: args.common.center,
        seed: args.common.seed.unwrap_or_default(),
        ranks: args.picking.out.kind == OutKind::Table,
        pivots: args.report.report.is_some(),
    };
    let (gpu, dataset, outputs) = args.common.open(&args.picking, &progress, |gpu| warm_up(gpu, &options))?;
    let report = args.report.check(&dataset.origin().located)?;
    outputs.check_apart(&report)?;
    let selection = select(&gpu, &dataset, &options, &progress)?;
    let notes = notes(&dataset, &options, &selection);
    let page = report.draft(&progress, &notes, || Report::of_selection(&dataset, &selection, &progress))?;
    outputs.write(&dataset, &selection.selected, &selection.indices, &progress, |out| {
        selection.write_csv(&dataset, out)
    })?;
    page.map_or(Ok(()), Written::commit)?;

    let summary = Summary {
        samples: dataset.len(),
        classes: selection.classes.len(),
        kept: selection.indices.len(),
        method: selection.method,
        fallback: selection.fallback,
        proxy: selection.guidance.as_ref().map(|guidance| guidance.check),
        suspects: selection.suspects(),
        data: DataSummary::of(dataset.roster()),
        shape: dataset.shape(),
        scale: dataset.scale().divisor,
        out: args.picking.out.path.display().to_string(),
        run: RunSummary::new(&gpu, &progress, notes),
        per_class: &selection.classes,
    };
    summary.run.print(audience, &summary, || summary.lines(&dataset, args))?;
    common::close(gpu, dataset);
    Ok(())
}

#[derive(Serialize)]
struct Summary<'a> {
    samples: usize,
    classes: usize,
    kept: usize,
    method: Method,
    fallback: Option<Fallback>,
    proxy: Option<Check>,
    suspects: Option<usize>,
    #[serde(flatten)]
    data: DataSummary<'a>,
    shape: Shape,
    scale: f64,
    out: String,
    #[serde(flatten)]
    run: RunSummary<'a>,
    per_class: &'a [ClassSummary],
}

impl Summary<'_> {
    fn lines(&self, dataset: &Dataset, args: &Args) -> Vec<String> {
        let Self { samples, kept, method, shape, scale, .. } = self;
        let mut lines = data_summary::lines(dataset.roster(), &format!("{shape}, values divided by {scale}"));
        let rows = self.per_class.iter().map(|class| {
            let scores = format!("{:.4} to {:.4}", class.min_score, class.max_score);
            let suspects = class.suspects.map(|count| count.to_string()).unwrap_or_default();
            [class.label.clone(), class.samples.to_string(), class.kept.to_string(), scores, suspects]
        });
        let header = ["class", "samples", "kept", "scores", self.suspects.map_or("", |_| "suspects")];
        lines.extend(data_summary::class_table(header, &[1, 2, 4], rows, None));

        lines.push(format!("kept     {} by {method}", data_summary::share(*kept, *samples)));
        if let Some((Check { samples: unseen, balanced_accuracy, .. }, suspects)) =
            self.proxy.zip(self.suspects)
        {
            lines.push(format!(
                "proxy    {:.1}% balanced accuracy on {unseen} unseen samples",
                100.0 * balanced_accuracy
            ));
            let shown = if args.picking.out.kind == OutKind::Table {
                "the column `suspect` marks"
            } else {
                "a .csv or --report shows"
            };
            lines.push(match suspects {
                0 => "suspects none: the proxy confidently contradicts no label".into(),
                _ => format!(
                    "suspects {} may be mislabelled; {shown} them",
                    data_summary::share(suspects, *samples)
                ),
            });
        }
        lines.extend(self.run.lines());
        lines.extend(args.picking.lines(*kept, *samples));
        lines.extend(args.report.line());
        lines
    }
}

fn notes(dataset: &Dataset, options: &Options, selection: &Selection) -> Vec<String> {
    let mut notes = data_summary::notes(dataset.roster());
    if dataset.origin().located.unfit_split() == Some("test") {
        notes.push("this is a test split, the only one there; a model should not be trained on it".into());
    }

    notes.extend(selection.fallback.map(|fallback| fallback.to_string()));

    let sizes = || selection.classes.iter().map(|class| u64::from(class.samples));
    if let (false, Some(smallest), Some(largest)) = (options.balance, sizes().min(), sizes().max())
        && largest >= 10 * smallest
    {
        notes.push(format!(
            "classes have {smallest} to {largest} samples; --balance keeps the rare ones whole"
        ));
    }

    let under_85_percent = match options.keep {
        Keep::Fraction(share) => f64::from(share) < 0.85,
        Keep::Count(count) => 100 * count < 85 * selection.scores.len() as u64,
    };
    if options.method == Method::Centmax && under_85_percent {
        notes.push(
            "under 85% kept, centmax measured below random in test accuracy; predictive measured above it"
                .into(),
        );
    }
    notes
}
