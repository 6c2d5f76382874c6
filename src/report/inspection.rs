//! The report of `inspect`.

use super::histogram::Histogram;
use super::page::{Block, Exhibit, MOST_CLASSES, only_the_first};
use super::picture::{self, natural, viridis};
use super::text::{brief_name, spelled};
use super::{Report, Table};
use crate::data::{Roster, Thumbnail};
use crate::error::ensure;
use crate::inspect::{ClassStatistics, Inspection, Spread};
use crate::measure::Measures;
use crate::{Result, Shape};

const PICTURE_BYTES: usize = 60_000;
const MOST_ROWS: usize = 50;

impl Report {
    /// Of an inspection of these samples. Its [`gallery`](crate::inspect::Options::gallery) supplies the pictures.
    pub fn of_inspection(roster: &Roster, inspection: &Inspection) -> Result<Self> {
        let Inspection { samples, smallest_shape, largest_shape, overall, ebcle, radius, .. } = inspection;
        ensure!(inspection.measures.len() == roster.len(), "a report needs an inspection of those samples");
        let mut shapes = vec![spelled(*smallest_shape), spelled(*largest_shape)];
        shapes.dedup();
        let mut about = vec![
            ("data", roster.origin().place()),
            ("samples", format!("{samples} of {}", shapes.join(" to "))),
        ];
        let (resnet, densenet, resnext) = (ebcle.resnet.depth, ebcle.densenet.depth, ebcle.resnext.depth);
        about.extend(radius.map(|_| {
            ("depth", format!("ResNet-{resnet}, DenseNet-{densenet} or ResNeXt-{resnext}, by EBCLE"))
        }));
        let title =
            format!("The information in {samples} {}", if *samples == 1 { "sample" } else { "samples" });
        let mut report = Self::new("inspect", title, about);

        if let Some((bits, radius)) = overall.local_entropy_bits.zip(*radius) {
            report.fact(format!("{bits:.3} bits"), format!("local entropy at radius\u{a0}{radius}"));
        }
        report.fact(format!("{:.3} nats", overall.shannon_entropy_nats), "Shannon entropy");
        overall.snr.into_iter().for_each(|snr| report.fact(format!("{snr:.3}"), "signal to noise"));
        report.fact(inspection.duplicate_of.iter().flatten().count(), "samples repeat an earlier one");
        report.fact(inspection.constant.len(), "constant samples");

        report.add_maps(roster, inspection)?;
        let histogram = |name, measure: fn(&Measures) -> Option<f64>| {
            let values = inspection.measures.iter().filter_map(measure).map(|value| (value, true));
            values.clone().next().map(|_| Histogram::new(name, values))
        };
        let histograms = [
            histogram("local entropy (bits)", |own| own.local_entropy_bits.map(f64::from)),
            histogram("Shannon entropy (nats)", |own| Some(own.shannon_entropy_nats.into())),
            histogram("SNR", |own| own.snr),
        ];
        if *samples > 1 {
            let text = format!(
                "How the measures are spread over all samples, and within each class.{}",
                only_the_first(inspection.classes)
            );
            let blocks = [
                Block::Histograms(histograms.into_iter().flatten().collect()),
                Block::Table(class_table(inspection)),
            ];
            report.section("Measures", text, blocks);
        }
        report.add_findings(roster, inspection).map(|()| report)
    }

