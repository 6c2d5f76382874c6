//! A histogram as two SVG paths: all values, and some that are marked.

const BINS: usize = 32;

pub(super) struct Histogram {
    pub name: &'static str,
    pub ends: [String; 2],
    pub width: usize,
    /// Paths in a box of that width and a height of 100.
    pub all: String,
    pub marked: String,
}

impl Histogram {
    /// Each value comes with whether it is marked.
    pub fn new(name: &'static str, values: impl Iterator<Item = (f64, bool)> + Clone) -> Self {
        let (low, high) = values
            .clone()
            .fold((f64::MAX, f64::MIN), |(low, high), (value, _)| (low.min(value), high.max(value)));
        let mut counts = [[0u64; BINS]; 2];
        for (value, is_marked) in values {
            let bin =
                if high > low { ((value - low) / (high - low) * BINS as f64) as usize } else { BINS / 2 };
            counts[..=usize::from(is_marked)].iter_mut().for_each(|counts| counts[bin.min(BINS - 1)] += 1);
        }
        let tallest = counts[0].into_iter().fold(1, u64::max);
        let [all, marked] = counts.map(|counts| {
            let steps = counts.map(|count| format!("V{}h1", 100 - (100 * count).div_ceil(tallest)));
            format!("M0 100{}V100z", steps.concat())
        });
        let shown = |end: f64| if end.abs() < 1e6 { format!("{end:.3}") } else { format!("{end:.3e}") };
        Self { name, ends: [low, high].map(shown), width: BINS, all, marked }
    }
}
