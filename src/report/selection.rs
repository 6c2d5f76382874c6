//! The report of `select`.

use rayon::prelude::*;

use super::histogram::Histogram;
use super::page::{Block, ClassCard, Exhibit, MOST_CLASSES, Strip, only_the_first};
use super::text::{brief_name, percent, spelled};
use super::{Report, picture};
use crate::data::Dataset;
use crate::error::ensure;
use crate::select::{Guidance, Method, Selection};
use crate::{Monitor, Result};

/// What the pictures of all classes may take, which leaves room under 10 MB for their text.
const CLASS_BYTES: usize = 6_000_000;
const MOST_EXHIBITS: usize = 48;
const EXHIBIT_SIDE: usize = 96;
const EXHIBIT_BYTES: usize = 10_000;

impl Report {
    /// Of a selection from this data set that has its [`pivots`](crate::select::Options::pivots).
    pub fn of_selection(dataset: &Dataset, selection: &Selection, monitor: &dyn Monitor) -> Result<Self> {
        let (samples, kept, classes) = (dataset.len(), selection.indices.len(), selection.classes.len());
        let pivots = selection.pivots.as_deref().unwrap_or_default();
        ensure!(
            selection.selected.len() == samples && pivots.len() == classes * dataset.shape().values(),
            "a report needs a selection from that data set, with its pivots"
        );
        let rule = match selection.method {
            Method::Predictive => {
                "what a briefly trained network finds hard but learnable, evenly spread over each class"
            }
            Method::Spread => "evenly spaced ranks of each class's scores",
            Method::Centmax => "the highest scores of each class",
            Method::Random => "a seeded draw from each class",
        };
        let about = vec![
            ("data", dataset.origin().place()),
            ("samples", format!("{samples} of {}", spelled(dataset.shape()))),
            ("method", format!("{}: {rule}", selection.method)),
        ];
        let mut report = Self::new("select", format!("{kept} of {samples} samples kept"), about);
        report.fact(percent(kept as f64 / samples as f64), "kept");
        report.fact(classes, if classes == 1 { "class" } else { "classes" });
        if let Some((guidance, suspects)) = selection.guidance.as_ref().zip(selection.suspects()) {
            report.fact(
                percent(guidance.check.balanced_accuracy),
                "balanced accuracy of the proxy, on unseen samples",
            );
            report.fact(suspects, if suspects == 1 { "suspect label" } else { "suspect labels" });
            report.add_suspects(dataset, guidance)?;
        }

        let members = dataset.labels().members(0..samples as u32);
        let shown = classes.min(MOST_CLASSES);
        let cards = Cards { dataset, selection, pivots, bytes: CLASS_BYTES / shown };
        let card = |class: usize| {
            monitor.checkpoint("drawing", class, shown).and_then(|()| cards.card(class, &members[class]))
        };
        let text = format!(
            "Each class has its pivot, which is the mean of its samples, and kept and dropped samples from the lowest \
             cEntMax score to the highest. The histogram of the scores shows the kept ones in blue.{}{}",
            if dataset.has_images() { "" } else { " Each feature vector is folded into a square." },
            only_the_first(classes)
        );
        report.section(
            "Classes",
            text,
            [Block::Classes((0..shown).into_par_iter().map(card).collect::<Result<_>>()?)],
        );
        Ok(report)
    }

    fn add_suspects(&mut self, dataset: &Dataset, guidance: &Guidance) -> Result<()> {
        let mut suspects = Vec::from_iter((0..dataset.len()).filter(|&sample| guidance.suspects[sample]));
        suspects
            .sort_by(|&a, &b| guidance.label_probabilities[a].total_cmp(&guidance.label_probabilities[b]));
        let predicted = |sample: usize| dataset.labels().names()[guidance.predicted[sample] as usize].clone();
        let Some(gallery) =
            disagreements(dataset, suspects.iter().map(|&sample| (sample, predicted(sample))))?
        else {
            return Ok(());
        };
        let text = format!(
            "The proxy confidently contradicts these labels, most of all the first. Some will be hard and not wrong, so look before changing one.{}",
            if suspects.len() > MOST_EXHIBITS { " The selection's CSV marks them all." } else { "" }
        );
        self.section("Suspect labels", text, [gallery]);
        Ok(())
    }
}

