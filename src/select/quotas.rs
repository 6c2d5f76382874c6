//! How many samples each class keeps. That follows from the class counts alone.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Keep;
use crate::Result;
use crate::error::ensure;
use crate::kernels::total;

/// The number of samples to keep of each class: in proportion, or with `balance` up to one common size.
///
/// Every class that has samples keeps at least one, and a total too small for that is refused.
pub fn quotas(class_counts: &[u32], keep: Keep, balance: bool) -> Result<Vec<u32>> {
    let samples = total(class_counts);
    ensure!((1..=u32::MAX as usize).contains(&samples), "cannot select from {samples} samples");
    let (numerator, denominator) = keep.ratio(samples as u64);
    let kept = ((2 * numerator * samples as u128 + denominator) / (2 * denominator)) as usize;
    ensure!(kept <= samples, "--count {kept} is more than the data holds; give at most {samples}");

    let classes = class_counts.iter().filter(|&&count| count > 0).count();
    let (given, smallest) = match keep {
        Keep::Fraction(fraction) => (format!("--keep {}", fraction.0), smallest_fraction(classes, samples)),
        Keep::Count(count) => (format!("--count {count}"), classes as f64),
    };
    ensure!(
        kept >= classes,
        "{given} keeps {kept} of {samples} samples, but each class needs one and there are {classes}; \
         give {}at least {smallest}",
        if classes > 1 && 2 * classes > samples {
            "--label-column none if the labels are ids or measurements, or else "
        } else {
            ""
        }
    );
    Ok(if balance {
        capped(class_counts, kept)
    } else {
        proportional(class_counts, kept, numerator, denominator)
    })
}

fn proportional(class_counts: &[u32], kept: usize, numerator: u128, denominator: u128) -> Vec<u32> {
    let share = |count: u32| numerator * u128::from(count);
    let mut quotas: Vec<_> = class_counts.iter().map(|&count| (share(count) / denominator) as u32).collect();
    let mut by_remainder: Vec<_> = (0..quotas.len()).collect();
    by_remainder.sort_by_key(|&class| Reverse(share(class_counts[class]) % denominator));
    for &class in &by_remainder[..kept - total(&quotas)] {
        quotas[class] += 1;
    }

    let mut largest: BinaryHeap<_> =
        quotas.iter().enumerate().map(|(class, &quota)| (quota, Reverse(class))).collect();
    for class in 0..quotas.len() {
        if quotas[class] == 0
            && class_counts[class] > 0
            && let Some((quota, Reverse(donor))) = largest.pop()
        {
            quotas[class] = 1;
            quotas[donor] = quota - 1;
            largest.push((quota - 1, Reverse(donor)));
        }
    }
    quotas
}

fn capped(class_counts: &[u32], kept: usize) -> Vec<u32> {
    let mut ascending = class_counts.to_vec();
    ascending.sort_unstable();
    // Classes stay whole, smallest first, while the others can still have as many each.
    let (mut places, mut classes) = (kept, ascending.len());
    for count in ascending {
        if count as usize * classes > places {
            break;
        }
        places -= count as usize;
        classes -= 1;
    }
    let Some(cap) = places.checked_div(classes) else {
        return class_counts.to_vec();
    };

    let mut quotas: Vec<_> = class_counts.iter().map(|&count| count.min(cap as u32)).collect();
    let with_room = quotas.iter_mut().zip(class_counts).filter(|(quota, count)| **quota < **count);
    with_room.take(places % classes).for_each(|(quota, _)| *quota += 1);
    quotas
}

/// The smallest share, to three digits, that rounds to one sample for each class.
fn smallest_fraction(classes: usize, samples: usize) -> f64 {
    let (mut halves, mut unit) = (2 * classes as u64 - 1, 1.0);
    while halves < 200 * samples as u64 {
        halves *= 10;
        unit *= 10.0;
    }
    halves.div_ceil(2 * samples as u64) as f64 / unit
}
