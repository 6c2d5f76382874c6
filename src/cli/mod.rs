//! The command line: each command parses its options, calls the library and prints.

mod common;
mod compare;
mod data_summary;
mod design;
mod devices;
mod diagnose;
mod inspect;
mod job_args;
mod out_file;
mod outputs;
mod picking;
mod predict;
mod progress;
mod report_file;
mod score_summary;
mod select;
mod terminal;
mod train;
mod validation_set;

use std::error::Error as _;
use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{Parser, Subcommand};

use crate::{Error, Unreadable};
use common::Audience;
use outputs::Out;

/// Measures the information in image data on any GPU, and picks the samples worth training on.
#[derive(Parser)]
#[command(name = "gpu-entsel", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Print one JSON object, and nothing else, on standard output
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Pick the samples worth training on
    Select(Box<select::Args>),
    /// Measure the entropy of a data set or an image, and find constant and duplicate samples
    Inspect(Box<inspect::Args>),
    /// Pick a small part of the validation split, or else the test split, that can stand for the whole
    ValidationSet(Box<validation_set::Args>),
    /// Train a network, and score it on the test split
    Train(Box<train::Args>),
    /// Classify samples with a trained network: the test split, if DATA has several
    Predict(Box<predict::Args>),
    /// Measure the information in each layer of a trained network, and say if it is too small or too deep
    Diagnose(Box<diagnose::Args>),
    /// Train on the subsets of several methods, and test whether they beat random ones
    Compare(Box<compare::Args>),
    /// Size a network for its data
    #[command(subcommand)]
    Design(design::Command),
    /// List the GPUs and software adapters, best first
    Devices,
}

const FAILED: u8 = 1;
const BAD_USAGE: u8 = 2;
const INTERRUPTED: u8 = 130;

/// Runs a command line, whose first word is the program's name.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    let Cli { command, json } = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(error) => return usage(&error),
    };
    let out = match &command {
        Command::Select(args) => Some(&args.picking.out),
        Command::Inspect(args) => args.out.as_ref(),
        Command::ValidationSet(args) => Some(&args.picking.out),
        Command::Predict(args) => Some(&args.out),
        Command::Train(_)
        | Command::Diagnose(_)
        | Command::Compare(_)
        | Command::Design(_)
        | Command::Devices => None,
    };
    let audience = match (json, out.is_some_and(Out::is_stdout)) {
        (true, true) => {
            return fail("--json and `--out -` both need standard output; give --out a file", BAD_USAGE);
        }
        (true, false) => Audience::Program,
        (false, true) => Audience::PersonBesidePipe,
        (false, false) => Audience::Person,
    };
    let outcome = match command {
        Command::Select(args) => select::run(&args, audience),
        Command::Inspect(args) => inspect::run(&args, audience),
        Command::ValidationSet(args) if let Some(conflict) = args.conflict() => {
            return fail(conflict, BAD_USAGE);
        }
        Command::ValidationSet(args) => validation_set::run(*args, audience),
        Command::Train(args) => train::run(&args, audience),
        Command::Predict(args) => predict::run(&args, audience),
        Command::Diagnose(args) => diagnose::run(&args, audience),
        Command::Compare(args) => compare::run(&args, audience),
        Command::Design(command) => design::run(&command, audience),
        Command::Devices => devices::run(json),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error @ Error::Interrupted) => fail(error, INTERRUPTED),
        Err(Error::Unreadable(images)) => {
            let status = fail(Unreadable::headline(&images), FAILED);
            images.iter().for_each(|image| terminal::message(&format!("  {image}")));
            status
        }
        Err(error) => fail(error, FAILED),
    }
}

fn usage(error: &clap::Error) -> ExitCode {
    let context = |kind| error.get(kind).map(ToString::to_string);
    if let (ErrorKind::ValueValidation, Some(flag), Some(value), Some(cause)) =
        (error.kind(), context(ContextKind::InvalidArg), context(ContextKind::InvalidValue), error.source())
    {
        let flag = flag.split(' ').next().unwrap_or_default();
        return fail(format!("{flag} {value}: {cause}"), BAD_USAGE);
    }
    // A closed pipe is no reason to fail.
    let _ = error.print();
    if error.use_stderr() { BAD_USAGE.into() } else { ExitCode::SUCCESS }
}

fn fail(message: impl ToString, status: u8) -> ExitCode {
    terminal::message(&format!("error: {}", message.to_string()));
    status.into()
}
