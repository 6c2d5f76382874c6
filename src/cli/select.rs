//! `gpu-entsel select`

use std::thread;

use clap::builder::{PathBufValueParser, TypedValueParser};
use serde::Serialize;

use super::data_summary::{self, DataSummary};
use super::outputs::{Exports, Out, OutKind, Outputs};
use super::progress::Progress;
use super::terminal;
use crate::Result;
use crate::data::{Dataset, Source};
use crate::gpu::{DeviceInfo, Gpu};
use crate::select::{ClassSummary, Fraction, Keep, Method, Options, Selection, select, warm_up};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// The share to keep, such as 0.3 or 30%
    #[arg(long, value_name = "SHARE", default_value = "0.5")]
    keep: Fraction,

    /// The number of samples to keep, in place of --keep
    #[arg(long, value_name = "N", conflicts_with = "keep", value_parser = parse_count)]
    count: Option<u64>,

    /// Which samples of each class to keep
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    method: Method,

    /// Cap every class at one size, so that rare classes stay whole
    #[arg(long)]
    balance: bool,

    /// A .csv with a row for each sample, a .npy of the kept indices, a .txt of the kept files' paths, or -
    /// for CSV on standard output
    #[arg(long, value_name = "FILE", default_value = "selection.csv")]
    #[arg(value_parser = PathBufValueParser::new().try_map(Out::parse))]
    pub out: Out,

    #[command(flatten)]
    exports: Exports,

    /// The seed of the method `random`
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = parse_seed)]
    seed: u64,

    /// An index or part of a name from `gpu-entsel devices`, if not the first
    #[arg(long, value_name = "DEVICE")]
    device: Option<String>,

    #[command(flatten)]
    source: Source,

    /// Centre each image on its non-zero pixels before it is scored
    #[arg(long, help_heading = "Data")]
    center: bool,
}

fn parse_count(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("give a whole number above 0, or a share with --keep")
}

fn parse_seed(text: &str) -> Result<u64, &'static str> {
    text.parse().map_err(|_| "give a whole number from 0 to 2^64 - 1")
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let progress = Progress::start();
    let options = Options {
        keep: args.count.map_or(Keep::Fraction(args.keep), Keep::Count),
        method: args.method,
        balance: args.balance,
        center: args.center,
        seed: args.seed,
        ranks: args.out.kind == OutKind::Table,
    };
    let read = || -> Result<_> {
        let located = args.source.locate(&progress)?;
        let outputs = Outputs::check(&args.out, &args.exports, &located)?;
        let dataset = located.open(&progress)?;
        outputs.check_data(&dataset)?;
        Ok((dataset, outputs))
    };
    let (gpu, read) = thread::scope(|scope| {
        let read = scope.spawn(read);
        let warmed = |gpu| if read.is_finished() { Ok(gpu) } else { warm_up(&gpu, &options).map(|()| gpu) };
        (
            Gpu::open(args.device.as_deref()).and_then(warmed),
            read.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    });
    let ((dataset, outputs), gpu) = (read?, gpu?);
    let selection = select(&gpu, &dataset, &options, &progress)?;
    outputs.write(&dataset, &selection.selected, &progress, |out| match args.out.kind {
        OutKind::Table => selection.write_csv(&dataset, out),
        OutKind::Indices => selection.write_npy(out),
        OutKind::Paths => selection.write_paths(&dataset, out),
    })?;

    let summary = Summary {
        samples: dataset.len(),
        classes: selection.classes.len(),
        kept: selection.indices.len(),
        method: options.method,
        device: &gpu.info().name,
        backend: &gpu.info().backend,
        seconds: progress.seconds(),
        data: DataSummary::of(&dataset),
        out: args.out.path.display().to_string(),
        notes: notes(&dataset, &options, &selection),
        per_class: &selection.classes,
    };
    let lines = || summary.lines(&dataset, &args.exports, gpu.info());
    if json {
        terminal::print_json(&summary)?;
    } else if args.out.is_stdout() {
        lines().iter().for_each(|line| terminal::message(line));
    } else {
        terminal::print_lines(&lines())?;
    }
    summary.notes.iter().for_each(|note| terminal::message(&format!("note: {note}")));
    // Freeing decoded data takes as long as closing the device.
    rayon::in_place_scope(|scope| {
        scope.spawn(|_| drop(dataset));
        drop(gpu);
    });
    Ok(())
}

#[derive(Serialize)]
struct Summary<'a> {
    samples: usize,
    classes: usize,
    kept: usize,
    method: Method,
    device: &'a str,
    backend: &'a str,
    seconds: f64,
    #[serde(flatten)]
    data: DataSummary<'a>,
    out: String,
    notes: Vec<String>,
    per_class: &'a [ClassSummary],
}

impl Summary<'_> {
    fn lines(&self, dataset: &Dataset, exports: &Exports, device: &DeviceInfo) -> Vec<String> {
        const TABLE_ROWS: usize = 20;
        let Self { samples, classes, kept, method, seconds, out, .. } = self;
        let mut lines = data_summary::lines(dataset);
        lines.push(String::new());

        let rows = self.per_class.iter().take(TABLE_ROWS).map(|class| {
            let label = if class.label.is_empty() { "all" } else { &class.label };
            let scores = format!("{:.4} to {:.4}", class.min_score, class.max_score);
            [label.to_owned(), class.samples.to_string(), class.kept.to_string(), scores]
        });
        lines.extend(terminal::table(["class", "samples", "kept", "scores"], &[1, 2], rows));
        if *classes > TABLE_ROWS {
            lines.push(format!("and {} more; --json lists them all", classes - TABLE_ROWS));
        }

        let share = 100.0 * *kept as f64 / *samples as f64;
        lines.extend([
            String::new(),
            format!("kept     {kept} ({share:.1}%) by {method}"),
            format!("device   {device}"),
            format!("time     {seconds:.2} s"),
            format!("wrote    {}", if out == "-" { "standard output" } else { out }),
        ]);
        lines.extend(exports.lines(*kept, samples - kept));
        lines
    }
}

fn notes(dataset: &Dataset, options: &Options, selection: &Selection) -> Vec<String> {
    let mut notes = data_summary::notes(dataset);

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
        notes.push("under 85% kept, centmax measured below random in test accuracy; spread did not".into());
    }
    notes
}