    fn add_maps(&mut self, roster: &Roster, inspection: &Inspection) -> Result<()> {
        let Some(radius) = inspection.radius.filter(|_| !inspection.gallery.maps.is_empty()) else {
            return Ok(());
        };
        let exhibit = |&(sample, ref image, ref map): &(usize, Thumbnail, Thumbnail)| {
            let pictures = vec![
                picture::whole(image, natural, PICTURE_BYTES)?,
                picture::whole(map, viridis, PICTURE_BYTES)?,
            ];
            let bits = format!("{:.3} bits", inspection.local_entropy_of(sample));
            let class =
                (!roster.labels().is_none()).then(|| format!("class {}", roster.labels().name_of(sample)));
            let lines = [Some(bits), class, Some(brief_name(roster, roster.index_of(sample)))];
            Ok(Exhibit { pictures, lines: lines.into_iter().flatten().collect() })
        };
        let ramp = Thumbnail {
            shape: Shape::vector(256),
            values: (0..=255).map(|step| step as f32 / 255.0).collect(),
        };
        let blocks = [
            Block::Gallery(inspection.gallery.maps.iter().map(exhibit).collect::<Result<_>>()?),
            Block::Scale {
                picture: picture::whole(&ramp, viridis, PICTURE_BYTES)?,
                end: format!("{:.2} bits", radius.most_bits()),
            },
        ];
        let text = "Samples from the lowest local entropy to the highest, each beside the entropy around each of its pixels.";
        self.section("Entropy maps", text, blocks);
        Ok(())
    }

    fn add_findings(&mut self, roster: &Roster, inspection: &Inspection) -> Result<()> {
        let Inspection { duplicates, constant, gallery, .. } = inspection;
        let member = |index: u32, label: &str| {
            vec![("sample".into(), brief_name(roster, index)), ("class".into(), label.into())]
        };
        if !duplicates.is_empty() {
            let exhibit = |(group, picture): &(usize, Thumbnail)| {
                let group = &duplicates[*group];
                let mut lines = vec![format!(
                    "{} copies{}",
                    group.indices.len(),
                    if group.conflicting { ", labels differ" } else { "" }
                )];
                let copy = |(&index, label)| {
                    let name = brief_name(roster, index);
                    if group.conflicting { format!("{name} as {label}") } else { name }
                };
                lines.extend(group.indices.iter().zip(&group.labels).take(3).map(copy));
                Ok(Exhibit {
                    pictures: vec![picture::strip(std::slice::from_ref(picture), PICTURE_BYTES)?],
                    lines,
                })
            };
            let exhibits = gallery.duplicates.iter().map(exhibit).collect::<Result<Vec<_>>>()?;
            let conflicting = duplicates.iter().filter(|group| group.conflicting).count();
            let text = format!(
                "Groups of samples with exactly the same values: {}, of which {conflicting} with different labels. The option --out lists them all.",
                duplicates.len()
            );
            self.section("Duplicates", text, (!exhibits.is_empty()).then_some(Block::Gallery(exhibits)));
        }
        if !constant.is_empty() {
            let row = |&index: &u32| {
                member(index, roster.sample_at(index).map_or("", |sample| roster.labels().name_of(sample)))
            };
            let caption = if constant.len() > MOST_ROWS {
                format!("and {} more", constant.len() - MOST_ROWS)
            } else {
                String::new()
            };
            let table = Table::new(constant.iter().take(MOST_ROWS).map(row).collect(), 2, caption);
            self.section(
                "Constant samples",
                "All the values of each of these are the same.",
                [Block::Table(table)],
            );
        }
        Ok(())
    }
}

fn class_table(inspection: &Inspection) -> Table {
    let row = |ClassStatistics { label, samples, statistics }: &ClassStatistics| {
        let cell = |name: &str, mean: Option<f64>, spread: Option<Spread>| {
            (
                name.into(),
                mean.zip(spread)
                    .map(|(mean, spread)| format!("{mean:.3} ± {:.3}", spread.std))
                    .unwrap_or_default(),
            )
        };
        vec![
            ("class".into(), label.clone()),
            ("samples".into(), samples.to_string()),
            cell("local entropy", statistics.local_entropy_bits, statistics.spread.local_entropy_bits),
            cell(
                "Shannon entropy",
                Some(statistics.shannon_entropy_nats),
                statistics.spread.shannon_entropy_nats,
            ),
            cell("SNR", statistics.snr, statistics.spread.snr),
        ]
    };
    Table::new(
        inspection.per_class.iter().take(MOST_CLASSES).map(row).collect(),
        1,
        "the mean ± the standard deviation",
    )
}
