//! `gpu-entsel design ebcle`

use serde::Serialize;

use super::ModelOut;
use crate::cli::common::{Audience, Common, RunSummary};
use crate::cli::data_summary::{self, DataSummary};
use crate::cli::progress::Progress;
use crate::design::Family;
use crate::error::ensure;
use crate::nn::Architecture;
use crate::{Result, Shape, inspect};

const CLASSES_WITHOUT_LABELS: usize = 10;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// The family of the network
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    family: Family,

    #[command(flatten)]
    out: ModelOut,

    #[command(flatten)]
    common: Common,
}

pub fn run(args: &Args, audience: Audience) -> Result<()> {
    let progress = Progress::start();
    let options = inspect::Options { center: args.common.center, ..Default::default() };
    let (gpu, out, inspection, roster) =
        args.common.inspect(&options, &progress, |located| args.out.check(located))?;
    ensure!(
        inspection.radius.is_some(),
        "EBCLE sizes networks for images, but these samples are vectors; give their --shape"
    );
    let channels = inspection.smallest_shape.channels.max(inspection.largest_shape.channels);
    let classes = if roster.labels().is_none() { CLASSES_WITHOUT_LABELS } else { inspection.classes };
    let model = inspection.ebcle.architecture(args.family);
    // These families have the same parameters for images of any size that is not too small.
    let [height, width] =
        [inspection.largest_shape.height, inspection.largest_shape.width].map(|side| side.min(32));
    let parameters = model.graph(Shape { height, width, channels }, classes)?.0.parameter_count();
    progress.clear();
    out.write(&progress, |out| out.write_all(model.to_json().as_bytes()))?.commit()?;

    let summary = Summary {
        family: args.family,
        blocks: inspection.ebcle.blocks,
        depth: inspection.ebcle.network(args.family).depth,
        parameters,
        shannon_entropy_nats: inspection.overall.shannon_entropy_nats,
        samples: roster.len(),
        classes,
        data: DataSummary::of(&roster),
        out: args.out.file.display().to_string(),
        run: RunSummary::new(&gpu, &progress, roster.origin().all_notes()),
    };
    summary.run.print(audience, &summary, || {
        let Summary { shannon_entropy_nats, blocks, out, .. } = &summary;
        let shape = match model {
            Architecture::Densenet { growth, blocks, .. } => {
                format!(" with {blocks} dense blocks and a growth of {growth}")
            }
            Architecture::Resnet { width, .. } => format!(" of width {width}"),
            _ => String::new(),
        };
        let mut lines =
            data_summary::lines(&roster, if channels == 1 { "grey images" } else { "colour images" });
        lines.push(format!("entropy  {shannon_entropy_nats:.4} nats, which calls for N = {blocks}"));
        lines.push(format!("model    {model}{shape}, {parameters} parameters for {classes} classes"));
        lines.extend(summary.run.lines());
        lines.push(format!("wrote    {out}, for `train --model`"));
        lines
    })
}

#[derive(Serialize)]
struct Summary<'a> {
    family: Family,
    blocks: u32,
    depth: u32,
    parameters: usize,
    shannon_entropy_nats: f64,
    samples: usize,
    classes: usize,
    #[serde(flatten)]
    data: DataSummary<'a>,
    out: String,
    #[serde(flatten)]
    run: RunSummary<'a>,
}