/// The first of these samples, each with its label and what a network takes it for.
pub(super) fn disagreements(
    dataset: &Dataset,
    samples: impl Iterator<Item = (usize, String)>,
) -> Result<Option<Block>> {
    let exhibit = |(sample, predicted): (usize, String)| {
        let picture = picture::strip(&[dataset.thumbnail(sample, EXHIBIT_SIDE)?], EXHIBIT_BYTES)?;
        let (given, name) =
            (dataset.labels().name_of(sample), brief_name(dataset.roster(), dataset.index_of(sample)));
        Ok(Exhibit {
            pictures: vec![picture],
            lines: vec![format!("given {given}"), format!("predicted {predicted}"), name],
        })
    };
    let exhibits = samples.take(MOST_EXHIBITS).map(exhibit).collect::<Result<Vec<_>>>()?;
    Ok((!exhibits.is_empty()).then_some(Block::Gallery(exhibits)))
}

struct Cards<'a> {
    dataset: &'a Dataset,
    selection: &'a Selection,
    pivots: &'a [f32],
    /// For the pictures of each.
    bytes: usize,
}

impl Cards<'_> {
    fn card(&self, class: usize, members: &[u32]) -> Result<ClassCard> {
        let Self { dataset, selection: Selection { scores, selected, classes, .. }, .. } = self;
        let is_roomy = self.bytes > 30_000;
        let (tiles, side) = if is_roomy { (8, 64) } else { (6, 32) };
        let mut ascending = Vec::from_iter(members.iter().map(|&sample| sample as usize));
        ascending.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));

        let strip = |name, samples: Vec<usize>| {
            let count = tiles.min(samples.len());
            let shown = (0..count).map(|place| samples[(2 * place + 1) * samples.len() / (2 * count)]);
            let thumbnails =
                shown.clone().map(|sample| dataset.thumbnail(sample, side)).collect::<Result<Vec<_>>>()?;
            let tip = |index| {
                if is_roomy { brief_name(dataset.roster(), index) } else { format!("sample {index}") }
            };
            Ok(Strip {
                name,
                picture: picture::strip(&thumbnails, self.bytes * 2 / 5)?,
                tips: shown.map(|sample| tip(dataset.index_of(sample))).collect(),
                percent: (100 * count) as f32 / tiles as f32,
            })
        };
        let (kept, dropped): (Vec<_>, Vec<_>) = ascending.iter().partition(|&&sample| selected[sample]);
        let strips =
            [("kept", kept), ("dropped", dropped)].into_iter().filter(|(_, samples)| !samples.is_empty());

        let (len, divisor) = (dataset.shape().values(), dataset.scale().divisor);
        let unscaled =
            self.pivots[class * len..][..len].iter().map(|&value| (f64::from(value) * divisor) as f32);
        let pivot = dataset.thumbnail_of(&Vec::from_iter(unscaled), side);
        let own = &classes[class];
        let suspects = own.suspects.filter(|&count| count > 0).map(|count| format!(", {count} suspect"));
        Ok(ClassCard {
            label: if own.label.is_empty() { "all".into() } else { own.label.clone() },
            summary: format!("{} of {} kept{}", own.kept, own.samples, suspects.unwrap_or_default()),
            pivot: picture::strip(&[pivot], self.bytes / 5)?,
            strips: strips.map(|(name, samples)| strip(name, samples)).collect::<Result<_>>()?,
            scores: Histogram::new(
                "score",
                ascending.iter().map(|&sample| (scores[sample], selected[sample])),
            ),
        })
    }
}
