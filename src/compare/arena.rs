//! The samples that methods pick from, and those that their networks are scored on.

use rand_chacha::rand_core::Rng;
use rustc_hash::FxHashMap;
use twox_hash::XxHash3_64;

use super::{Plan, Protocol};
use crate::error::ensure;
use crate::train::{Data, Examples, HeldOut, Job, Trained, random_stream};
use crate::{Error, Monitor, Result};

/// The share that becomes the test set if there is none, and the most samples that it may come to.
const TEST_SHARE: f64 = 0.2;
const MOST_TEST: f64 = 10_000.0;

pub(super) struct Arena<'a> {
    pub protocol: Protocol,
    pub pool: Examples<'a>,
    pub validation: Option<Examples<'a>>,
    pub test: Option<Examples<'a>>,
    pub init: Option<Trained>,
    /// Of all that, and of how it is read.
    pub digest: String,
}

impl<'a> Arena<'a> {
    pub fn new(job: &Job, data: &'a Data, plan: &Plan, monitor: &dyn Monitor) -> Result<Self> {
        let (protocol, init) = (plan.protocol, job.init.as_deref().map(Trained::read).transpose()?);
        let (dataset, seed, is_paper) = (&data.training, job.options.seed, protocol == Protocol::Remainder);
        ensure!(
            is_paper || job.test != HeldOut::None,
            "a comparison needs a test set; leave out --test, or name one"
        );
        ensure!(
            !is_paper || matches!(job.validation, HeldOut::Own | HeldOut::None),
            "--protocol remainder validates on what each subset leaves out; leave out --validation"
        );
        let mut pool = Examples::all(dataset);
        let mut set_aside = |share: f64, flag: &str| {
            split_off(&mut pool, share, seed, monitor)?.ok_or_else(|| {
                Error::Invalid(format!(
                    "no class can spare a sample and all its copies; name other data with {flag}"
                ))
            })
        };
        let test = match (&data.test, &job.test) {
            (Some(test), _) => Some(Examples::all(test)),
            (None, &HeldOut::Share(share)) => Some(set_aside(share, "--test")?),
            _ if is_paper => None,
            _ => Some(set_aside(TEST_SHARE.min(MOST_TEST / dataset.len() as f64), "--test")?),
        };
        let validation = match job.validation {
            HeldOut::Share(share) => Some(set_aside(share, "--validation")?),
            HeldOut::Own if data.validation.is_none() && plan.picks_best_epochs() => {
                Some(set_aside(HeldOut::usual_validation_share(dataset.len()), "--validation")?)
            }
            _ => data.validation.as_ref().filter(|_| !is_paper).map(Examples::all),
        };
        if plan.picks_best_epochs() && data.validation.is_some() {
            validation
                .iter()
                .zip(&test)
                .try_for_each(|(validation, test)| validation.check_apart_from(test, monitor))?;
        }
        if let Some(subset) = &data.subset {
            let is_in_pool = |sample: &u32| pool.samples().binary_search(sample).is_ok();
            let left = Vec::from_iter(subset.iter().copied().filter(is_in_pool));
            ensure!(
                !left.is_empty(),
                "all of the subset was set aside for scoring; name other data with --test"
            );
            pool = Examples::new(dataset, left)?;
        }

        let all = || std::iter::once(&pool).chain(&validation).chain(&test);
        let reading = |examples: &Examples| {
            let dataset = examples.dataset();
            format!("{} {:?} {:?}", examples.samples().len(), dataset.scale(), dataset.labels().names())
        };
        let mut digest = Examples::digest(all(), monitor)? + &String::from_iter(all().map(reading));
        let first_weights = init.iter().flat_map(|init| [&init.weights.parameters, &init.weights.statistics]);
        digest.extend(
            first_weights.map(|flat| format!(" {:x}", XxHash3_64::oneshot(bytemuck::cast_slice(flat)))),
        );
        Ok(Self { protocol, pool, validation, test, init, digest })
    }

    /// What makes the test less than it seems.
    pub fn cautions(&self, data: &Data, monitor: &dyn Monitor) -> Result<Vec<String>> {
        let Some(test) = &self.test else { return Ok(Vec::new()) };
        if data.test.is_some() {
            return Ok(Vec::from_iter(test.leak_note(&self.pool, monitor)?));
        }
        let classes = test.dataset().labels().members(test.samples().iter().copied());
        let unscored = classes.iter().filter(|members| members.is_empty()).count();
        let cautions = [
            (unscored > 0).then(|| format!("{unscored} of the classes could not spare a test sample, and are not scored")),
            data.subset.as_ref().map(|_| {
                "the subset was picked before the test set was split off, and may know it; --test names other data".into()
            }),
            self.init.as_ref().map(|_| {
                "if the run of --init was trained on this data, it knows the test set; --test names other data".into()
            }),
        ];
        Ok(cautions.into_iter().flatten().collect())
    }

    /// Of the classes that the pool has.
    pub fn class_counts(&self) -> Vec<u32> {
        let classes = self.pool.dataset().labels().members(self.pool.samples().iter().copied());
        classes.iter().map(|members| members.len() as u32).filter(|&count| count > 0).collect()
    }
}

/// Takes about a share of each class out of the pool, and at least one. Samples with the same values go or stay together.
fn split_off<'a>(
    pool: &mut Examples<'a>,
    share: f64,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<Option<Examples<'a>>> {
    let (dataset, samples) = (pool.dataset(), pool.samples());
    let class_of = |sample: u32| dataset.labels().classes()[sample as usize] as usize;
    let mut left = vec![0; dataset.labels().counts().len()];
    samples.iter().for_each(|&sample| left[class_of(sample)] += 1);
    let mut wanted =
        Vec::from_iter(left.iter().map(|&count| ((share * f64::from(count)).round() as i64).max(1)));

    let (mut random, mut lots) = (random_stream(seed, u64::MAX - 2), FxHashMap::default());
    let draw =
        |(fingerprint, &sample)| (*lots.entry(fingerprint).or_insert_with(|| random.next_u64()), sample);
    let mut draws = Vec::from_iter(pool.fingerprints(monitor)?.into_iter().zip(samples).map(draw));
    draws.sort_unstable();

    let (mut taken, mut kept) = (Vec::new(), Vec::new());
    for copies in draws.chunk_by(|one, other| one.0 == other.0) {
        let (count, classes) = (copies.len() as i64, copies.iter().map(|&(_, sample)| class_of(sample)));
        // Each class must keep something to learn from.
        let fits = classes.clone().all(|class| 2 * wanted[class] >= count && i64::from(left[class]) > count);
        for class in classes.filter(|_| fits) {
            (wanted[class], left[class]) = (wanted[class] - 1, left[class] - 1);
        }
        (if fits { &mut taken } else { &mut kept }).extend(copies.iter().map(|&(_, sample)| sample));
    }
    taken.sort_unstable();
    kept.sort_unstable();
    *pool = Examples::new(dataset, kept)?;
    (!taken.is_empty()).then(|| Examples::new(dataset, taken)).transpose()
}
