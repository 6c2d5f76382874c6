//! An inspection, for a person.

use crate::Shape;
use crate::cli::data_summary;
use crate::data::{Roster, Source};
use crate::design::Ebcle;
use crate::inspect::{Duplicates, Inspection, Spread, Statistics};
use crate::measure::Measures;
use crate::report::sample_name;

/// Of each sort of finding.
const EXAMPLES: usize = 3;

/// The samples' `shape` is missing if they differ in it.
pub fn lines(inspection: &Inspection, roster: &Roster, shape: Option<Shape>) -> Vec<String> {
    let Inspection { smallest_shape, largest_shape, levels, radius, .. } = inspection;
    let spelled =
        |shape: &Shape| if radius.is_some() { format!("{shape:#}") } else { format!("{shape} values") };
    let sizes = format!("several sizes, from {} to {}", spelled(smallest_shape), spelled(largest_shape));
    let mut lines = data_summary::lines(roster, &shape.as_ref().map_or(sizes, spelled));
    lines.push(format!("levels   {}", Vec::from_iter(levels.iter().map(ToString::to_string)).join(", or ")));
    lines.extend(table(inspection));

    let Ebcle { blocks, resnet, densenet, resnext } = inspection.ebcle;
    let (resnet, densenet, resnext) = (resnet.depth, densenet.depth, resnext.depth);
    let blocks = counted(blocks as usize, "block");
    let depth = format!(
        "depth    {blocks} a stage by EBCLE: ResNet-{resnet}, DenseNet-{densenet} or ResNeXt-{resnext}"
    );
    // These networks take images.
    lines.extend(radius.map(|_| depth));
    lines.extend(findings(inspection, roster));
    lines
}

fn table(inspection: &Inspection) -> Vec<String> {
    let row = |label: &str, samples: usize, statistics: &Statistics| {
        let cell = |mean: Option<f64>, spread: Option<Spread>| match mean.zip(spread) {
            Some((mean, _)) if inspection.samples == 1 => format!("{mean:.4}"),
            Some((mean, spread)) => format!("{mean:.4} ± {:.4}", spread.std),
            None => "none".into(),
        };
        [
            label.to_owned(),
            samples.to_string(),
            cell(statistics.local_entropy_bits, statistics.spread.local_entropy_bits),
            cell(Some(statistics.shannon_entropy_nats), statistics.spread.shannon_entropy_nats),
            cell(statistics.snr, statistics.spread.snr),
        ]
    };
    let radius = inspection.radius.map(|radius| format!(", r = {radius}")).unwrap_or_default();
    let header =
        ["class", "samples", &format!("local entropy{radius} (bits)"), "Shannon entropy (nats)", "SNR"];
    let classes = inspection.per_class.iter();
    let rows = classes.map(|class| row(&class.label, class.samples as usize, &class.statistics));
    data_summary::class_table(
        header,
        &[1, 2, 3, 4],
        rows,
        Some(row("all classes", inspection.samples, &inspection.overall)),
    )
}

fn findings(inspection: &Inspection, roster: &Roster) -> Vec<String> {
    let members = |group: &Duplicates| {
        let member = |(&index, label): (_, &String)| match group.conflicting {
            true => format!("{} as `{label}`", sample_name(roster, index)),
            false => sample_name(roster, index),
        };
        // Other labels first, so that a long group still shows its conflict.
        let mut members = Vec::from_iter(group.indices.iter().zip(&group.labels));
        members[1..].sort_by_key(|&(_, label)| *label == group.labels[0]);
        let shown = Vec::from_iter(members.iter().copied().take(EXAMPLES).map(member)).join(" = ");
        if members.len() > EXAMPLES {
            format!("{shown}, and {} more", members.len() - EXAMPLES)
        } else {
            shown
        }
    };

    let mut lines = Vec::new();
    let mut finding = |count: usize, headline: String, examples: &mut dyn Iterator<Item = String>| {
        if count > 0 {
            lines.push(format!("look at  {headline}"));
            let mut examples = examples.map(|example| format!("           {example}"));
            lines.extend(examples.by_ref().take(EXAMPLES));
            lines.extend(
                examples.next().map(|_| "           and more; --out and --json list them all".into()),
            );
        }
    };
    let constant = inspection.constant.len();
    let names = &mut inspection.constant.iter().map(|&index| sample_name(roster, index));
    finding(constant, format!("{}, left out of the SNR", counted(constant, "constant sample")), names);
    let mut repeats = |conflicting: bool, labels: &str| {
        let groups = || inspection.duplicates.iter().filter(|group| group.conflicting == conflicting);
        let (count, samples) = (groups().count(), groups().map(|group| group.indices.len()).sum::<usize>());
        let headline = format!("{} of exact duplicates{labels} ({samples} samples)", counted(count, "group"));
        finding(count, headline, &mut groups().map(members));
    };
    repeats(false, "");
    repeats(true, " with different labels");
    if lines.is_empty() {
        lines.push("look at  nothing: no sample is constant, and none is a duplicate".into());
    }
    lines
}

pub fn notes(inspection: &Inspection, roster: &Roster, source: &Source) -> Vec<String> {
    let mut notes = data_summary::notes(roster);
    let (shape, samples) = (inspection.largest_shape, inspection.samples);
    if inspection.radius.is_none() {
        notes.push(
            "feature vectors have no local entropy; if they are images, --shape gives their sizes".into(),
        );
    }
    let origin = roster.origin();
    if matches!((shape.width, shape.channels), (3 | 4, 1))
        && shape.height > 4
        && origin.labels.is_none()
        && !origin.has_image_files
    {
        notes.push(format!(
            "if this is one picture of {samples}×{shape}, save it as an image, or with a first axis of 1"
        ));
    }
    let is_flattened = |measures: &&Measures| measures.shannon_entropy_nats == 0.0 && measures.snr.is_some();
    let flattened = inspection.measures.iter().filter(is_flattened).count();
    if flattened > 0 {
        notes.push(format!(
            "the values of {} differ but share one grey level; levels span the whole data set, so clip any outliers",
            counted(flattened, "sample")
        ));
    }
    notes.extend(data_summary::unused_scale(source, &inspection.levels));
    notes
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
