//! Trains on the subsets of several methods, or with several options, and says which is best and how surely.
//!
//! ```no_run
//! use gpu_entsel::compare::{Plan, Variant, compare};
//! use gpu_entsel::gpu::Gpu;
//! use gpu_entsel::train::Job;
//!
//! let mut job = Job::default();
//! job.source.path = Some("photos".into());
//! let plan = Plan { keep: vec!["10%".parse()?], variants: vec![Variant::only(job)], ..Plan::default() };
//!
//! for result in compare(&Gpu::open(None)?, &plan, None, &())?.results {
//!     println!("{}: {:?}", result.name(), result.accuracy.mean);
//! }
//! # Ok::<(), gpu_entsel::Error>(())
//! ```

mod arena;
mod comparison;
mod folder;
mod picker;
mod plan;
mod statistics;
mod trial;

pub use comparison::{Comparison, Outcome, Setting};
pub use folder::Folder;
pub use plan::{Equal, Plan, Protocol, Variant};
pub use statistics::Estimate;

use crate::gpu::Gpu;
use crate::train::{Job, Options};
use crate::{Monitor, Result};
use arena::Arena;
use picker::Picker;
use plan::Cell;
use trial::Trial;

/// Runs the plan. A `folder` keeps each training once it is done, and supplies those that it has already.
pub fn compare(gpu: &Gpu, plan: &Plan, folder: Option<&Folder>, monitor: &dyn Monitor) -> Result<Comparison> {
    let (given, plan) = (plan, &plan.completed()?);
    let save =
        |results: Option<&Comparison>| folder.iter().try_for_each(|folder| folder.save(given, results));
    let (mut comparison, mut first_pool) = (Comparison::new(plan), None);
    let data_of = |job: &Job| {
        let options = Options { center: job.options.center, seed: job.options.seed, ..Options::default() };
        Job { options, ..job.clone() }
    };
    // Variants that differ only in how they train share their data and their subsets.
    for variants in plan.variants.chunk_by(|one, other| data_of(&one.job) == data_of(&other.job)) {
        let job = &variants[0].job;
        let data = job.open(monitor)?;
        let arena = Arena::new(job, &data, plan, monitor)?;
        let cells = plan.cells(variants, &arena, *first_pool.get_or_insert(arena.pool.samples().len()))?;
        comparison.describe(&arena, &data, monitor)?;
        save(None)?;

        let mut trials = vec![Vec::new(); cells.len()];
        for round in 0..plan.seeds as usize {
            let seed = job.options.seed.wrapping_add(round as u64);
            let mut picker = Picker::new(gpu, &arena.pool, plan.balance, job.options.center, seed);
            for (place, cell) in cells.iter().enumerate() {
                let name = format!("{}, seed {seed}", cell.name());
                monitor.task(&name, round * cells.len() + place, plan.seeds as usize * cells.len());
                let cell = &Cell { options: Options { seed, ..cell.options.clone() }, ..cell.clone() };
                let key = (&arena.digest, plan.protocol, plan.balance, gpu.info().to_string());
                let entry = folder.map(|folder| folder.entry(cell, key));
                let saved = entry.as_ref().map(folder::Entry::read).transpose()?.flatten();
                comparison.reused += usize::from(saved.is_some());
                trials[place].push(match saved {
                    Some(trial) => trial,
                    None => {
                        let trial = Trial::run(gpu, cell, &arena, &picker.pick(cell, monitor)?, monitor)?;
                        entry.iter().try_for_each(|entry| entry.write(&trial))?;
                        trial
                    }
                });
            }
        }
        cells.iter().zip(&trials).for_each(|(cell, trials)| comparison.add(cell, trials));
    }
    comparison.test_against_baselines(plan);
    save(Some(&comparison))?;
    Ok(comparison)
}
