//! Local entropy, histograms and surprisal.

use std::path::Path;

use gpu_entsel::gpu::Buffer;
use gpu_entsel::kernels::{
    Histograms, ImageRun, Images, LocalEntropy, MAX_FEATURES, RowFormat, Surprisal, Window,
};
use gpu_entsel::{Element, Levels, Shape};

use super::{Bench, Result};

impl Bench {
    /// The file is N × H × W × C, and fits one binding. After a case comes its mean, for the peers to check.
    pub fn measures(&self, path: &Path) -> Result {
        let (gpu, file) = (&self.gpu, std::fs::read(path)?);
        let [count, height, width, channels] =
            [1, 2, 3, 4].map(|word| u32::from_be_bytes(file.as_chunks().0[word]) as usize);
        let (shape, levels) = (Shape { height, width, channels }, Levels::Pixels { bits: 8 });
        let format = RowFormat { element: Element::U8, shape };
        let (data, stride) = (gpu.upload(&super::padded_rows(&file, count, format))?, format.stride());
        let runs = vec![ImageRun { stride, images: 0..count, ..ImageRun::single(shape, 0, 0) }];
        let images = Images { data: data.clone(), element: Element::U8, levels, runs };
        let name = |case: &str| format!("{}, {case}", path.file_stem().unwrap_or_default().display());

        for radius in [1, 2, 5, 15] {
            let (name, entropy) =
                (name(&format!("r = {radius}")), LocalEntropy::new(gpu, radius.try_into()?, count)?);
            let ran = self.case(&name, |recording| {
                entropy.clear(recording);
                entropy.add(recording, &images, None)?;
                entropy.finish(recording)
            })?;
            ran.iter().try_for_each(|()| self.print_mean(&name, entropy.means()))?;
        }

        let histograms = Histograms::for_whole(gpu, &images)?;
        let ran = self.case(&name("Shannon and SNR"), |recording| {
            histograms.clear(recording);
            histograms.add(recording, &images)?;
            histograms.finish(recording)
        })?;
        ran.iter().try_for_each(|()| self.print_mean(&name("Shannon and SNR"), histograms.entropies()))?;

        if shape.values() <= MAX_FEATURES {
            let (surprisal, window) =
                (Surprisal::new(gpu, format, levels, count)?, Window { data, stride, rows: 0..count });
            self.case(&name("surprisal"), |recording| {
                surprisal.clear(recording);
                surprisal.count(recording, &window)?;
                surprisal.finish_counts(recording)?;
                surprisal.add(recording, &window)
            })?;
        }
        Ok(())
    }

    fn print_mean(&self, name: &str, values: &Buffer<f32>) -> Result {
        let mean = self.gpu.download(values)?.into_iter().map(f64::from).sum::<f64>() / values.len() as f64;
        println!("{}", serde_json::json!({ "name": name, "mean": mean }));
        Ok(())
    }
}
