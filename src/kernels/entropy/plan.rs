//! Which kernel takes a radius, and the table that it looks into. The lengths are the shaders' `TABLE_QUADS`.

use super::{DISK_1, DISK_2, Radius, SLIDE, StripParams};
use crate::gpu::{Kernel, Profile};
use crate::kernels::ImageRun;

/// Steps of the fixed point in a bit, as in `lib/strips.wgsl`.
pub(crate) const BIT_STEPS: f64 = (1 << 22) as f64;
/// The loop iterations that a thread may spend on sliding.
const ITERATIONS: usize = 50_000;

pub(super) struct Plan {
    pub kernel: &'static Kernel<StripParams>,
    /// The choices after the one for `MAP`.
    pub choices: Vec<usize>,
    /// The most that a thread's strip holds.
    pub columns: usize,
    pub lines: usize,
    pub table: Vec<u32>,
    pub table_unit: f32,
}

impl Plan {
    pub fn new(radius: Radius, runs: &[ImageRun], profile: Profile) -> Self {
        let is_common = |channels: &usize| runs.iter().all(|run| run.shape.channels == *channels);
        let channels = [0, 1, 3].iter().position(is_common).unwrap_or(0);
        let comparing = |kernel, columns, table| Self {
            kernel,
            choices: vec![channels],
            columns,
            lines: 32,
            table,
            table_unit: 0.0,
        };
        match radius.get() {
            1 => comparing(&DISK_1, 16, entropies_by_pairs()),
            2 => comparing(&DISK_2, 8, (0..16).map(|n| (f64::from(n).powi(n) as f32).to_bits()).collect()),
            _ => Self::sliding(radius, profile),
        }
    }

    fn sliding(radius: Radius, profile: Profile) -> Self {
        let (tiles, pixels, side) = (profile.tiles(), radius.disk_pixels(), 2 * radius.get() + 1);
        let fits_a_byte = pixels < 256;
        // As fine as leaves the sum of a flat disk within an i32.
        let steps = 2f64.powi(30 - count_log(pixels).log2() as i32);
        let fixed = |count: usize| (count_log(count) * steps).round() as u32;
        let mut table = Vec::from_iter((0..=pixels).map(|count| fixed(count) - fixed(count.max(1) - 1)));
        table.resize(4 * if fits_a_byte { 64 } else { 3214 }, 0);

        // Filling the first disk costs as much as sliding by 0.8 radii. A GPU pays that for more threads.
        let wanted_lines = if tiles.crew == 1 { 1024 } else { (4 * side).max(128) };
        Self {
            kernel: &SLIDE,
            choices: vec![usize::from(!fits_a_byte)],
            columns: tiles.slide_columns as usize,
            lines: wanted_lines.min((ITERATIONS - pixels) / (side + 2)),
            table,
            table_unit: (1.0 / steps) as f32,
        }
    }
}

fn count_log(count: usize) -> f64 {
    count as f64 * (count.max(1) as f64).log2()
}

/// The table of `disk_1.wgsl`.
pub(crate) fn entropies_by_pairs() -> Vec<u32> {
    // The ways in which five pixels can share levels. Each has another number of equal pairs.
    const SHARED: [&[usize]; 7] = [&[], &[2], &[2, 2], &[3], &[3, 2], &[4], &[5]];
    let mut table = vec![0; 4 * 24];
    for counts in SHARED {
        let pairs: usize = counts.iter().map(|count| count * (count - 1) / 2).sum();
        let count_logs: f64 = counts.iter().copied().map(count_log).sum();
        for pixels in counts.iter().sum::<usize>().max(1)..=5 {
            let bits = (count_log(pixels) - count_logs) / pixels as f64;
            table[16 * pixels + pairs] = (bits * BIT_STEPS).round() as u32;
        }
    }
    table
}
