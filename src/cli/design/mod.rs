//! `gpu-entsel design`

mod dense;
mod ebcle;

use std::path::PathBuf;

use super::common::Audience;
use super::out_file::OutFile;
use crate::Result;
use crate::data::Located;
use crate::error::ensure;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the model file of a network as deep as the data's entropy calls for
    Ebcle(Box<ebcle::Args>),
    /// Write that of the DenseNet-BC with the highest structural entropy within a budget
    Dense(Box<dense::Args>),
}

pub fn run(command: &Command, audience: Audience) -> Result<()> {
    match command {
        Command::Ebcle(args) => ebcle::run(args, audience),
        Command::Dense(args) => dense::run(args, audience),
    }
}

#[derive(clap::Args)]
struct ModelOut {
    /// The model file, for `train --model`
    #[arg(long = "out", value_name = "FILE", default_value = "model.json")]
    file: PathBuf,
}

impl ModelOut {
    fn check(&self, source: &Located) -> Result<OutFile> {
        let is_json = self.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        ensure!(is_json, "a model file is JSON; end the name that --out gives in .json");
        ensure!(
            !self.file.ends_with("model.json") || !self.file.with_extension("safetensors").exists(),
            "{} belongs to a run of `train`; give --out another file",
            self.file.display()
        );
        OutFile::check(&self.file, "--out", source)
    }
}
