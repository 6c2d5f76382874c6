// Sums over a crew in a fixed order. Every member must call these, and each gets the result.

var<workgroup> crew_values: array<vec4f, CREW>;

fn crew_sum(thread: Thread, value: vec4f) -> vec4f {
    return strided_sum(thread, value, 1u);
}

// Over the members that are a multiple of `stride` apart, which is a power of two.
fn strided_sum(thread: Thread, value: vec4f, stride: u32) -> vec4f {
    if CREW == 1u {
        return value;
    }
    crew_barrier();
    crew_values[thread.member] = value;
    for (var distance = CREW / 2u; distance >= stride; distance /= 2u) {
        crew_barrier();
        if thread.member < distance {
            crew_values[thread.member] += crew_values[thread.member + distance];
        }
    }
    crew_barrier();
    return crew_values[thread.member % stride];
}

