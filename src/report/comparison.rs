//! The report of `compare`.

use super::Report;
use super::chart::{Chart, Dot, GREY, Series};
use super::comparison_text::p_value;
use super::page::Block;
use crate::compare::{Comparison, Equal, Estimate, Outcome, Protocol};
use crate::select::Method;

const MOST_FACTS: usize = 6;

type Figure = fn(&Outcome) -> &Estimate;

impl Report {
    /// Of a comparison.
    pub fn of_comparison(comparison: &Comparison) -> Self {
        let (results, is_paper) = (&comparison.results, comparison.protocol == Protocol::Remainder);
        let has_subsets = results.iter().any(|result| result.method.is_some());
        let title = if has_subsets {
            "Which subset trains the best model?"
        } else {
            "Which option trains the best model?"
        };
        let mut report = Self::new("compare", title.into(), comparison.method());
        let mut tested =
            Vec::from_iter(results.iter().filter_map(|result| Some((result, result.accuracy.difference?))));
        tested.sort_by_key(|(result, _)| result.method != Some(Method::Predictive));
        for (result, difference) in tested.into_iter().take(MOST_FACTS) {
            let p = result
                .accuracy
                .p_value
                .map(|p| format!(", p {}{}", if p < 0.001 { "" } else { "= " }, p_value(p)))
                .unwrap_or_default();
            let baseline = result.baseline.as_deref().unwrap_or_default();
            report.fact(
                format!("{:+.2}", 100.0 * difference),
                format!("points for {} against {baseline}{p}", result.full_name()),
            );
        }

        let scored = if is_paper { "the samples that each subset left out" } else { "the test set" };
        let mut text = format!("On {scored}, as the mean over the seeds with its 95% interval.");
        let figures: [(_, Figure); 2] = [
            ("Accuracy in %", |own| &own.accuracy),
            ("Balanced accuracy in %", |own| &own.balanced_accuracy),
        ];
        let mut charts = Vec::new();
        if has_subsets {
            text += match (is_paper, comparison.equal) {
                (true, _) => "",
                (_, Equal::Steps) => " Every subset is trained for the same steps, and so is all the data.",
                (_, Equal::Epochs) => {
                    " Every subset is trained for the same epochs, and all the data for as many steps as each of them."
                }
            };
            charts.extend(figures.map(|(title, figure)| {
                Chart::new(title, "% of the data kept", against_share(results, figure))
            }));
            charts.push(close_up(against_share(results, figures[0].1)));
        } else {
            charts.extend(figures.map(|(title, figure)| against_variant(title, results, figure)));
        }
        report.section(
            "Accuracy",
            text,
            [Block::Charts(charts.into_iter().flatten().collect()), Block::Table(comparison.table())],
        );
        report.section(
            "Learning curves",
            "The mean over the seeds.",
            [Block::Charts(curves(results, is_paper))],
        );
        report
    }
}

/// In the order in which they first occur.
fn distinct<T: PartialEq>(values: impl Iterator<Item = T>) -> Vec<T> {
    values.fold(Vec::new(), |mut distinct, value| {
        distinct.extend((!distinct.contains(&value)).then_some(value));
        distinct
    })
}

/// A line without points, for all results of this one's method and variant.
fn line_of(results: &[Outcome], own: &Outcome) -> Series {
    let kinds = distinct(results.iter().map(|result| (result.method, &result.variant)));
    let colour = match (own.method, &own.variant) {
        (_, Some(_)) => kinds.iter().position(|&kind| kind == (own.method, &own.variant)).unwrap_or_default(),
        (Some(Method::Predictive), _) => 0,
        (Some(Method::Random), _) => 1,
        (Some(Method::Spread), _) => 2,
        (Some(Method::Centmax), _) => 3,
        (None, _) => GREY,
    };
    let has_subsets = kinds.iter().any(|kind| kind.0.is_some());
    let method = has_subsets.then(|| own.method.map_or("all the data".into(), |method| method.to_string()));
    let name = Vec::from_iter(method.into_iter().chain(own.variant.clone())).join(", ");
    Series { name, colour, is_dashed: own.method.is_none() && has_subsets, points: Vec::new() }
}

