//! The report of `diagnose`, and the table that it shares with the terminal.

use super::chart::{Chart, GREY, Series};
use super::page::{Block, Exhibit};
use super::picture::{self, natural, viridis};
use super::text::{percent, spelled};
use super::{Report, Table};
use crate::Result;
use crate::diagnose::{Diagnosis, Information, Layer};
use crate::nn::Model;
use crate::train::Examples;

const MOST_PICTURED: usize = 60;
const PICTURE_BYTES: usize = 24_000;

impl Diagnosis {
    pub(crate) fn table(&self) -> Table {
        let figure = |figure: Option<f64>| figure.map(|figure| format!("{figure:.3}")).unwrap_or_default();
        let row = |name: &str, own: &Information, layer: Option<&Layer>| {
            let cells = [
                ("layer", name.to_owned()),
                ("shape", format!("{:#}", own.shape)),
                ("entropy", figure(Some(own.local_entropy_bits))),
                ("SNR", figure(own.snr)),
                ("kernel entropy", figure(layer.and_then(|layer| layer.kernel_entropy_bits))),
                ("saturated", layer.map(|layer| percent(layer.saturated_share)).unwrap_or_default()),
            ];
            cells.map(|(name, cell)| (name.into(), cell)).into()
        };
        let layers = self.layers.iter().map(|layer| row(&layer.name, &layer.activations, Some(layer)));
        let caption =
            format!("the activations of {} samples after ReLU, with local entropies in bits", self.samples);
        Table::new(std::iter::once(row("input", &self.input, None)).chain(layers).collect(), 2, caption)
    }
}

impl Report {
    /// Of a model's diagnosis on these examples.
    pub fn of_diagnosis(diagnosis: &Diagnosis, model: &Model, examples: &Examples) -> Result<Self> {
        let dataset = examples.dataset();
        let mut about = vec![
            ("data", format!("{} samples of {}", diagnosis.samples, dataset.origin().place())),
            ("verdict", format!("{}: {}", diagnosis.verdict, diagnosis.reason)),
        ];
        about.extend(diagnosis.advice.iter().map(|advice| ("advice", advice.clone())));
        let title = format!("Inside {} on {}", model.architecture, spelled(model.input.shape));
        let mut report = Self::new("diagnose", title, about);
        report.fact(diagnosis.verdict, "the verdict");
        if let Some(accuracies) = diagnosis.accuracies {
            report.fact(percent(accuracies.training_accuracy), "training accuracy");
            accuracies
                .validation_accuracy
                .into_iter()
                .for_each(|own| report.fact(percent(own), "validation accuracy"));
        }
        report.fact(
            diagnosis.depth.depth,
            format!("layers, where EBCLE calls for {}", diagnosis.depth.ebcle_depth),
        );

        let series = |name, colour, figure: &dyn Fn(&Layer) -> Option<f64>| {
            let places = (1..).map(f64::from).zip(&diagnosis.layers);
            Series::new(name, colour, places.filter_map(|(place, layer)| Some((place, figure(layer)?))))
        };
        let of_input = |figure: Option<f64>| Series { is_dashed: true, ..series("input", GREY, &|_| figure) };
        let entropies = vec![
            series("activations", 0, &|layer| Some(layer.activations.local_entropy_bits)),
            series("kernels", 1, &|layer| layer.kernel_entropy_bits),
            of_input(Some(diagnosis.input.local_entropy_bits)),
        ];
        let snrs =
            vec![series("activations", 0, &|layer| layer.activations.snr), of_input(diagnosis.input.snr)];
        let charts = [
            Chart::new("Local entropy in bits", "convolution", entropies),
            Chart::new("SNR", "convolution", snrs),
        ];
        report.section(
            "Information, layer by layer",
            "ReLU alone lowers both measures, so a drop is no fault by itself. A saturated channel is constant in all samples.",
            [Block::Charts(charts.into_iter().flatten().collect()), Block::Table(diagnosis.table())],
        );

        let sample =
            picture::whole(&dataset.thumbnail(examples.samples()[0] as usize, 128)?, natural, PICTURE_BYTES)?;
        let exhibit = |layer: &Layer| {
            let pictures = vec![
                picture::mosaic(&layer.maps, viridis, PICTURE_BYTES)?,
                picture::mosaic(&layer.kernels, natural, PICTURE_BYTES)?,
            ];
            let sizes = format!("{:#}, by kernels of {1}×{1}", layer.activations.shape, layer.kernel);
            Ok(Exhibit { pictures, lines: vec![layer.name.clone(), sizes] })
        };
        let pictured = diagnosis.layers.iter().step_by(diagnosis.layers.len().div_ceil(MOST_PICTURED).max(1));
        report.section(
            "Feature maps and kernels",
            "What a layer's first channels make of one sample, and their kernels for the colours or for the first input. \
             Each map has its own scale, and a weight of zero is mid-grey.",
            [
                Block::Gallery(vec![Exhibit { pictures: vec![sample], lines: vec!["input".into()] }]),
                Block::Gallery(pictured.map(exhibit).collect::<Result<_>>()?),
            ],
        );
        Ok(report)
    }
}
