//! Sums down the rows, in two stages and a fixed order: what biases, batch norm and split products share.

use super::with_sink;
use crate::autodiff::program::Program;
use crate::autodiff::tensor::{Sink, SinkParams, Tensor, View};
use crate::gpu::{Kernel, Switch, params, wgsl};

params! {
    pub(crate) struct SumParams { a: View, b: View, center: View, sums: View, run: u32 }
}

params! {
    pub(crate) struct MergeParams { sink: SinkParams, parts: View }
}

const KIND: Switch = Switch { name: "KIND", values: &["TOTALS", "MOMENTS", "PRODUCTS"] };
pub(crate) const CHANNEL_SUMS: Kernel<SumParams> =
    Kernel::new("channel_sums", wgsl!("lib/tensor", "ops/channel_sums"), &[KIND]);
pub(crate) const MERGE: Kernel<MergeParams> =
    Kernel::new("merge", with_sink!("lib/crew_sum", "ops/merge"), &[Switch::flag("BY_CREW")]);

/// The quads that a crew merges, as in `merge.wgsl`.
const SPAN: usize = 8;
/// The most partial sums of one value.
pub(super) const MOST_PARTS: usize = 4096;

/// What `channel_sums.wgsl` adds up, beside the tensor itself.
pub(super) enum Sums {
    Totals,
    /// About its first row.
    Moments,
    /// With a tensor, less the first row of another.
    Products(Tensor, Tensor),
}

/// A row for each piece of the tensor's rows.
pub(super) fn partial_sums(program: &mut Program, a: Tensor, sums: Sums) -> Tensor {
    let (kind, b, center) = match sums {
        Sums::Totals => (0, a, a),
        Sums::Moments => (1, a, a),
        Sums::Products(b, center) => (2, b, center),
    };
    let run = if program.is_software() { 128 } else { 8 }.max(a.rows().div_ceil(MOST_PARTS));
    let pieces = a.rows().div_ceil(run);
    let sums = program.matrix(pieces, a.quads() * if kind == 0 { 1 } else { 2 });
    let params = SumParams { a: a.view, b: b.view, center: center.view, sums: sums.view, run: run as u32 };
    let call = program.dispatch(&CHANNEL_SUMS, params).choose([kind]);
    call.read(a.memory).read(b.memory).read(center.memory).write(sums.memory).threads(pieces * a.quads());
    sums
}

/// Adds up `parts`, each of the output's size.
pub(super) fn merge(program: &mut Program, parts: Tensor, sink: Sink) {
    let outputs = sink.output.rows() * sink.output.quads();
    let by_crew = !program.is_software() && parts.rows() > 32 * sink.output.rows();
    let params = MergeParams { sink: sink.params(), parts: parts.view };
    let call = program.dispatch(&MERGE, params).choose([by_crew.into()]).sink(&sink).read(parts.memory);
    if by_crew { call.crews(outputs.div_ceil(SPAN)) } else { call.threads(outputs) }
}

/// Adds up all rows into one.
pub(in crate::autodiff) fn sum_rows(program: &mut Program, tensor: Tensor, sink: Sink) {
    let parts = if tensor.rows() > 512 { partial_sums(program, tensor, Sums::Totals) } else { tensor };
    merge(program, parts, sink);
}
