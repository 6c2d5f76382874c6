//! The stable segmented sort.

use super::passes::{Passes, RadixParams};
use super::{Key, Pairs, Segmented};
use crate::Result;
use crate::gpu::{Kernel, Profile, Recording, wgsl};

const SCATTER_SERIAL: Kernel<RadixParams> =
    Kernel::new("radix_scatter", wgsl!("lib/radix", "lib/pairs", "lib/scatter", "radix/scatter_serial"), &[]);
const SCATTER_TILED: Kernel<RadixParams> =
    Kernel::new("radix_scatter", wgsl!("lib/radix", "lib/pairs", "lib/scatter", "radix/scatter_tiled"), &[]);

pub(in crate::kernels) fn scatter(profile: Profile) -> &'static Kernel<RadixParams> {
    if profile.tiles().crew == 1 { &SCATTER_SERIAL } else { &SCATTER_TILED }
}

/// Records a stable sort of each segment into the same place in `sorted`.
///
/// ```
/// use gpu_entsel::gpu::{Gpu, Recording};
/// use gpu_entsel::kernels::{Order, Pairs, Segmented, sort};
///
/// let gpu = Gpu::open(None)?;
/// let keys = gpu.upload(&[3, -1, 2, 9, 9, 4])?;
/// let sorted = Pairs::new(&gpu, 6)?;
///
/// let mut recording = Recording::new(&gpu);
/// let input = Segmented { keys: &keys, values: None, lengths: &[3, 3], order: Order::Ascending };
/// sort(&mut recording, input, &sorted)?;
/// gpu.run(&recording)?;
///
/// assert_eq!(gpu.download(&sorted.keys)?, [-1, 2, 3, 4, 9, 9]);
/// assert_eq!(gpu.download(&sorted.values)?, [1, 2, 0, 5, 3, 4]);
/// # Ok::<(), gpu_entsel::Error>(())
/// ```
pub fn sort<K: Key>(recording: &mut Recording, input: Segmented<K>, sorted: &Pairs<K>) -> Result<()> {
    sort_low_bits(recording, input, u32::BITS, sorted)
}

/// [`sort`] in fewer passes, for keys that differ only in their lowest `bits`.
pub(in crate::kernels) fn sort_low_bits<K: Key>(
    recording: &mut Recording,
    input: Segmented<K>,
    bits: u32,
    sorted: &Pairs<K>,
) -> Result<()> {
    let Some(passes) = Passes::start(recording, input, input.lengths, sorted)? else {
        return Ok(());
    };
    let count = bits.div_ceil(8).max(1);
    let spare = Pairs::new(recording.gpu(), if count > 1 { passes.output.keys.len() } else { 0 })?;
    let scatter = scatter(recording.gpu().profile());

    let (mut from, mut positions) = (&passes.input, passes.params.positions);
    for pass in 0..count {
        // The passes alternate so that the last one writes the output.
        let to = if (count - pass) % 2 == 1 { &passes.output } else { &spare };
        let params = RadixParams { shift: 8 * pass, positions, ..passes.params };
        passes.histograms(recording, params, &from.keys)?;
        recording
            .dispatch(scatter, params)
            .read(&passes.blocks)
            .read(&from.keys)
            .read(&from.values)
            .read(&passes.offsets)
            .read(&passes.totals)
            .write(&to.keys)
            .write(&to.values)
            .moving(4 * ((4 - positions as usize) * passes.keys + passes.offsets.len() + passes.totals.len()))
            .threads(passes.threads)?;
        (from, positions) = (to, 0);
    }
    Ok(())
}
