//! The dispatches that the sort and the select share.

pub(in crate::kernels) use super::plan::Block;
use super::plan::{DIGITS, Plan};
use super::{Key, Order, Pairs, Segmented};
use crate::Result;
use crate::gpu::{Buffer, Kernel, Recording, params, wgsl};
use crate::kernels::total;

params! {
    pub(in crate::kernels) struct RadixParams {
        count: u32,
        flip: u32,
        flip_negative: u32,
        shift: u32,
        settled: u32,
        positions: u32,
        slices: u32,
    }
}

params! {
    /// How far a select has come; see `lib/radix.wgsl`. Only shaders read and write it.
    pub(in crate::kernels) struct Progress {
        cut: u32,
        open_places: u32,
        winners_before: u32,
        winners: u32,
        ties_before: u32,
        ties: u32,
    }
}

pub(in crate::kernels) const COUNT: Kernel<RadixParams> =
    Kernel::new("radix_count", wgsl!("lib/radix", "radix/count"), &[]);
pub(in crate::kernels) const SCAN: Kernel<RadixParams> =
    Kernel::new("radix_scan", wgsl!("lib/radix", "radix/scan"), &[]);
pub(in crate::kernels) const SHORT: Kernel<RadixParams> =
    Kernel::new("radix_short", wgsl!("lib/radix", "lib/pairs", "radix/short"), &[]);

/// The long segments of one sort or select, with their histograms.
pub(super) struct Passes {
    /// For the first pass over the blocks.
    pub params: RadixParams,
    /// The input. Without values it holds the keys twice, since something must be bound.
    pub input: Pairs<u32>,
    pub output: Pairs<u32>,
    pub blocks: Buffer<Block>,
    pub counts: Buffer<u32>,
    pub offsets: Buffer<u32>,
    pub totals: Buffer<u32>,
    pub progress: Buffer<Progress>,
    /// A crew for each block.
    pub threads: usize,
    /// Keys in all the blocks.
    pub keys: usize,
    first_blocks: Buffer<u32>,
}

impl Passes {
    /// Records all the work for the short segments, and prepares for the long ones if there are any.
    pub fn start<K: Key>(
        recording: &mut Recording,
        input: Segmented<K>,
        keep: &[u32],
        output: &Pairs<K>,
    ) -> Result<Option<Self>> {
        let gpu = recording.gpu().clone();
        let Segmented { keys, values, lengths, order } = input;
        let input = Pairs { keys: keys.clone(), values: values.cloned().unwrap_or_else(|| keys.cast()) };
        let (input, output) = (input.first_bits(total(lengths))?, output.first_bits(total(keep))?);
        gpu.check_binding(input.keys.bytes())?;

        let plan = Plan::new(gpu.profile(), lengths, keep);
        let crew = gpu.profile().tiles().crew as usize;
        let params = RadixParams {
            count: plan.blocks.len() as u32,
            flip: if order == Order::Ascending { K::FLIP } else { !K::FLIP },
            flip_negative: K::FLIP_NEGATIVE,
            shift: 0,
            settled: 0,
            positions: values.is_none().into(),
            slices: scan_slices(&plan, crew),
        };
        for segments in plan.short.chunks(gpu.binding_limit() / size_of::<Block>()) {
            rank_short(recording, params, segments, &input, &output)?;
        }
        if plan.blocks.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            params,
            input,
            output,
            blocks: gpu.upload(&plan.blocks)?,
            counts: gpu.buffer(plan.blocks.len() * DIGITS)?,
            offsets: gpu.buffer(plan.blocks.len() * DIGITS)?,
            totals: gpu.buffer(plan.long_segments() * DIGITS)?,
            progress: gpu.buffer(plan.blocks.len())?,
            threads: plan.blocks.len() * crew,
            keys: plan.blocks.iter().map(|block| block.len as usize).sum(),
            first_blocks: gpu.upload(&plan.first_blocks)?,
        }))
    }

    /// Fills `counts`, `offsets` and `totals` for the digit that `params` names.
    pub fn histograms(
        &self,
        recording: &mut Recording,
        params: RadixParams,
        keys: &Buffer<u32>,
    ) -> Result<()> {
        recording
            .dispatch(&COUNT, params)
            .read(&self.blocks)
            .read(keys)
            .read(&keys.cast::<[u32; 4]>())
            .read(&self.progress)
            .write(&self.counts)
            .moving(4 * (self.keys + self.counts.len()))
            .threads(self.threads)?;
        recording
            .dispatch(&SCAN, RadixParams { count: self.first_blocks.len() as u32 - 1, ..params })
            .read(&self.first_blocks)
            .read(&self.counts)
            .write(&self.offsets)
            .write(&self.totals)
            .threads(self.totals.len() * params.slices as usize)
    }
}

fn rank_short(
    recording: &mut Recording,
    params: RadixParams,
    segments: &[Block],
    input: &Pairs<u32>,
    output: &Pairs<u32>,
) -> Result<()> {
    /// Keys that a thread places in `short.wgsl`.
    const THREAD_KEYS: u32 = 4;
    let (mut table, mut threads, mut bytes) = (segments.to_vec(), 0, size_of_val(segments));
    for segment in &mut table {
        segment.owner = threads;
        threads += segment.len.div_ceil(THREAD_KEYS);
        bytes += 4 * segment.len as usize + 12 * segment.keep as usize;
    }
    let table = recording.gpu().upload(&table)?;
    recording
        .dispatch(&SHORT, RadixParams { count: table.len() as u32, ..params })
        .read(&table)
        .read(&input.keys)
        .read(&input.values)
        .write(&output.keys)
        .write(&output.values)
        .moving(bytes)
        .threads(threads as usize)
}

/// Threads for each column of the scan: about one for eight blocks, while a crew still reads 16 bytes
/// of each block.
fn scan_slices(plan: &Plan, crew: usize) -> u32 {
    let mean_blocks = plan.blocks.len() / plan.long_segments().max(1);
    (mean_blocks / 8).next_power_of_two().min(crew.div_ceil(4)) as u32
}
