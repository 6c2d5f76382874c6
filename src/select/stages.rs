//! A selection as work for the device: sum every window, score every window, choose.

use super::{Method, Options, quotas};
use crate::error::ensure;
use crate::gpu::{Buffer, Recording};
use crate::kernels::{self, ClassGroups, Order, Pairs, Pivots, RowFormat, Segmented, Window, total};
use crate::{Result, Scale};

/// What a selection needs to know of a data set, apart from its rows.
#[derive(Clone, Copy, Debug)]
pub struct Samples<'a> {
    /// What a row holds.
    pub format: RowFormat,
    /// How stored values are scaled.
    pub scale: Scale,
    /// The class of each sample, from 0.
    pub labels: &'a Buffer<u32>,
    /// How often each class occurs in `labels`. With other counts the result means nothing.
    pub class_counts: &'a [u32],
}

/// Where a selection will be on the device, once its recording has run.
#[derive(Clone, Debug)]
pub struct DeviceSelection {
    /// The indices of the kept samples, class after class.
    pub kept: Buffer<u32>,
    /// How many of them each class has.
    pub quotas: Vec<u32>,
    /// ⟨softmax(x), μ⟩ of each sample; see [`kernels::score()`].
    pub products: Buffer<f32>,
    /// Each sample's rank in its class, if [`Options::ranks`] asked for it.
    pub ranks: Option<Buffer<u32>>,
    /// The pivot of each class.
    pub pivots: Pivots,
}

/// Records a whole selection from `windows`, which hold all the rows in order. Nothing is read back.
///
/// The recording can be run again after the rows or the order of the labels have changed.
/// [`Method::Predictive`] is refused, since it has to read back what its network learns.
pub fn record(
    recording: &mut Recording,
    samples: Samples,
    windows: &[Window],
    options: &Options,
) -> Result<DeviceSelection> {
    ensure!(
        options.method != Method::Predictive,
        "`predictive` trains a network and cannot be one recording; give another method, or call `select`"
    );
    let window_rows: Vec<_> = windows.iter().map(|window| window.rows.len() as u32).collect();
    let follow_on = windows.windows(2).all(|pair| pair[0].rows.end == pair[1].rows.start);
    ensure!(follow_on, "each window must start where the one before it ends");

    let stages = Stages::start(recording, samples, &window_rows, options)?;
    windows.iter().try_for_each(|window| stages.sum(recording, window))?;
    stages.finish_pivots(recording)?;
    windows.iter().try_for_each(|window| stages.score(recording, window))?;
    stages.choose(recording)
}

/// The stages of a selection, which may go into one recording or, for streamed data, into many.
pub(super) struct Stages<'a> {
    samples: Samples<'a>,
    options: &'a Options,
    quotas: Vec<u32>,
    by_window: ClassGroups,
    by_class: ClassGroups,
    pivots: Pivots,
    products: Buffer<f32>,
    centered: Option<Buffer<u8>>,
}

impl<'a> Stages<'a> {
    pub fn start(
        recording: &mut Recording,
        samples: Samples<'a>,
        window_rows: &[u32],
        options: &'a Options,
    ) -> Result<Self> {
        let gpu = recording.gpu().clone();
        let Samples { format, scale, labels, class_counts } = samples;
        let (rows, counted) = (total(window_rows), total(class_counts));
        ensure!(rows == counted, "the windows hold {rows} rows, but the class counts add up to {counted}");
        let quotas = quotas(class_counts, options.keep, options.balance)?;
        let pivots = Pivots::new(&gpu, format, scale, class_counts)?;
        pivots.clear(recording);

        let by_class = ClassGroups::record(recording, labels, class_counts.len(), &[rows as u32])?;
        let by_window = match window_rows {
            [_] => by_class.clone(),
            _ => ClassGroups::record(recording, labels, class_counts.len(), window_rows)?,
        };
        let most_rows = window_rows.iter().fold(0, |most, &rows| most.max(rows as usize));
        let centered =
            options.center.then(|| kernels::room_to_center(&gpu, format, most_rows)).transpose()?;
        Ok(Self {
            samples,
            options,
            quotas,
            by_window,
            by_class,
            pivots,
            products: gpu.buffer(rows)?,
            centered,
        })
    }

    pub fn sum(&self, recording: &mut Recording, window: &Window) -> Result<()> {
        let window = self.prepare(recording, window)?;
        self.pivots.add(recording, &window, &self.by_window)
    }

    pub fn finish_pivots(&self, recording: &mut Recording) -> Result<()> {
        self.pivots.finish(recording)
    }

    pub fn score(&self, recording: &mut Recording, window: &Window) -> Result<()> {
        let window = self.prepare(recording, window)?;
        kernels::score(recording, &window, &self.by_window, &self.pivots, &self.products)
    }

    pub fn choose(self, recording: &mut Recording) -> Result<DeviceSelection> {
        let Self { samples, options, quotas, by_class, pivots, products, .. } = self;
        let gpu = recording.gpu().clone();
        // Members ascend within each class and both kernels are stable, so ties go to the lower index.
        let (lengths, values) = (samples.class_counts, Some(&by_class.members));
        let keys = kernels::gather(recording, &products, &by_class.members)?;
        let by_score = Segmented { keys: &keys, values, lengths, order: Order::Ascending };

        let needs_sort = options.ranks || matches!(options.method, Method::Spread | Method::Predictive);
        let sorted = Pairs::new(&gpu, if needs_sort { keys.len() } else { 0 })?;
        if needs_sort {
            kernels::sort(recording, by_score, &sorted)?;
        }
        let kept = match options.method {
            // This stands unless the proxy proves of use.
            Method::Spread | Method::Predictive => {
                kernels::spread(recording, &sorted.values, lengths, &quotas)?
            }
            Method::Centmax => first_of_each_class(recording, by_score, &quotas)?,
            Method::Random => {
                let keys = &kernels::random_keys(recording, &by_class.members, options.seed)?;
                first_of_each_class(
                    recording,
                    Segmented { keys, values, lengths, order: Order::Ascending },
                    &quotas,
                )?
            }
        };
        let ranks = options
            .ranks
            .then(|| kernels::ranks(recording, &sorted.values, &by_class.labels, lengths))
            .transpose()?;
        Ok(DeviceSelection { kept, quotas, products, ranks, pivots })
    }

    fn prepare(&self, recording: &mut Recording, window: &Window) -> Result<Window> {
        match &self.centered {
            Some(centered) => kernels::center(recording, window, self.samples.format, centered),
            None => Ok(window.clone()),
        }
    }
}

pub(super) fn first_of_each_class<K: kernels::Key>(
    recording: &mut Recording,
    classes: Segmented<K>,
    quotas: &[u32],
) -> Result<Buffer<u32>> {
    let top = Pairs::new(recording.gpu(), total(quotas))?;
    kernels::top_k(recording, classes, quotas, &top)?;
    Ok(top.values)
}
