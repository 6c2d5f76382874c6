//! What the kernels compute, written plainly and in f64.

use std::cmp::Ordering;

use crate::{Levels, Shape};

/// The mean of each class's rows, one after the other. A class without rows has zeros.
pub fn pivots(rows: &[f64], labels: &[u32], classes: usize) -> Vec<f64> {
    let width = rows.len() / labels.len();
    let (mut sums, mut counts) = (vec![0.0; classes * width], vec![0.0f64; classes]);
    for (row, &label) in rows.chunks(width).zip(labels) {
        counts[label as usize] += 1.0;
        for (sum, value) in sums[label as usize * width..].iter_mut().zip(row) {
            *sum += value;
        }
    }
    sums.iter().enumerate().map(|(at, sum)| sum / counts[at / width].max(1.0)).collect()
}

/// −Σ softmax(x) · ln softmax(μ) of each row: the definition, not the form that the kernel uses.
pub fn scores(rows: &[f64], labels: &[u32], pivots: &[f64]) -> Vec<f64> {
    let width = rows.len() / labels.len();
    let log_pivots: Vec<_> = pivots.chunks(width).map(log_softmax).collect();
    let score = |(row, &label): (&[f64], &u32)| -> f64 {
        log_softmax(row).iter().zip(&log_pivots[label as usize]).map(|(x, pivot)| -x.exp() * pivot).sum()
    };
    rows.chunks(width).zip(labels).map(score).collect()
}

fn log_softmax(values: &[f64]) -> Vec<f64> {
    let peak = values.iter().copied().fold(f64::MIN, f64::max);
    let log_total = values.iter().map(|value| (value - peak).exp()).sum::<f64>().ln();
    values.iter().map(|value| value - peak - log_total).collect()
}

/// Crops an image to its non-zero pixels and pads it back evenly.
pub fn center(image: &[f64], shape: Shape) -> Vec<f64> {
    let Shape { height, width, channels } = shape;
    let lit = || (0..image.len()).filter(|&at| image[at] != 0.0).map(|at| at / channels);
    let (lines, columns) = (|| lit().map(|pixel| pixel / width), || lit().map(|pixel| pixel % width));
    let mut centered = vec![0.0; image.len()];
    if let (Some(top), Some(bottom), Some(left), Some(right)) =
        (lines().min(), lines().max(), columns().min(), columns().max())
    {
        let (box_height, box_width) = (bottom - top + 1, right - left + 1);
        for line in 0..box_height {
            let from = ((top + line) * width + left) * channels;
            let to = (((height - box_height) / 2 + line) * width + (width - box_width) / 2) * channels;
            centered[to..][..box_width * channels].copy_from_slice(&image[from..][..box_width * channels]);
        }
    }
    centered
}

/// The positions of each segment's keys, in stable order.
pub fn sorted_segments<K>(
    keys: &[K],
    lengths: &[u32],
    compare: impl Fn(&K, &K) -> Ordering,
) -> Vec<Vec<u32>> {
    let mut positions = 0..;
    let sorted = |&len: &u32| {
        let mut segment: Vec<u32> = positions.by_ref().take(len as usize).collect();
        segment.sort_by(|&a, &b| compare(&keys[a as usize], &keys[b as usize]));
        segment
    };
    lengths.iter().map(sorted).collect()
}

/// The places ⌊(i + ½) len / quota⌋.
pub fn spread(len: u32, quota: u32) -> impl Iterator<Item = usize> {
    (0..quota).map(move |i| ((f64::from(i) + 0.5) * f64::from(len) / f64::from(quota)) as usize)
}

/// The first word of Philox-2×32-10.
pub fn random_key(index: u32, seed: u64) -> u32 {
    let (mut left, mut right, mut key) = (index, (seed >> 32) as u32, seed as u32);
    for _ in 0..10 {
        let product = u64::from(left) * 0xd256_d193;
        (left, right) = ((product >> 32) as u32 ^ key ^ right, product as u32);
        key = key.wrapping_add(0x9e37_79b9);
    }
    left
}

/// The grey level of each value.
pub fn grey_levels(values: &[f64], levels: Levels) -> Vec<u8> {
    let level = |&value: &f64| match levels {
        Levels::Pixels { bits } => value / f64::from(bits.max(8) - 8).exp2(),
        Levels::Shares { white } => (255.0 * value / white).round(),
        Levels::Bins { lowest, highest } if lowest == highest => 0.0,
        Levels::Bins { lowest, highest } => 256.0 * (value - lowest) / (highest - lowest),
    };
    values.iter().map(|value| level(value) as u8).collect()
}

pub fn histogram(levels: impl IntoIterator<Item = u8>) -> [u32; 256] {
    let mut counts = [0; 256];
    levels.into_iter().for_each(|level| counts[usize::from(level)] += 1);
    counts
}

/// −Σ p · ln p over the shares of the levels.
pub fn shannon_entropy(levels: impl IntoIterator<Item = u8>) -> f64 {
    let counts = histogram(levels).map(f64::from);
    let total: f64 = counts.iter().sum();
    counts.iter().filter(|&&count| count > 0.0).map(|count| -count / total * (count / total).ln()).sum()
}

/// In bits, of the levels of one channel that lie within the disk around a value, and within the image.
pub fn local_entropy_at(image: &[u8], shape: Shape, radius: usize, place: usize) -> f64 {
    let Shape { height, width, channels } = shape;
    let (y, x, channel) = (place / channels / width, place / channels % width, place % channels);
    let around = |centre: usize, side: usize| centre.saturating_sub(radius)..side.min(centre + radius + 1);
    let square = around(y, height).flat_map(|v| around(x, width).map(move |u| (v, u)));
    let disk = square.filter(|&(v, u)| v.abs_diff(y).pow(2) + u.abs_diff(x).pow(2) <= radius.pow(2));
    shannon_entropy(disk.map(|(v, u)| image[(v * width + u) * channels + channel])) / 2f64.ln()
}

pub fn local_entropies(image: &[u8], shape: Shape, radius: usize) -> Vec<f64> {
    (0..image.len()).map(|place| local_entropy_at(image, shape, radius, place)).collect()
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The mean over the population standard deviation, unless all the values are the same.
pub fn snr(values: &[f64]) -> Option<f64> {
    let centre = mean(values);
    let variance = mean(&Vec::from_iter(values.iter().map(|value| (value - centre).powi(2))));
    values.iter().any(|&value| value != values[0]).then(|| centre / variance.sqrt())
}

/// −(1/n) Σₖ log₂ pₖ(xₖ) of each row of n levels.
pub fn surprisals(rows: &[u8], features: usize) -> Vec<f64> {
    let samples = (rows.len() / features) as f64;
    let counts =
        Vec::from_iter((0..features).map(|k| histogram(rows[k..].iter().step_by(features).copied())));
    let bits =
        |(&level, counts): (&u8, &[u32; 256])| -(f64::from(counts[usize::from(level)]) / samples).log2();
    rows.chunks(features)
        .map(|row| row.iter().zip(&counts).map(bits).sum::<f64>() / features as f64)
        .collect()
}
