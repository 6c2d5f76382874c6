// Teams that lie within a subgroup and exchange values through registers. The driver picks the
// subgroup size, which is any multiple of TEAM up to WIDEST_SUBGROUP.

var<private> subgroup_lane: u32;

// Threads are numbered by subgroup, because no API says how `local_invocation_index` maps to lanes.
@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group_id: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_size) size: u32,
    @builtin(subgroup_invocation_id) lane: u32,
) {
    subgroup_lane = lane;
    run(locate(group_id, groups, subgroup * size + lane));
}

// The value of the thread whose index differs by the bit `distance`.
fn team_swap(thread: Thread, value: vec3f, distance: u32) -> vec3f {
    return subgroupShuffleXor(value, distance);
}

// The sum of `value` over the earlier threads of the team.
fn team_prefix(thread: Thread, value: u32) -> u32 {
    let before = subgroupExclusiveAdd(value);
    return before - subgroupShuffle(before, subgroup_lane / TEAM * TEAM);
}

// How often the team has seen `digit` before, in earlier calls and in earlier threads of this call.
fn team_rank(thread: Thread, digit: u32) -> u32 {
    // A team lies within one word of a ballot. Eight ballots leave the lanes that hold this digit.
    let word = select(0u, subgroup_lane / 32u, WIDEST_SUBGROUP > 32u);
    let bit = subgroup_lane % 32u;
    var peers = (0xffffffffu >> (32u - TEAM)) << (bit / TEAM * TEAM);
    for (var place = 0u; place < 8u; place++) {
        let is_set = (digit & (1u << place)) != 0u;
        let votes = subgroupBallot(is_set)[word];
        peers &= select(~votes, votes, is_set);
    }
    let earlier_peers = countOneBits(peers & ((1u << bit) - 1u));
    var seen = 0u;
    if earlier_peers == 0u {
        seen = atomicAdd(&sort_memory[team_counter(thread, digit)], countOneBits(peers));
    }
    return subgroupShuffle(seen, word * 32u + firstTrailingBit(peers)) + earlier_peers;
}

