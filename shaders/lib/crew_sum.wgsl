// Sums over a crew in a fixed order. Every member must call these, and each gets the result.

var<workgroup> crew_values: array<vec4f, CREW>;

fn crew_sum(thread: Thread, value: vec4f) -> vec4f {
    if CREW == 1u {
        return value;
    }
    crew_barrier();
    crew_values[thread.member] = value;
    for (var distance = CREW / 2u; distance > 0u; distance /= 2u) {
        crew_barrier();
        if thread.member < distance {
            crew_values[thread.member] += crew_values[thread.member + distance];
        }
    }
    crew_barrier();
    return crew_values[0];
}

