//! A mean over seeds with its interval, and the paired t-test.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// One figure over all seeds. If a training diverged, its value and all that follows from it are missing.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The mean of the values.
    pub mean: Option<f64>,
    /// The ends of its 95% interval by Student's t, which takes two seeds.
    pub interval: Option<[f64; 2]>,
    /// The mean less that of the baseline, if there is one.
    pub difference: Option<f64>,
    /// Of a two-sided t-test against the baseline, paired by seed. There is none if every seed gains the same.
    pub p_value: Option<f64>,
    /// One for each seed.
    pub values: Vec<Option<f64>>,
}

/// The mean and, of two or more values, its standard error and their distribution.
fn summarize(values: impl Iterator<Item = Option<f64>>) -> (Option<f64>, Option<(f64, StudentsT)>) {
    let Some(values) = Option::<Vec<f64>>::from_iter(values) else { return (None, None) };
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    (Some(mean), StudentsT::new(0.0, 1.0, count - 1.0).ok().map(|t| ((variance / count).sqrt(), t)))
}

impl Estimate {
    pub(super) fn of(values: impl Iterator<Item = Option<f64>>) -> Self {
        let values = Vec::from_iter(values);
        let (mean, spread) = summarize(values.iter().copied());
        let ends = |(mean, (error, t)): (f64, (f64, StudentsT))| {
            [-1.0, 1.0].map(|side| mean + side * t.inverse_cdf(0.975) * error)
        };
        Self { mean, interval: mean.zip(spread).map(ends), values, ..Self::default() }
    }

    pub(super) fn mean_of(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
        summarize(values).0
    }

    pub(super) fn test_against(&mut self, baseline: &Self) {
        let differences = self.values.iter().zip(&baseline.values).map(|(&own, &other)| Some(own? - other?));
        let (difference, spread) = summarize(differences);
        self.difference = difference;
        self.p_value = difference.zip(spread).and_then(|(difference, (error, t))| match difference.abs() {
            0.0 => Some(1.0),
            // On a small test set, each seed may gain the same few samples by chance.
            distance if error < 1e-9 * distance => None,
            distance => Some(2.0 * t.sf(distance / error)),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::Estimate;

    fn of(values: &[f64]) -> Estimate {
        Estimate::of(values.iter().copied().map(Some))
    }

    /// The expected values are those of SciPy's `t.interval` and `ttest_rel`.
    #[test]
    fn intervals_and_tests_match_scipy() {
        let mut estimate = of(&[0.891, 0.897, 0.893]);
        estimate.test_against(&of(&[0.877, 0.874, 0.880]));
        let [low, high] = estimate.interval.unwrap();
        let figures = [low, high, estimate.difference.unwrap(), estimate.p_value.unwrap()];
        let expected = [0.886077501, 0.901255833, 0.016666667, 0.034525923];
        assert!(
            figures.iter().zip(expected).all(|(figure, expected)| (figure - expected).abs() < 1e-8),
            "{figures:?}"
        );
    }

    #[test]
    fn one_seed_equal_values_and_a_missing_one_give_no_nan() {
        let tested = |own: Estimate, baseline: &[f64]| {
            let mut own = own;
            own.test_against(&of(baseline));
            (own.mean, own.interval, own.p_value)
        };
        assert_eq!(tested(of(&[0.5]), &[0.25]), (Some(0.5), None, None));
        assert_eq!(tested(of(&[1.0; 3]), &[1.0; 3]), (Some(1.0), Some([1.0; 2]), Some(1.0)));
        assert_eq!(tested(of(&[0.3, 0.4, 0.8]), &[0.2, 0.3, 0.7]).2, None);
        assert_eq!(tested(Estimate::of([Some(0.5), None].into_iter()), &[0.5; 2]), (None, None, None));
    }
}
