// Adds up the mean local entropy of each slice, with its layer's weights rounded to 256 levels.

@group(0) @binding(4) var<storage> table: array<u32>;

fn look_up(entry: u32) -> u32 {
    return table[entry];
}

fn run(thread: Thread) {
    if thread.index >= params.tasks {
        return;
    }
    let slices = slices_at(thread.index);
    let scale = scale_of(slices);
    let area = slices.side * slices.side;
    var sums = vec4u();
    for (var tap = 0u; tap < area; tap++) {
        var taps: array<u32, TAPS>;
        var counted: array<u32, TAPS>;
        /* unroll */ for (var i = 0u; i < TAPS; i++) {
            let other = neighbour(slices, tap, TAP_PLACES[i]);
            let levels = (weights_at(slices, other.x) - scale.x) * scale.y + 0.5;
            taps[i] = pack_bytes(vec4u(vec4i(clamp(levels, vec4f(), vec4f(255.0)))));
            counted[i] = other.y * pack_bytes(vec4u(slices.are_real));
        }
        sums += disk_entropies(taps, counted);
    }
    let sum = vec2u((sums.x + sums.y + sums.z + sums.w + area / 2u) / area, 0u);
    add_to_totals(0u, sum);
    add_to_totals(slices.first_total, sum);
}