fn dot(x: f64, estimate: &Estimate) -> Option<Dot> {
    let interval = estimate.interval.map(|ends| ends.map(|end| 100.0 * end.clamp(0.0, 1.0)));
    Some(Dot { x, y: 100.0 * estimate.mean?, interval })
}

fn against_share(results: &[Outcome], figure: Figure) -> Vec<Series> {
    let series = |kind| {
        let own = Vec::from_iter(results.iter().filter(|result| (result.method, &result.variant) == kind));
        let x = |result: &Outcome| 100.0 * f64::from(result.as_long_as.unwrap_or(result.keep));
        let mut series = line_of(results, own[0]);
        series.name.extend(own[0].as_long_as.map(|_| ", for as many steps"));
        series.points.extend(own.iter().filter_map(|result| dot(x(result), figure(result))));
        series
    };
    distinct(results.iter().map(|result| (result.method, &result.variant))).into_iter().map(series).collect()
}

/// Without the worst series, if that one squeezes the others into a third of their chart.
fn close_up(mut series: Vec<Series>) -> Option<Chart> {
    let lowest = |series: &Series| series.points.iter().fold(f64::MAX, |low, dot| low.min(dot.y));
    let highest = series.iter().flat_map(|series| &series.points).fold(f64::MIN, |high, dot| high.max(dot.y));
    let worst =
        series.remove((0..series.len()).min_by(|&a, &b| lowest(&series[a]).total_cmp(&lowest(&series[b])))?);
    let others = series.iter().map(lowest).fold(f64::MAX, f64::min);
    let is_squeezed = series.len() > 2 && highest - lowest(&worst) > 3.0 * (highest - others);
    Chart::new(format!("Accuracy in %, without {}", worst.name), "% of the data kept", series)
        .filter(|_| is_squeezed)
}

fn against_variant(title: &str, results: &[Outcome], figure: Figure) -> Option<Chart> {
    let names = results.iter().map(|result| result.variant.as_deref().unwrap_or_default());
    let (options, values): (Vec<_>, Vec<_>) =
        names.map(|name| name.split_once('=').unwrap_or(("", name))).unzip();
    let series = |(place, result): (usize, &Outcome)| Series {
        points: Vec::from_iter(dot(place as f64, figure(result))),
        ..line_of(results, result)
    };
    let values = Vec::from_iter(values.into_iter().map(String::from));
    Chart::with_categories(title, options.first()?, &values, results.iter().enumerate().map(series).collect())
}

/// A chart for each share: of the validation loss where there is one, and else of the training loss.
fn curves(results: &[Outcome], is_paper: bool) -> Vec<Chart> {
    let validates =
        results.iter().flat_map(|result| &result.epochs).any(|point| point.validation_loss.is_some());
    let chart = |keep| {
        let series = |result: &Outcome| {
            let points = result.epochs.iter().filter_map(|point| {
                let y = if validates { point.validation_loss? } else { point.loss };
                Some(Dot { x: (if is_paper { point.epoch } else { point.step }).into(), y, interval: None })
            });
            let mut series =
                Series { points: points.collect(), is_dashed: false, ..line_of(results, result) };
            if result.as_long_as.is_some() {
                (series.name, series.is_dashed) = (format!("{}, {} steps", series.name, result.steps), true);
            }
            series
        };
        let title = format!("{} loss with {keep} kept", if validates { "Validation" } else { "Training" });
        Chart::new(
            title,
            if is_paper { "epoch" } else { "step" },
            results.iter().filter(|result| result.keep == keep).map(series).collect(),
        )
    };
    distinct(results.iter().map(|result| result.keep)).into_iter().filter_map(chart).collect()
}
