//! Top-k of each segment, by radix select.

use super::passes::{Passes, RadixParams};
use super::{Key, Pairs, Segmented};
use crate::Result;
use crate::error::ensure;
use crate::gpu::{Kernel, Recording, wgsl};

pub(in crate::kernels) const NARROW: Kernel<RadixParams> =
    Kernel::new("radix_narrow", wgsl!("lib/radix", "radix/narrow"), &[]);
pub(in crate::kernels) const COLLECT: Kernel<RadixParams> =
    Kernel::new("radix_collect", wgsl!("lib/radix", "lib/pairs", "radix/collect"), &[]);

/// Records the choice of the `keep[j]` pairs of each segment j that [`sort`](super::sort()) would put
/// first. They go to `top`, segment after segment.
///
/// Within a segment they come in no promised order, though in the same one on every run.
///
/// ```
/// use gpu_entsel::gpu::{Gpu, Recording};
/// use gpu_entsel::kernels::{Order, Pairs, Segmented, top_k};
///
/// let gpu = Gpu::open(None)?;
/// let keys = gpu.upload(&[0.5f32, 2.0, -1.0, 7.0, 7.0])?;
/// let top = Pairs::new(&gpu, 2)?;
///
/// let mut recording = Recording::new(&gpu);
/// let input = Segmented { keys: &keys, values: None, lengths: &[3, 2], order: Order::Descending };
/// top_k(&mut recording, input, &[1, 1], &top)?;
/// gpu.run(&recording)?;
///
/// assert_eq!(gpu.download(&top.values)?, [1, 3]);
/// # Ok::<(), gpu_entsel::Error>(())
/// ```
pub fn top_k<K: Key>(
    recording: &mut Recording,
    input: Segmented<K>,
    keep: &[u32],
    top: &Pairs<K>,
) -> Result<()> {
    let segments = input.lengths.len();
    ensure!(keep.len() == segments, "there are {segments} segments, but {} counts to keep", keep.len());
    for (segment, (len, keep)) in input.lengths.iter().zip(keep).enumerate() {
        ensure!(keep <= len, "cannot keep {keep} of the {len} keys of segment {segment}");
    }
    let Some(passes) = Passes::start(recording, input, keep, top)? else {
        return Ok(());
    };

    let mut settled = 0;
    for shift in [24, 16, 8, 0] {
        let params = RadixParams { shift, settled, ..passes.params };
        passes.histograms(recording, params, &passes.input.keys)?;
        recording
            .dispatch(&NARROW, params)
            .read(&passes.blocks)
            .read(&passes.counts)
            .read(&passes.offsets)
            .read(&passes.totals)
            .write(&passes.progress)
            .threads(passes.threads)?;
        settled |= 0xff << shift;
    }
    let pair_words = 3 - passes.params.positions as usize;
    recording
        .dispatch(&COLLECT, passes.params)
        .read(&passes.blocks)
        .read(&passes.input.keys)
        .read(&passes.input.values)
        .read(&passes.progress)
        .write(&passes.output.keys)
        .write(&passes.output.values)
        .moving(4 * (passes.keys + pair_words * passes.output.keys.len()))
        .threads(passes.threads)
}
