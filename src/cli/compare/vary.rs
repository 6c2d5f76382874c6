//! `--vary`: each value goes through the parser of the option that it is for.

use std::error::Error as _;
use std::str::FromStr;

use clap::{Args, Command, FromArgMatches};

use crate::cli::job_args::JobArgs;
use crate::compare::Variant;
use crate::error::ensure;
use crate::train::Job;
use crate::{Error, Result};

#[derive(Clone)]
pub struct Vary {
    option: String,
    values: Vec<String>,
}

impl FromStr for Vary {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (option, values) =
            text.split_once('=').ok_or("give an option and its values, such as lr=0.001,0.01")?;
        let option = option.trim().trim_start_matches('-').replace('_', "-").to_lowercase();
        let vary = Self { option, values: values.split(',').map(|value| value.trim().into()).collect() };
        let is_repeated = |(place, value)| vary.values[..place].contains(value);
        match &*vary.option {
            "seed" => Err("give --seeds to train with several".into()),
            "keep" | "method" => Err(format!("give --{} its list directly", vary.option)),
            "test" | "test-labels" => Err("variants must be scored on the same test set".into()),
            "device" => Err("run one comparison for each --device".into()),
            _ if vary.values.len() < 2 || vary.values.iter().enumerate().any(is_repeated) => {
                Err("give two or more different values, with commas between them".into())
            }
            _ => vary.values.iter().try_for_each(|value| vary.parse(value).map(drop)).map(|()| vary),
        }
    }
}

impl Vary {
    /// As if that option alone had been given.
    fn parse(&self, value: &str) -> Result<JobArgs, String> {
        let command = JobArgs::augment_args(Command::new("train").no_binary_name(true));
        let option = &self.option;
        let argument = command.get_arguments().find(|argument| argument.get_long() == Some(option));
        let argument = argument.ok_or(format!("train has no option --{option} to vary"))?;
        let choices =
            Vec::from_iter(argument.get_possible_values().iter().map(|value| value.get_name().to_owned()));
        let word = match (argument.get_action().takes_values(), &*value.to_lowercase()) {
            (true, "none") if ["subset", "init"].contains(&&**option) => None,
            (true, _) => Some(format!("--{option}={value}")),
            (false, "true" | "on" | "yes") => Some(format!("--{option}")),
            (false, "false" | "off" | "no") => None,
            (false, _) => return Err(format!("--{option} is a switch; give {option}=off,on")),
        };
        command.try_get_matches_from(word).and_then(|matches| JobArgs::from_arg_matches(&matches)).map_err(
            |error| {
                let cause = match error.source() {
                    Some(cause) => cause.to_string(),
                    _ if choices.is_empty() => "it needs a value".into(),
                    _ => format!("give one of {}", choices.join(", ")),
                };
                format!("`{value}` is nothing for --{option}; {cause}")
            },
        )
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.values.iter().map(|value| format!("{}={value}", self.option))
    }

    /// The job that the `given` options make, with each value in turn.
    pub fn variants(&self, job: &Job, given: &JobArgs) -> Result<Vec<Variant>> {
        // A value that is the default would leave the given one standing. A model is always replaced.
        let key = self.option.replace('-', "_");
        let setting = |job: &Job| {
            let job = serde_json::to_value(job).unwrap_or_default();
            [&job, &job["source"], &job["options"]].map(|part| part[&key].clone())
        };
        ensure!(
            key == "model" || setting(job) == setting(&Job::default()),
            "--{} is both given and varied; leave it to --vary",
            self.option
        );

        let variant = |(value, name): (&String, _)| {
            let mut args = self.parse(value).map_err(Error::Invalid)?;
            args.width = args.width.or(given.width);
            args.model = args.model.or(given.model.clone());
            Ok(Variant { name: Some(name), job: args.job(Some(job.clone()))? })
        };
        let mut variants = self.values.iter().zip(self.names()).map(variant).collect::<Result<Vec<_>>>()?;
        // Training from scratch is set against a run with that run's network.
        if let Some(started) = variants.iter().find(|variant| variant.job.init.is_some()).cloned() {
            let fresh = variants.iter_mut().filter(|variant| variant.job.init.is_none());
            fresh.for_each(|variant| variant.job.options.model = started.job.options.model.clone());
        }
        Ok(variants)
    }
}
