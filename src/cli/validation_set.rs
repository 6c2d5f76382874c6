//! `gpu-entsel validation-set`

use serde::Serialize;

use super::common::{self, Audience, Common, RunSummary};
use super::data_summary::{self, DataSummary};
use super::picking::Picking;
use super::progress::Progress;
use crate::data::{Dataset, Purpose, Source};
use crate::select::{
    Entropies, Fraction, Rule, ValidationOptions, ValidationSet, validation_set, warm_up_validation,
};
use crate::{Levels, Result, Shape};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
#[command(mut_arg("keep", |keep| keep.default_value("0.1")))]
#[command(mut_arg("out", |out| out.default_value("validation.csv")))]
pub struct Args {
    /// Which samples of each class to keep: spread, unless --mass is given
    #[arg(long, value_enum, ignore_case = true)]
    rule: Option<Rule>,

    /// In place of --keep: keep the most probable samples, of any class, until their share of the
    /// probability passes this
    #[arg(long, value_name = "SHARE", conflicts_with_all = ["keep", "count", "balance"], value_parser = parse_mass)]
    mass: Option<Fraction>,

    #[command(flatten)]
    pub picking: Picking,

    #[command(flatten)]
    common: Common,
}

fn parse_mass(text: &str) -> Result<Fraction, &'static str> {
    text.parse().map_err(|_| "give a share of the probability above 0 and up to 1, such as 0.99 or 99%")
}

impl Args {
    /// Why the options cannot go together, if they cannot.
    pub fn conflict(&self) -> Option<&'static str> {
        let other_rule = self.mass.is_some() && self.rule.is_some_and(|rule| rule != Rule::Probable);
        other_rule.then_some("--mass is for the rule `probable`; leave out --rule, or give --keep")
    }
}

pub fn run(mut args: Args, audience: Audience) -> Result<()> {
    let progress = Progress::start();
    let options = ValidationOptions {
        keep: args.picking.keep(),
        rule: args.mass.map_or(args.rule.unwrap_or_default(), |_| Rule::Probable),
        mass: args.mass,
        balance: args.picking.balance,
        center: args.common.center,
    };
    args.common.source.purpose = Purpose::Validation;
    let (gpu, dataset, outputs) =
        args.common.open(&args.picking, &progress, |gpu| warm_up_validation(gpu, &options))?;
    let subset = validation_set(&gpu, &dataset, &options, &progress)?;
    outputs.write(&dataset, &subset.selected, &subset.indices, &progress, |out| {
        subset.write_csv(&dataset, out)
    })?;

    let summary = Summary {
        overall: subset.overall,
        classes: subset.classes.len(),
        rule: options.rule,
        mass: options.mass,
        data: DataSummary::of(dataset.roster()),
        shape: dataset.shape(),
        levels: dataset.levels(),
        out: args.picking.out.path.display().to_string(),
        run: RunSummary::new(&gpu, &progress, notes(&dataset, &args.common.source, options.rule, &subset)),
        per_class: subset.classes.iter().map(|(label, entropies)| Class { label, entropies }).collect(),
    };
    summary.run.print(audience, &summary, || summary.lines(&dataset, &args))?;
    common::close(gpu, dataset);
    Ok(())
}

#[derive(Serialize)]
struct Summary<'a> {
    #[serde(flatten)]
    overall: Entropies,
    classes: usize,
    rule: Rule,
    mass: Option<Fraction>,
    #[serde(flatten)]
    data: DataSummary<'a>,
    shape: Shape,
    levels: Levels,
    out: String,
    #[serde(flatten)]
    run: RunSummary<'a>,
    per_class: Vec<Class<'a>>,
}

#[derive(Serialize)]
struct Class<'a> {
    label: &'a str,
    #[serde(flatten)]
    entropies: &'a Entropies,
}

impl Summary<'_> {
    fn lines(&self, dataset: &Dataset, args: &Args) -> Vec<String> {
        let Entropies { samples, kept, entropy_bits, subset_entropy_bits, .. } = self.overall;
        let mut lines = data_summary::lines(dataset.roster(), &self.shape.to_string());
        lines.push(format!("levels   {}", self.levels));
        let rows = self.per_class.iter().map(|Class { label, entropies: class }| {
            let subset = class.subset_entropy_bits.map_or("none".into(), |bits| format!("{bits:.4}"));
            let all = format!("{:.4}", class.entropy_bits);
            [label.to_string(), class.samples.to_string(), class.kept.to_string(), all, subset]
        });
        let header = ["class", "samples", "kept", "entropy (bits a feature)", "of the kept"];
        lines.extend(data_summary::class_table(header, &[1, 2, 3, 4], rows, None));

        let mass = self.mass.map(|mass| format!(", up to a mass of {}", f64::from(mass))).unwrap_or_default();
        let subset_bits = subset_entropy_bits.unwrap_or(0.0);
        let change = 100.0 * (subset_bits - entropy_bits) / entropy_bits.max(f64::MIN_POSITIVE);
        lines.extend([
            format!("kept     {} by {}{mass}", data_summary::share(kept, samples), self.rule),
            format!("entropy  {entropy_bits:.6} bits a feature in the data, {subset_bits:.6} in the subset ({change:+.3}%)"),
        ]);
        lines.extend(self.run.lines());
        lines.extend(args.picking.lines(kept, samples));
        lines
    }
}

fn notes(dataset: &Dataset, source: &Source, rule: Rule, subset: &ValidationSet) -> Vec<String> {
    let mut notes = data_summary::notes(dataset.roster());
    notes.extend(data_summary::unused_scale(source, &[dataset.levels()]));
    if dataset.origin().located.unfit_split().is_some() {
        notes.push(
            "this is a training split, the only one there; validate on samples that a model has not seen"
                .into(),
        );
    }
    if rule == Rule::Probable && subset.overall.kept < subset.overall.samples {
        notes.push("the most probable samples are the easy ones, so accuracy on them overstates a model; spread does not".into());
    }
    let empty = subset.classes.iter().filter(|(_, class)| class.kept == 0).count();
    if empty > 0 {
        let classes = subset.classes.len();
        notes.push(format!(
            "--mass keeps nothing of {empty} of the {classes} classes; --keep gives each its share"
        ));
    }
    notes
}
