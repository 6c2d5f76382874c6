//! Runs a selection over a data set on the host, and brings the result back.

use serde::{Deserialize, Serialize};

use super::stages::Stages;
use super::{DeviceSelection, Options, Samples};
use crate::data::{Dataset, Labels};
use crate::error::ensure;
use crate::gpu::{Buffer, Gpu, Recording, Windows};
use crate::kernels::{self, RowFormat, Window};
use crate::{Error, Monitor, Result, Shape};

/// The most values in the pivots of all classes together. Each takes 12 to 20 bytes on the device.
pub const MAX_PIVOT_VALUES: usize = 1 << 30;

/// The result of [`select`]. What it has for each sample follows the data set, which may be a part of its source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Selection {
    /// The positions of the kept samples in the source, ascending.
    pub indices: Vec<u32>,
    /// Whether each sample is kept.
    pub selected: Vec<bool>,
    /// The cEntMax score of each sample, in nats.
    pub scores: Vec<f64>,
    /// Each sample's rank in its class, 0 for the highest score, if [`Options::ranks`] asked for it.
    pub ranks: Option<Vec<u32>>,
    /// The outcome for each class.
    pub classes: Vec<ClassSummary>,
}

/// What became of one class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClassSummary {
    /// Its name.
    pub label: String,
    /// The samples that it has.
    pub samples: u32,
    /// The samples that it keeps.
    pub kept: u32,
    /// The lowest score of all its samples.
    pub min_score: f64,
    /// The highest.
    pub max_score: f64,
}

/// Scores every sample, and picks the subset. Data too large for the device is read twice.
pub fn select(gpu: &Gpu, dataset: &Dataset, options: &Options, monitor: &dyn Monitor) -> Result<Selection> {
    let count = dataset.len();
    check_samples(gpu, count, size_of::<u32>())?;
    let (classes, values) = (dataset.labels().names().len(), dataset.shape().values());
    ensure!(
        classes.saturating_mul(values) <= MAX_PIVOT_VALUES,
        "{classes} classes of {values} values are past the limit of {MAX_PIVOT_VALUES} in all; give a smaller \
         --size, or --only-classes"
    );
    let format = RowFormat { element: dataset.element(), shape: dataset.shape() };
    let labels = gpu.upload(dataset.labels().classes())?;
    let samples =
        Samples { format, scale: dataset.scale(), labels: &labels, class_counts: dataset.labels().counts() };

    let stride = format.stride();
    // Each window costs something for every class, which takes several rows to repay.
    let mut windows =
        Windows::new(gpu, count, stride, 16 * samples.class_counts.len() * stride..=usize::MAX, 2)?;
    let window_rows: Vec<_> = windows.ranges().iter().map(|rows| rows.len() as u32).collect();
    let mut pass = |name, stage: &dyn Fn(&mut Recording, &Window) -> Result<()>| {
        windows.pass(
            |first, target| dataset.read(first, target, stride),
            |recording, data, rows| {
                monitor.checkpoint(name, rows.start, count)?;
                stage(recording, &Window { data: data.clone(), stride, rows })
            },
        )
    };

    // The score is the slowest kernel to compile, and a core is idle while the others are.
    let stages = gpu.preparing(
        || kernels::compile_score(gpu, format, samples.scale),
        || -> Result<_> {
            let stages =
                gpu.submit_recorded(|recording| Stages::start(recording, samples, &window_rows, options))?;
            pass("averaging", &|recording, window| stages.sum(recording, window))?;
            Ok(stages)
        },
    )?;
    gpu.submit_recorded(|recording| stages.finish_pivots(recording))?;
    pass("scoring", &|recording, window| stages.score(recording, window))?;
    let chosen = gpu.submit_recorded(|recording| stages.choose(recording))?;
    let selection = download(gpu, &chosen, dataset)?;
    monitor.checkpoint("scoring", count, count)?;
    Ok(selection)
}

/// Compiles the kernels that [`select`] needs for ordinary images, by selecting from a few. That is worth
/// doing while a data set is still being decoded.
pub fn warm_up(gpu: &Gpu, options: &Options) -> Result<()> {
    select(gpu, &few_images()?, &Options { keep: Options::default().keep, ..options.clone() }, &()).map(drop)
}

pub(super) fn few_images() -> Result<Dataset> {
    // More than the kernel for short segments takes.
    const SAMPLES: usize = 1024;
    let shape = Shape { height: 4, width: 4, channels: 1 };
    let labels = Labels::from_numbers(&Vec::from_iter((0..SAMPLES as i64).map(|sample| sample % 2)));
    Dataset::from_values(&vec![u8::MAX; SAMPLES * shape.values()], shape, labels)
}

/// Refuses more samples than one binding has so many `bytes` for.
pub(super) fn check_samples(gpu: &Gpu, count: usize, bytes: usize) -> Result<()> {
    let most = gpu.binding_limit() / bytes;
    ensure!(
        count <= most,
        "this device can rank {most} samples, not {count}; split the data, or try another --device"
    );
    Ok(())
}

/// Whether each of the `samples` is among the `kept`.
pub(super) fn download_kept(gpu: &Gpu, kept: &Buffer<u32>, samples: usize) -> Result<Vec<bool>> {
    let mut selected = vec![false; samples];
    for sample in gpu.download(kept)? {
        match selected.get_mut(sample as usize) {
            Some(selected @ false) => *selected = true,
            _ => return Err(Error::inconsistent()),
        }
    }
    Ok(selected)
}

/// The positions in the source of the `selected` samples.
pub(super) fn indices_of(selected: &[bool], dataset: &Dataset) -> Vec<u32> {
    (0..selected.len()).filter(|&sample| selected[sample]).map(|sample| dataset.index_of(sample)).collect()
}

fn download(gpu: &Gpu, chosen: &DeviceSelection, dataset: &Dataset) -> Result<Selection> {
    let labels = dataset.labels();
    let summary = |((label, &samples), &kept): ((&String, _), _)| ClassSummary {
        label: label.clone(),
        samples,
        kept,
        min_score: f64::INFINITY,
        max_score: f64::NEG_INFINITY,
    };
    let mut classes: Vec<_> =
        labels.names().iter().zip(labels.counts()).zip(&chosen.quotas).map(summary).collect();

    let log_partitions = gpu.download(chosen.pivots.log_partitions())?;
    let score = |(product, &class): (f32, &u32)| {
        let score = f64::from(log_partitions[class as usize]) - f64::from(product);
        let class = &mut classes[class as usize];
        (class.min_score, class.max_score) = (class.min_score.min(score), class.max_score.max(score));
        score
    };
    let scores: Vec<_> =
        gpu.download(&chosen.products)?.into_iter().zip(labels.classes()).map(score).collect();

    let selected = download_kept(gpu, &chosen.kept, scores.len())?;
    let indices = indices_of(&selected, dataset);
    classes.retain(|class| class.samples > 0);
    if scores.iter().any(|score| !score.is_finite()) {
        return Err(Error::inconsistent());
    }
    let ranks = chosen.ranks.as_ref().map(|ranks| gpu.download(ranks)).transpose()?;
    Ok(Selection { indices, selected, scores, ranks, classes })
}
