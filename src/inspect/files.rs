//! Inspects a data set on disk. Image files are measured at their own sizes while the next are decoded.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};
use std::thread;

use super::{Curator, Findings, Gallery, Inspection, Options, inspect, sample_to_map};
use crate::data::{Fingerprint, Image, Located, Opened, Roster, Shown};
use crate::error::{ensure, joined};
use crate::gpu::Gpu;
use crate::measure::{BATCH_BYTES, BATCH_IMAGES, EntropyMap, Measures, in_bands, measure_batch};
use crate::{Levels, Monitor, Result, Shape};

/// Reads the files and inspects them. Image files keep their own sizes unless the source names a size,
/// and however many there are, only a few are in memory at a time.
///
/// `gpu` is called once the reading has started, so that opening a device adds no time.
pub fn inspect_files(
    gpu: impl FnOnce() -> Result<Gpu>,
    located: Located,
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<(Inspection, Roster)> {
    if let (true, Some(index)) = (located.has_paths(), options.map) {
        ensure!(
            located.path_of(index).is_some(),
            "there is no image with the index {index}; give a smaller --map-index"
        );
    }
    let channels = if located.has_paths() { 3 } else { 1 };
    let watch = Watch { monitor, has_failed: AtomicBool::new(false), is_read: AtomicBool::new(false) };
    let (sender, batches) = mpsc::sync_channel(0);
    let (opened, measured) = thread::scope(|scope| {
        let reader = scope.spawn(|| {
            let opened =
                if options.center { open_to_center(located, &watch) } else { read(located, sender, &watch) };
            watch.is_read.store(true, Ordering::Relaxed);
            opened
        });
        let measured = gpu().and_then(|gpu| {
            if !reader.is_finished() {
                warm_up(&gpu, options, channels)?;
            }
            let mut measured = Measured::default();
            batches
                .into_iter()
                .try_for_each(|batch| measured.add(&gpu, batch, options, &Measuring(&watch)))?;
            Ok((gpu, measured))
        });
        watch.has_failed.store(measured.is_err(), Ordering::Relaxed);
        (joined(reader), measured)
    });
    let (gpu, mut measured) = measured?;
    match opened? {
        Opened::Rows(dataset) => Ok((inspect(&gpu, &dataset, options, monitor)?, dataset.into_roster())),
        Opened::Shown(roster) => {
            let mut inspection = Inspection::new(&roster, measured.findings(&roster, options)?);
            if options.gallery {
                inspection.gallery =
                    gallery(&gpu, Curator::new(&inspection, &roster), &roster, &measured, monitor)?;
            }
            Ok((inspection, roster))
        }
    }
}

/// Decodes the few files that the curator wants once more, and holds one or two at a time.
fn gallery(
    gpu: &Gpu,
    mut curator: Curator,
    roster: &Roster,
    measured: &Measured,
    monitor: &dyn Monitor,
) -> Result<Gallery> {
    let indices = Vec::from_iter(curator.samples().into_iter().map(|sample| roster.index_of(sample)));
    let (sender, images) = mpsc::sync_channel(0);
    thread::scope(|scope| {
        // Sending fails only once the drawing has.
        let reader = scope.spawn(move || {
            roster.origin().located.show_again(&indices, monitor, &|shown| drop(sender.send(shown)))
        });
        let drawn = images.into_iter().try_for_each(|Shown { index, image, .. }| {
            let Some((sample, first)) = roster.sample_at(index).zip(measured.images[index as usize]) else {
                return Ok(());
            };
            curator.show(gpu, sample, &Image { levels: first.levels, ..image }, monitor)
        });
        drawn.and(joined(reader))
    })?;
    Ok(curator.finish())
}

/// Sends image files in batches. Of any other source, nothing is sent.
fn read(located: Located, sender: mpsc::SyncSender<Vec<Shown>>, monitor: &dyn Monitor) -> Result<Opened> {
    let filling = Mutex::new((Vec::new(), 0));
    // Sending under the lock keeps the batches in order. It fails only once the measuring has.
    let opened = located.open_at_own_sizes(monitor, &|shown: Shown| {
        let (batch, bytes) = &mut *filling.lock().expect("nothing panics under this lock");
        *bytes += shown.image.bytes.len();
        batch.push(shown);
        if *bytes >= BATCH_BYTES || batch.len() >= BATCH_IMAGES {
            *bytes = 0;
            let _ = sender.send(std::mem::take(batch));
        }
    })?;
    let (rest, _) = filling.into_inner().expect("nothing panics under this lock");
    if !rest.is_empty() {
        let _ = sender.send(rest);
    }
    Ok(opened)
}

fn open_to_center(located: Located, monitor: &dyn Monitor) -> Result<Opened> {
    let dataset = located.open(monitor)?;
    ensure!(
        !dataset.origin().scaled_by_default,
        "--center needs --size for image files that differ in size or pass 128 pixels a side; give their own size, or another"
    );
    Ok(Opened::Rows(dataset))
}

/// Compiles the kernels for ordinary images, by measuring a pixel.
fn warm_up(gpu: &Gpu, options: &Options, channels: usize) -> Result<()> {
    let image = Image::from_values(&vec![u8::MAX; channels], Shape { height: 1, width: 1, channels })?;
    measure_batch(gpu, &[&image], options.radius.unwrap_or_default(), &()).map(drop)
}

/// Stops the reading when the measuring fails.
struct Watch<'a> {
    monitor: &'a dyn Monitor,
    has_failed: AtomicBool,
    is_read: AtomicBool,
}

