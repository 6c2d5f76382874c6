//! What the commands that read data share.

use std::thread;

use serde::Serialize;

use super::outputs::Outputs;
use super::picking::Picking;
use super::progress::Progress;
use super::terminal;
use crate::Result;
use crate::data::{Dataset, Located, Purpose, Roster, Source};
use crate::error::{ensure, joined};
use crate::gpu::{DeviceInfo, Gpu};
use crate::inspect::{self, Inspection, inspect_files};
use crate::nn::Model;

#[derive(clap::Args)]
pub struct Common {
    /// The seed of any random choice [default: 0]
    #[arg(long, value_name = "N", value_parser = parse_seed)]
    pub seed: Option<u64>,

    /// An index or part of a name from `gpu-entsel devices`, if not the first
    #[arg(long, value_name = "DEVICE")]
    device: Option<String>,

    #[command(flatten)]
    pub source: Source,

    /// Centre each image on its non-zero pixels first
    #[arg(long, help_heading = "Data")]
    pub center: bool,
}

fn parse_seed(text: &str) -> Result<u64, &'static str> {
    text.parse().map_err(|_| "give a whole number from 0 to 2^64 - 1")
}

impl Common {
    pub fn open_gpu(&self) -> Result<Gpu> {
        Gpu::open(self.device.as_deref())
    }

    /// Opens the device while another thread reads.
    pub fn open_beside<T: Send>(&self, read: impl FnOnce() -> Result<T> + Send) -> Result<(Gpu, T)> {
        self.open_warm(read, |_| Ok(()))
    }

    fn open_warm<T: Send>(
        &self,
        read: impl FnOnce() -> Result<T> + Send,
        warm_up: impl FnOnce(&Gpu) -> Result<()>,
    ) -> Result<(Gpu, T)> {
        let (gpu, read) = thread::scope(|scope| {
            let read = scope.spawn(read);
            let warmed = |gpu| if read.is_finished() { Ok(gpu) } else { warm_up(&gpu).map(|()| gpu) };
            (self.open_gpu().and_then(warmed), joined(read))
        });
        let read = read?;
        Ok((gpu?, read))
    }

    /// Reads the data as a trained model takes it. `check` sees its files first.
    pub fn open_for<T>(
        &self,
        Model { input, .. }: &Model,
        purpose: Purpose,
        progress: &Progress,
        check: impl FnOnce(&Located) -> Result<T>,
    ) -> Result<(T, Dataset)> {
        ensure!(input.center || !self.center, "the model was trained without --center; leave it out");
        let located = Source { purpose, ..self.source.clone() }.locate(progress)?;
        let resizes = !input.is_vector() && (input.resizes || located.has_paths());
        Ok((check(&located)?, located.open_to_score(resizes.then_some(input.shape), progress)?))
    }

    /// Inspects the data, whose images go to the device while they are decoded. `check` sees its files first.
    pub fn inspect<T>(
        &self,
        options: &inspect::Options,
        progress: &Progress,
        check: impl FnOnce(&Located) -> Result<T>,
    ) -> Result<(Gpu, T, Inspection, Roster)> {
        let mut opened = None;
        let (checked, (inspection, roster)) = thread::scope(|scope| -> Result<_> {
            let opening = scope.spawn(|| self.open_gpu());
            let located = self.source.locate(progress)?;
            let checked = check(&located)?;
            let gpu = || Ok(opened.insert(joined(opening)?).clone());
            Ok((checked, inspect_files(gpu, located, options, progress)?))
        })?;
        Ok((opened.expect("an inspection opens the device"), checked, inspection, roster))
    }

    /// For a command that picks samples. While the data is read, the device is opened and warmed up.
    pub fn open(
        &self,
        picking: &Picking,
        progress: &Progress,
        warm_up: impl FnOnce(&Gpu) -> Result<()>,
    ) -> Result<(Gpu, Dataset, Outputs)> {
        let read = || -> Result<_> {
            let located = self.source.locate(progress)?;
            let outputs = Outputs::check(&picking.out, &picking.exports, &located)?;
            let dataset = located.open(progress)?;
            outputs.check_data(&dataset)?;
            Ok((dataset, outputs))
        };
        let (gpu, (dataset, outputs)) = self.open_warm(read, warm_up)?;
        Ok((gpu, dataset, outputs))
    }
}

/// Frees both at once, since freeing decoded data takes as long as closing the device.
pub fn close(gpu: Gpu, data: impl Send) {
    rayon::in_place_scope(|scope| {
        scope.spawn(|_| drop(data));
        drop(gpu);
    });
}

/// The keys that end every summary.
#[derive(Serialize)]
pub struct RunSummary<'a> {
    device: &'a str,
    backend: &'a str,
    seconds: f64,
    notes: Vec<String>,
    #[serde(skip)]
    info: &'a DeviceInfo,
}

impl<'a> RunSummary<'a> {
    pub fn new(gpu: &'a Gpu, progress: &Progress, notes: Vec<String>) -> Self {
        let info = gpu.info();
        Self { device: &info.name, backend: &info.backend, seconds: progress.seconds(), notes, info }
    }

    pub fn lines(&self) -> [String; 2] {
        [format!("device   {}", self.info), format!("time     {:.2} s", self.seconds)]
    }

    /// Prints the `summary` that this is a part of, or its `lines`, and then the notes.
    pub fn print(
        &self,
        to: Audience,
        summary: &impl Serialize,
        lines: impl FnOnce() -> Vec<String>,
    ) -> Result<()> {
        match to {
            Audience::Program => terminal::print_json(summary)?,
            Audience::Person => terminal::print_lines(&lines())?,
            Audience::PersonBesidePipe => lines().iter().for_each(|line| terminal::message(line)),
        }
        self.notes.iter().for_each(|note| terminal::message(&format!("note: {note}")));
        Ok(())
    }
}

/// Who a summary is for.
#[derive(Clone, Copy)]
pub enum Audience {
    Program,
    Person,
    /// Standard output holds a table.
    PersonBesidePipe,
}
