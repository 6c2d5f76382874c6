// Zeroes values at random, and scales up the rest. Its gradient is the same kernel, which draws the same
// bits again: 16 for each value, from the seed, the step, the op and the value's place.

struct Params {
    sink: Sink,
    source: View,
    run: u32,
    stream: u32,
    // A value is dropped if its bits are below this.
    threshold: u32,
    gain: f32,
}

@group(0) @binding(5) var<storage> sources: array<Chunk>;
@group(0) @binding(6) var<storage> clock: Clock;

fn run(thread: Thread) {
    let share = share_of_output(thread, params.run);
    let outlet = open_outlet(share.quad);
    let key = philox(vec2u(params.stream, clock.seed_high), clock.seed_low).x;
    for (var row = share.first; row < share.end; row += share.step) {
        let bits = philox(vec2u(row * params.source.quads + share.quad, clock.step), key);
        let stays = ((bits.xxyy >> vec4u(0u, 16u, 0u, 16u)) & vec4u(0xffffu)) >= vec4u(params.threshold);
        let values = floats(sources[place(params.source, row, share.quad)]);
        emit(outlet, row, select(vec4f(), values * params.gain, stays));
    }
}
