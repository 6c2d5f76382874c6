//! A selection, its kernels, and sort and top-k alone.

use std::path::PathBuf;

use gpu_entsel::data::Source;
use gpu_entsel::gpu::Recording;
use gpu_entsel::kernels::{self, ClassGroups, Order, Pairs, Pivots, RowFormat, Segmented, Window};
use gpu_entsel::select::{self, Keep, Method, Options, Samples};

use super::{Bench, Result};

impl Bench {
    pub fn selection(&self, images: PathBuf) -> Result {
        let gpu = &self.gpu;
        let dataset = Source { path: Some(images.clone()), ..Source::default() }.open(&())?;
        let format = RowFormat { element: dataset.element(), shape: dataset.shape() };
        let (stride, pixels) =
            (format.stride(), super::padded_rows(&std::fs::read(images)?, dataset.len(), format));
        let window_rows = gpu.binding_limit() / stride;
        let window = |(index, bytes): (usize, &[u8])| {
            let first = index * window_rows;
            Ok(Window { data: gpu.upload(bytes)?, stride, rows: first..first + bytes.len() / stride })
        };
        let windows =
            pixels.chunks(window_rows * stride).enumerate().map(window).collect::<Result<Vec<_>>>()?;

        let (labels, class_counts) = (&gpu.upload(dataset.labels().classes())?, dataset.labels().counts());
        let samples = Samples { format, scale: dataset.scale(), labels, class_counts };
        for method in [Method::Centmax, Method::Spread] {
            let options =
                Options { method, keep: Keep::Fraction("0.3".parse()?), ranks: false, ..Options::default() };
            let name = format!("select {method}");
            if let Some(resident) =
                self.case(&name, |recording| select::record(recording, samples, &windows, &options))?
            {
                let mut kept = gpu.download(&resident.kept)?;
                kept.sort_unstable();
                assert!(kept == select::select(gpu, &dataset, &options, &())?.indices, "{name} is wrong");
            }
        }

        let mut setup = Recording::new(gpu);
        let lengths: Vec<_> = windows.iter().map(|window| window.rows.len() as u32).collect();
        let groups = ClassGroups::record(&mut setup, labels, class_counts.len(), &lengths)?;
        let pivots = Pivots::new(gpu, format, dataset.scale(), class_counts)?;
        let average = |recording: &mut Recording| {
            pivots.clear(recording);
            windows.iter().try_for_each(|window| pivots.add(recording, window, &groups))?;
            pivots.finish(recording)
        };
        average(&mut setup)?;
        gpu.run(&setup)?;
        self.case("pivots", average)?;

        let (products, centered) = (gpu.buffer(dataset.len())?, gpu.buffer(windows[0].data.len())?);
        self.case("score", |recording| {
            windows
                .iter()
                .try_for_each(|window| kernels::score(recording, window, &groups, &pivots, &products))
        })?;
        self.case("center", |recording| {
            windows
                .iter()
                .try_for_each(|window| kernels::center(recording, window, format, &centered).map(drop))
        })?;
        Ok(())
    }

    /// Sorts and selects from f32 keys that are uniform in 0..1, with their positions as values.
    pub fn pairs(&self, size: &str, lengths: &[u32], keeps: &[(&str, u32)]) -> Result {
        let (gpu, len) = (&self.gpu, lengths[0] as usize);
        let mut rng = fastrand::Rng::with_seed(0);
        let keys: Vec<f32> = (0..len * lengths.len()).map(|_| rng.f32()).collect();
        let expected = std::cell::LazyCell::new(|| {
            let mut order: Vec<u32> = (0..keys.len() as u32).collect();
            let descending = |&a: &u32, &b: &u32| keys[b as usize].total_cmp(&keys[a as usize]);
            order.chunks_mut(len).for_each(|segment| segment.sort_by(descending));
            order
        });
        let input = Segmented { keys: &gpu.upload(&keys)?, values: None, lengths, order: Order::Descending };
        let output = Pairs::new(gpu, keys.len())?;

        if self.case(&format!("sort {size}"), |recording| kernels::sort(recording, input, &output))?.is_some()
        {
            assert!(gpu.download(&output.values)? == *expected, "the sort is wrong");
        }
        for &(label, keep) in keeps {
            let counts = vec![keep; lengths.len()];
            let name = format!("top {label} of {size}");
            if self.case(&name, |recording| kernels::top_k(recording, input, &counts, &output))?.is_some() {
                let mut best: Vec<_> =
                    expected.chunks(len).flat_map(|order| &order[..keep as usize]).copied().collect();
                let mut found = gpu.download(&output.values.first(best.len())?)?;
                best.sort_unstable();
                found.sort_unstable();
                assert!(found == best, "{name} is wrong");
            }
        }
        Ok(())
    }
}
