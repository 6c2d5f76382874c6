//! Runs a selection over a data set on the host, and brings the result back.

use super::predictive::Guide;
use super::stages::Stages;
use super::{ClassSummary, DeviceSelection, Method, Options, Samples, Selection};
use crate::data::{Dataset, Labels};
use crate::error::ensure;
use crate::gpu::{Buffer, Gpu, Recording, Windows};
use crate::kernels::{self, RowFormat, Window};
use crate::{Error, Monitor, Result, Shape};

/// The most values in the pivots of all classes together. Each takes 12 to 20 bytes on the device.
pub const MAX_PIVOT_VALUES: usize = 1 << 30;

/// Scores every sample, and picks the subset. Data too large for the device is read once for each pass.
pub fn select(gpu: &Gpu, dataset: &Dataset, options: &Options, monitor: &dyn Monitor) -> Result<Selection> {
    let mut selection = by_score(gpu, dataset, options, monitor)?;
    if options.method != Method::Predictive {
        return Ok(selection);
    }
    match Guide::new(gpu, dataset, options.center, options.seed, monitor)? {
        Ok(guide) => {
            let quotas = Vec::from_iter(selection.classes.iter().map(|class| class.kept));
            selection.selected = guide.pick(gpu, dataset, &quotas, monitor)?;
            selection.indices = indices_of(&selection.selected, dataset);
            let guidance = selection.guidance.insert(guide.into_guidance(&quotas));
            for (&class, &is_suspect) in dataset.labels().classes().iter().zip(&guidance.suspects) {
                *selection.classes[class as usize].suspects.get_or_insert(0) += u32::from(is_suspect);
            }
        }
        Err(fallback) => (selection.method, selection.fallback) = (Method::Spread, Some(fallback)),
    }
    Ok(selection)
}

fn by_score(gpu: &Gpu, dataset: &Dataset, options: &Options, monitor: &dyn Monitor) -> Result<Selection> {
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
    let selection = download(gpu, &chosen, dataset, options)?;
    monitor.checkpoint("scoring", count, count)?;
    Ok(selection)
}

/// Compiles the kernels that [`select`] needs for ordinary images, by selecting from a few. That is worth
/// doing while a data set is still being decoded.
pub fn warm_up(gpu: &Gpu, options: &Options) -> Result<()> {
    by_score(gpu, &few_images()?, &Options { keep: Options::default().keep, ..options.clone() }, &())
        .map(drop)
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

fn download(gpu: &Gpu, chosen: &DeviceSelection, dataset: &Dataset, options: &Options) -> Result<Selection> {
    let labels = dataset.labels();
    let summary = |((label, &samples), &kept): ((&String, _), _)| ClassSummary {
        label: label.clone(),
        samples,
        kept,
        min_score: f64::INFINITY,
        max_score: f64::NEG_INFINITY,
        suspects: None,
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
    if scores.iter().any(|score| !score.is_finite()) {
        return Err(Error::inconsistent());
    }
    let ranks = chosen.ranks.as_ref().map(|ranks| gpu.download(ranks)).transpose()?;
    let pivots = options.pivots.then(|| chosen.pivots.download(gpu)).transpose()?;
    let method = options.method;
    Ok(Selection {
        indices,
        selected,
        scores,
        ranks,
        classes,
        pivots,
        method,
        fallback: None,
        guidance: None,
    })
}
