//! Draws an exact number of samples, each with a chance in proportion to its weight, evenly along their order.
//!
//! Weights lie in 0..=1, and become integers so that no rounding can change the count.

const UNIT: f64 = (1u64 << 52) as f64;

/// Samples whose chance would pass 1 are certain, and the others share the places that are left.
struct Shares {
    /// Zero for a certain sample.
    weights: Vec<u64>,
    sum: u128,
    places: u128,
}

impl Shares {
    fn new(weights: &[f64], count: u32) -> Self {
        let mut weights = Vec::from_iter(weights.iter().map(|weight| ((weight * UNIT) as u64).max(1)));
        let mut descending = Vec::from_iter(0..weights.len() as u32);
        descending.sort_by_key(|&place| std::cmp::Reverse(weights[place as usize]));
        let (mut sum, mut places) =
            (weights.iter().map(|&weight| u128::from(weight)).sum(), u128::from(count));
        for place in descending {
            let weight = &mut weights[place as usize];
            if u128::from(*weight) * places < sum {
                break;
            }
            (sum, places) = (sum - u128::from(std::mem::take(weight)), places - 1);
        }
        Self { weights, sum, places }
    }
}

/// The chance of each sample. They add up to `count`.
pub fn chances(weights: &[f64], count: u32) -> impl Iterator<Item = f32> {
    let Shares { weights, sum, places } = Shares::new(weights, count);
    let gain = places as f64 / sum as f64;
    weights.into_iter().map(move |weight| if weight == 0 { 1.0 } else { (weight as f64 * gain) as f32 })
}

/// The places of the certain samples, and of those at which the others' running chance passes ½, 1½, 2½ and so on.
pub fn evenly(weights: &[f64], count: u32) -> impl Iterator<Item = usize> {
    let Shares { weights, sum, places } = Shares::new(weights, count);
    let mut running = sum / 2;
    (0..weights.len()).filter(move |&place| {
        running += u128::from(weights[place]) * places;
        let passes = sum > 0 && running >= sum;
        running -= if passes { sum } else { 0 };
        passes || weights[place] == 0
    })
}
