//! `gpu-entsel select`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;

use clap::builder::{PathBufValueParser, TypedValueParser};
use serde::Serialize;

use super::out_file::OutFile;
use super::progress::{Progress, UntilInterrupted};
use super::terminal;
use crate::data::{Dataset, Origin, Source};
use crate::gpu::{DeviceInfo, Gpu};
use crate::select::{ClassSummary, Fraction, Keep, Method, Options, Selection, select};
use crate::{Error, Monitor, Result};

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

    /// A .csv with a row for each sample, a .npy of the kept indices, or - for CSV on standard output
    #[arg(long, value_name = "FILE", default_value = "selection.csv")]
    #[arg(value_parser = PathBufValueParser::new().try_map(Out::parse))]
    out: Out,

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

impl Args {
    pub fn writes_to_stdout(&self) -> bool {
        self.out.path == Path::new("-")
    }
}

fn parse_count(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("give a whole number above 0, or a share with --keep")
}

fn parse_seed(text: &str) -> Result<u64, &'static str> {
    text.parse().map_err(|_| "give a whole number from 0 to 2^64 - 1")
}

#[derive(Clone)]
struct Out {
    path: PathBuf,
    is_npy: bool,
}

impl Out {
    fn parse(path: PathBuf) -> Result<Self, &'static str> {
        let name = path.to_string_lossy().to_lowercase();
        if name == "-" || name.ends_with(".csv") || name.ends_with(".npy") {
            return Ok(Self { is_npy: name.ends_with(".npy"), path });
        }
        Err("the name does not say which format to write; end it in .csv or .npy")
    }

    fn write(&self, selection: &Selection, dataset: &Dataset, out: &mut dyn Write) -> io::Result<()> {
        let out = UntilInterrupted(out);
        if self.is_npy { selection.write_npy(out) } else { selection.write_csv(dataset.labels(), out) }
    }
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let progress = Progress::start();
    let origin = args.source.locate()?;
    let inputs = origin.samples.iter().chain(&origin.labels);
    let out_file = (!args.writes_to_stdout()).then(|| OutFile::check(&args.out.path, inputs)).transpose()?;

    let (gpu, dataset) = thread::scope(|scope| {
        let dataset = scope.spawn(|| args.source.open(&progress));
        (
            Gpu::open(args.device.as_deref()),
            dataset.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    });
    let (dataset, gpu) = (dataset?, gpu?);
    let options = Options {
        keep: args.count.map_or(Keep::Fraction(args.keep), Keep::Count),
        method: args.method,
        balance: args.balance,
        center: args.center,
        seed: args.seed,
        ranks: !args.out.is_npy,
    };
    let selection = select(&gpu, &dataset, &options, &progress)?;
    progress.clear();
    let written = match out_file {
        Some(file) => file.write(|out| args.out.write(&selection, &dataset, out)),
        None => terminal::to_stdout(|out| args.out.write(&selection, &dataset, out)),
    };
    written.map_err(|error| if progress.should_stop() { Error::Interrupted } else { error })?;

    let summary = Summary {
        samples: dataset.len(),
        classes: selection.classes.len(),
        kept: selection.indices.len(),
        method: options.method,
        device: &gpu.info().name,
        backend: &gpu.info().backend,
        seconds: progress.seconds(),
        split: origin.split.as_deref(),
        scale: dataset.scale().divisor,
        out: args.out.path.display().to_string(),
        notes: notes(&origin, &options, &selection),
        per_class: &selection.classes,
    };
    let lines = || summary.lines(&origin, &dataset, gpu.info());
    if json {
        terminal::print_json(&summary)?;
    } else if args.writes_to_stdout() {
        lines().iter().for_each(|line| terminal::message(line));
    } else {
        terminal::print_lines(&lines())?;
    }
    summary.notes.iter().for_each(|note| terminal::message(&format!("note: {note}")));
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
    split: Option<&'a str>,
    scale: f64,
    out: String,
    notes: Vec<String>,
    per_class: &'a [ClassSummary],
}

impl Summary<'_> {
    fn lines(&self, origin: &Origin, dataset: &Dataset, device: &DeviceInfo) -> Vec<String> {
        const TABLE_ROWS: usize = 20;
        let Self { samples, classes, kept, method, seconds, scale, out, .. } = self;
        let data =
            origin.samples.as_ref().map_or("the built-in sample".into(), |path| path.display().to_string());
        let split = self.split.map(|split| format!(" ({split} split)")).unwrap_or_default();
        let mut lines = vec![format!("data     {data}{split}")];
        lines.extend(origin.labels.iter().map(|labels| format!("labels   {}", labels.display())));
        lines.extend([
            format!("samples  {samples} of {}, values divided by {scale}", dataset.shape()),
            String::new(),
        ]);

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
        lines
    }
}

fn notes(origin: &Origin, options: &Options, selection: &Selection) -> Vec<String> {
    let mut notes = Vec::new();
    if origin.samples.is_none() {
        notes.push(
            "this ran on a built-in sample of Fashion-MNIST; name a file or folder to use your own data"
                .into(),
        );
    } else if origin.labels.is_none() {
        notes.push("found no labels, so all samples are one class; --labels names them".into());
    }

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
