//! Means and standard deviations that merge.

/// The mean and the spread of some values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moments {
    pub(super) count: f64,
    pub(super) mean: f64,
    /// Σ (value − mean)²
    pub(super) squares: f64,
}

impl Moments {
    /// Those of one value.
    pub fn of(value: f64) -> Self {
        Self { count: 1.0, mean: value, squares: 0.0 }
    }

    /// Those of one or more values.
    pub(crate) fn of_all(values: &[f32]) -> Self {
        let (count, values) = (values.len() as f64, values.iter().map(|&value| f64::from(value)));
        let mean = values.clone().sum::<f64>() / count;
        Self { count, mean, squares: values.map(|value| (value - mean).powi(2)).sum() }
    }

    /// Takes in more values.
    pub fn merge(&mut self, other: Self) {
        let (apart, share) = (other.mean - self.mean, other.count / (self.count + other.count).max(1.0));
        self.squares += other.squares + apart * apart * self.count * share;
        self.mean += apart * share;
        self.count += other.count;
    }

    /// Those of the same values with a number added to each.
    pub fn plus(self, number: f64) -> Self {
        Self { mean: self.mean + number, ..self }
    }

    /// The number of values.
    pub fn count(self) -> usize {
        self.count as usize
    }

    /// Their mean.
    pub fn mean(self) -> f64 {
        self.mean
    }

    /// Their population standard deviation.
    pub fn deviation(self) -> f64 {
        (self.squares / self.count).sqrt()
    }

    /// The mean over the standard deviation. Values that are all the same have none.
    pub fn snr(self) -> Option<f64> {
        (self.squares > 0.0).then(|| self.mean / self.deviation())
    }
}
