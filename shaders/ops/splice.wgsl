// Some channels of one tensor and then some of another, value by value: a concatenation, or a part of
// its gradient, where the planner could not make one a view of the other.

struct Params {
    sink: Sink,
    front: View,
    back: View,
    run: u32,
    // The channels taken from the front, and how many come from the back.
    first: u32,
    front_channels: u32,
    back_channels: u32,
}

@group(0) @binding(5) var<storage> fronts: array<f32>;
@group(0) @binding(6) var<storage> backs: array<f32>;

fn run(thread: Thread) {
    let share = share_of_output(thread, params.run);
    let outlet = open_outlet(share.quad);
    for (var row = share.first; row < share.end; row += share.step) {
        var values = vec4f();
        /* unroll */ for (var i = 0u; i < FOUR; i++) {
            let channel = 4u * share.quad + i;
            if channel < params.front_channels {
                values[i] = fronts[4u * place(params.front, row, 0u) + params.first + channel];
            } else if channel - params.front_channels < params.back_channels {
                values[i] = backs[4u * place(params.back, row, 0u) + channel - params.front_channels];
            }
        }
        emit(outlet, row, values);
    }
}
