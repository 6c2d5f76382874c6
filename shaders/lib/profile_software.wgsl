// Cooperation in the software profile, where teams and crews have one member and nothing waits.

struct Invocation {
    @builtin(workgroup_id) group_id: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) local: u32,
}

fn enter(invocation: Invocation) -> Thread {
    return locate(invocation.group_id, invocation.groups, invocation.local);
}

fn team_swap(thread: Thread, value: vec3f, distance: u32) -> vec3f {
    return value;
}

fn crew_barrier() {}

fn crew_prefix(thread: Thread, value: u32) -> Prefix {
    return Prefix(0u, value);
}

var<private> tallies: array<u32, DIGITS>;

fn tally_set(digit: u32, value: u32) {
    tallies[digit] = value;
}

fn tally_get(digit: u32) -> u32 {
    return tallies[digit];
}

fn tally_increment(digit: u32) {
    tallies[digit] += 1u;
}

