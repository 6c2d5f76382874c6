// Adds the shortfall of the kernels' entropy to each sample's loss. One thread does one quad of one sample.

struct Params {
    sink: Sink,
    losses: View,
    slices: f32,
    image_entropy: f32,
}

@group(0) @binding(5) var<storage> losses: array<Chunk>;
@group(0) @binding(6) var<storage> totals: array<u32>;

fn run(thread: Thread) {
    let share = share_of_output(thread, 1u);
    if share.first < share.end {
        var values = floats(losses[place(params.losses, share.first, share.quad)]);
        if share.quad == 0u {
            values.x += shortfall_of(vec2u(totals[0], totals[1]), params.slices, params.image_entropy);
        }
        emit(open_outlet(share.quad), share.first, values);
    }
}
