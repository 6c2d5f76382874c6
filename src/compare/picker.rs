//! The subsets of one seed. One proxy serves every share, and one subset every variant.

use std::time::Instant;

use super::plan::Cell;
use crate::data::Dataset;
use crate::gpu::Gpu;
use crate::select::{Fallback, Fraction, Guide, Keep, Method, Options, quotas, select};
use crate::train::Examples;
use crate::{Monitor, Result};

#[derive(Clone)]
pub(super) struct Subset {
    /// Whether each sample of the pool is kept.
    pub selected: Vec<bool>,
    /// What picking it alone would take.
    pub seconds: f64,
    pub fallback: Option<Fallback>,
}

pub(super) struct Picker<'a> {
    gpu: &'a Gpu,
    pool: Dataset,
    options: Options,
    /// With the seconds that it took.
    guide: Option<(Result<Guide, Fallback>, f64)>,
    last: Option<((Method, Fraction), Subset)>,
}

impl<'a> Picker<'a> {
    pub fn new(gpu: &'a Gpu, pool: &Examples, balance: bool, center: bool, seed: u64) -> Self {
        let options = Options { balance, center, seed, ranks: false, ..Options::default() };
        Self { gpu, pool: pool.dataset().part(pool.samples()), options, guide: None, last: None }
    }

    pub fn pick(&mut self, cell: &Cell, monitor: &dyn Monitor) -> Result<Subset> {
        let Some(wanted @ (method, keep)) = cell.subset else {
            return Ok(Subset { selected: vec![true; self.pool.len()], seconds: 0.0, fallback: None });
        };
        if let Some((_, subset)) = self.last.as_ref().filter(|(last, _)| *last == wanted) {
            return Ok(subset.clone());
        }
        let (gpu, pool) = (self.gpu, &self.pool);
        let options = Options { method, keep: Keep::Fraction(keep), ..self.options.clone() };
        if method == Method::Predictive && self.guide.is_none() {
            let started = Instant::now();
            let guide = Guide::new(gpu, pool, options.center, options.seed, monitor)?;
            self.guide = Some((guide, started.elapsed().as_secs_f64()));
        }

        let (started, guide) = (Instant::now(), self.guide.as_ref().filter(|_| method == Method::Predictive));
        let selected = match guide {
            Some((Ok(guide), _)) => guide.pick(
                gpu,
                pool,
                &quotas(pool.labels().counts(), options.keep, options.balance)?,
                monitor,
            )?,
            Some((Err(_), _)) => {
                select(gpu, pool, &Options { method: Method::Spread, ..options }, monitor)?.selected
            }
            None => select(gpu, pool, &options, monitor)?.selected,
        };
        let seconds = started.elapsed().as_secs_f64() + guide.map_or(0.0, |&(_, seconds)| seconds);
        let fallback = guide.and_then(|(guide, _)| guide.as_ref().err().copied());
        Ok(self.last.insert((wanted, Subset { selected, seconds, fallback })).1.clone())
    }
}
