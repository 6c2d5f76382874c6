// Cooperation in the software profile, where teams and crews have one member and nothing waits.

// Not a uniform buffer, because lavapipe compiles a shader anew for each value of a uniform that
// bounds a loop. One copy at the start also spares the loops their loads.
@group(0) @binding(0) var<storage> stored_params: Params;
var<private> params: Params;

// A counter for each thread and digit. As a private array it takes Mesa a second to compile.
var<workgroup> tallies: array<u32, WORKGROUP * DIGITS>;
var<private> first_tally: u32;

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group_id: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) local: u32,
) {
    params = stored_params;
    first_tally = local * DIGITS;
    run(locate(group_id, groups, local));
}

fn team_swap(thread: Thread, value: vec3f, distance: u32) -> vec3f {
    return value;
}

fn crew_barrier() {}

fn crew_prefix(thread: Thread, value: u32) -> Prefix {
    return Prefix(0u, value);
}

fn tally_set(digit: u32, value: u32) {
    tallies[first_tally + digit] = value;
}

fn tally_get(digit: u32) -> u32 {
    return tallies[first_tally + digit];
}

fn tally_increment(digit: u32) {
    tallies[first_tally + digit] += 1u;
}

