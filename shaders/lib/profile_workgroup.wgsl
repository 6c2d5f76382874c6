// Teams of 16 threads that exchange values through workgroup memory.

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group_id: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) local: u32,
) {
    run(locate(group_id, groups, local));
}

var<workgroup> swapped: array<vec3f, WORKGROUP>;

// The value of the thread whose index differs by the bit `distance`.
fn team_swap(thread: Thread, value: vec3f, distance: u32) -> vec3f {
    swapped[thread.local] = value;
    workgroupBarrier();
    let other = swapped[thread.local ^ distance];
    workgroupBarrier();
    return other;
}

var<workgroup> addends: array<u32, WORKGROUP>;

// The sum of `value` over the earlier threads of the team.
fn team_prefix(thread: Thread, value: u32) -> u32 {
    addends[thread.local] = value;
    workgroupBarrier();
    var sum = 0u;
    for (var other = thread.local / TEAM * TEAM; other < thread.local; other++) {
        sum += addends[other];
    }
    workgroupBarrier();
    return sum;
}

// How often the team has seen `digit` before, in earlier calls and in earlier threads of this call.
fn team_rank(thread: Thread, digit: u32) -> u32 {
    // While a call lasts, the counter's upper half has a bit for each thread that holds this digit.
    let counter = team_counter(thread, digit);
    let own_bit = 0x10000u << (thread.local % TEAM);
    atomicAdd(&sort_memory[counter], own_bit + 1u);
    workgroupBarrier();
    let state = atomicLoad(&sort_memory[counter]);
    workgroupBarrier();
    atomicSub(&sort_memory[counter], own_bit);
    return (state & 0xffffu) - countOneBits(state & ~(own_bit - 1u));
}