impl Monitor for Watch<'_> {
    fn progress(&self, stage: &'static str, done: u64, total: u64) {
        self.monitor.progress(stage, done, total);
    }

    fn should_stop(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed) || self.monitor.should_stop()
    }
}

/// Leaves the progress to the reading, as long as that lasts.
struct Measuring<'a>(&'a Watch<'a>);

impl Monitor for Measuring<'_> {
    fn progress(&self, stage: &'static str, done: u64, total: u64) {
        if self.0.is_read.load(Ordering::Relaxed) {
            self.0.progress(stage, done, total);
        }
    }

    fn should_stop(&self) -> bool {
        self.0.should_stop()
    }
}

/// The results so far, by position in the source.
#[derive(Default)]
struct Measured {
    images: Vec<Option<MeasuredImage>>,
    map: Option<EntropyMap>,
}

#[derive(Clone, Copy)]
struct MeasuredImage {
    shape: Shape,
    levels: Levels,
    measures: Measures,
    fingerprint: Fingerprint,
}

impl Measured {
    fn add(
        &mut self,
        gpu: &Gpu,
        mut batch: Vec<Shown>,
        options: &Options,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let radius = options.radius.unwrap_or_default();
        for mapped in batch.extract_if(.., |shown| Some(shown.index) == options.map) {
            let (measures, map) = in_bands(gpu, &mapped.image, radius, true, monitor)?;
            self.map = Some(map);
            self.keep(&mapped, measures);
        }
        let measures =
            measure_batch(gpu, &Vec::from_iter(batch.iter().map(|shown| &shown.image)), radius, monitor)?;
        batch.iter().zip(measures).for_each(|(shown, measures)| self.keep(shown, measures));
        Ok(())
    }

    fn keep(&mut self, shown: &Shown, measures: Measures) {
        let (index, Image { shape, levels, .. }) = (shown.index as usize, &shown.image);
        self.images.resize(self.images.len().max(index + 1), None);
        self.images[index] =
            Some(MeasuredImage { shape: *shape, levels: *levels, measures, fingerprint: shown.fingerprint });
    }

    fn findings(&mut self, roster: &Roster, options: &Options) -> Result<Findings> {
        options.map.map(|index| sample_to_map(roster, index)).transpose()?;
        let (mut shapes, mut levels, mut measures, mut fingerprints) =
            <(Vec<_>, Vec<_>, Vec<_>, Vec<_>)>::default();
        for sample in 0..roster.len() {
            let image = self.images[roster.index_of(sample) as usize].expect("every sample was shown");
            shapes.push(image.shape);
            levels.extend(Some(image.levels).filter(|own| !levels.contains(own)));
            measures.push(image.measures);
            fingerprints.push(image.fingerprint);
        }
        let radius = Some(options.radius.unwrap_or_default());
        Ok(Findings { radius, shapes, levels, measures, fingerprints, map: self.map.take() })
    }
}
