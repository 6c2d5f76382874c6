//! The small kernels that turn sorted samples into a selection.

use super::{starts, total};
use crate::Result;
use crate::gpu::{Buffer, Kernel, Recording, params, wgsl};

params! {
    pub(super) struct CountParams { count: u32 }
}

params! {
    pub(super) struct RandomParams { count: u32, seed_low: u32, seed_high: u32 }
}

params! {
    pub(super) struct SpreadParams { segments: u32 }
}

pub(super) const GATHER: Kernel<CountParams> = Kernel::new("gather", wgsl!("gather"), &[]);
pub(super) const RANKS: Kernel<CountParams> = Kernel::new("ranks", wgsl!("ranks"), &[]);
pub(super) const RANDOM_KEYS: Kernel<RandomParams> =
    Kernel::new("random_keys", wgsl!("lib/wide", "lib/philox", "random_keys"), &[]);
pub(super) const SPREAD: Kernel<SpreadParams> = Kernel::new("spread", wgsl!("lib/wide", "spread"), &[]);

/// The elements of `source` at `indices`.
pub fn gather(recording: &mut Recording, source: &Buffer<f32>, indices: &Buffer<u32>) -> Result<Buffer<f32>> {
    let gathered = recording.gpu().buffer(indices.len())?;
    let params = CountParams { count: indices.len() as u32 };
    recording.dispatch(&GATHER, params).read(source).read(indices).write(&gathered).threads(indices.len())?;
    Ok(gathered)
}

/// A random key for each index, which depends on nothing but it and the seed.
pub fn random_keys(recording: &mut Recording, indices: &Buffer<u32>, seed: u64) -> Result<Buffer<u32>> {
    let keys = recording.gpu().buffer(indices.len())?;
    let params =
        RandomParams { count: indices.len() as u32, seed_low: seed as u32, seed_high: (seed >> 32) as u32 };
    recording.dispatch(&RANDOM_KEYS, params).read(indices).write(&keys).threads(indices.len())?;
    Ok(keys)
}

/// Each sample's place in its class, from the samples `sorted` class by class and the class of each entry.
pub fn ranks(
    recording: &mut Recording,
    sorted: &Buffer<u32>,
    labels: &Buffer<u32>,
    class_counts: &[u32],
) -> Result<Buffer<u32>> {
    let class_starts = recording.gpu().upload(&starts(class_counts))?;
    let ranks = recording.gpu().buffer(sorted.len())?;
    recording
        .dispatch(&RANKS, CountParams { count: sorted.len() as u32 })
        .read(sorted)
        .read(labels)
        .read(&class_starts)
        .write(&ranks)
        .threads(sorted.len())?;
    Ok(ranks)
}

/// `quotas[j]` evenly spaced entries of each segment j.
pub fn spread(
    recording: &mut Recording,
    entries: &Buffer<u32>,
    lengths: &[u32],
    quotas: &[u32],
) -> Result<Buffer<u32>> {
    let gpu = recording.gpu();
    let (entry_starts, output_starts) = (gpu.upload(&starts(lengths))?, gpu.upload(&starts(quotas))?);
    let taken = gpu.buffer(total(quotas))?;
    recording
        .dispatch(&SPREAD, SpreadParams { segments: lengths.len() as u32 })
        .read(entries)
        .read(&entry_starts)
        .read(&output_starts)
        .write(&taken)
        .moving(8 * (taken.len() + entry_starts.len()))
        .threads(taken.len())?;
    Ok(taken)
}
