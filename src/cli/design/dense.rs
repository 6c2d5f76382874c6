//! `gpu-entsel design dense`

use serde::Serialize;

use super::ModelOut;
use crate::Result;
use crate::cli::common::Audience;
use crate::cli::progress::Progress;
use crate::cli::terminal;
use crate::data::Located;
use crate::design::dense::{Design, Options, Scored, ScoredStage, design};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    #[command(flatten)]
    options: Options,

    #[command(flatten)]
    out: ModelOut,

    /// Every command takes these two, though this one draws nothing and needs no device.
    #[arg(long, hide = true)]
    seed: Option<u64>,

    #[arg(long, hide = true)]
    device: Option<String>,
}

pub fn run(args: &Args, audience: Audience) -> Result<()> {
    let progress = Progress::start();
    let out = args.out.check(&Located::default())?;
    let design = design(&args.options, &progress)?;
    progress.clear();
    out.write(&progress, |out| out.write_all(design.network.architecture().to_json().as_bytes()))?
        .commit()?;

    let summary = Summary { design, out: args.out.file.display().to_string(), seconds: progress.seconds() };
    match audience {
        Audience::Program => terminal::print_json(&summary),
        _ => terminal::print_lines(&summary.lines()),
    }
}

#[derive(Serialize)]
struct Summary {
    #[serde(flatten)]
    design: Design,
    out: String,
    seconds: f64,
}

fn stage_table(network: &Scored) -> Vec<String> {
    let header = [
        "stage",
        "side",
        "width",
        "layers",
        "growth",
        "kernel",
        "entropy",
        "residual",
        "parameters",
        "operations",
    ];
    let row = |(place, &ScoredStage { stage, side, entropy, cost }): (usize, _)| {
        let shape = [place + 1, side, stage.width, stage.layers, stage.growth, stage.kernel]
            .map(|count| count.to_string());
        let residual = network.fit.residuals[place];
        let figures = [
            format!("{entropy:.2}"),
            format!("{residual:+.3}"),
            cost.parameters.to_string(),
            cost.macs.to_string(),
        ];
        shape.into_iter().chain(figures)
    };
    terminal::table(&header, &Vec::from_iter(0..header.len()), network.stages.iter().enumerate().map(row))
}

fn totals_table(Design { network, densenet_121, .. }: &Design) -> Vec<String> {
    let header = ["network", "depth", "a", "b", "worst residual", "objective", "parameters", "operations"];
    let row = |(name, Scored { depth, cost, fit, objective, .. }): (&str, &Scored)| {
        let worst = fit.residuals.into_iter().map(f64::abs).fold(0.0, f64::max);
        let fit = [
            format!("{:.2}", fit.a),
            format!("{:.3}", fit.b),
            format!("{worst:.3}"),
            format!("{objective:.2}"),
        ];
        [name.into(), depth.to_string()]
            .into_iter()
            .chain(fit)
            .chain([cost.parameters, cost.macs].map(|count| count.to_string()))
    };
    let rows = [("this design", network), ("DenseNet-121", densenet_121)].into_iter().map(row);
    terminal::table(&header, &Vec::from_iter(1..header.len()), rows)
}

impl Summary {
    fn lines(&self) -> Vec<String> {
        let Design { network, optimal, bound, gap, task, most_parameters, most_macs, .. } = &self.design;
        let proof = match optimal {
            true => "optimal: no design within these limits scores higher".into(),
            false => format!(
                "stopped at --time-limit; no design scores over {bound:.2}, which is {:.2}% more",
                100.0 * gap
            ),
        };
        let operations = most_macs.map_or("any number of".into(), |macs| macs.to_string());
        let mut lines = vec![
            format!("for      images of {0}×{0}×{1} in {2} classes", task.side, task.channels, task.classes),
            format!("within   {most_parameters} parameters and {operations} operations"),
            String::new(),
        ];
        lines.extend(stage_table(network));
        lines.push(String::new());
        lines.extend(totals_table(&self.design));
        lines.extend([
            "the entropy up to stage i follows a · i^b; operations are multiply-accumulates for one image"
                .into(),
            String::new(),
            format!("search   {proof}"),
            format!("time     {:.2} s", self.seconds),
            format!("wrote    {}, for `train --model`", self.out),
        ]);
        lines
    }
}
