// Cooperation across a workgroup, built on either hardware profile's teams. Functions named `crew_`
// and `team_` must be reached by every thread of the workgroup.

@group(0) @binding(0) var<uniform> params: Params;

const TEAMS = WORKGROUP / TEAM;

fn crew_barrier() {
    workgroupBarrier();
}

var<workgroup> team_totals: array<u32, TEAMS>;

fn crew_prefix(thread: Thread, value: u32) -> Prefix {
    var prefix = Prefix(team_prefix(thread, value), 0u);
    if thread.local % TEAM == TEAM - 1u {
        team_totals[thread.local / TEAM] = prefix.before + value;
    }
    workgroupBarrier();
    for (var team = 0u; team < TEAMS; team++) {
        prefix.before += select(0u, team_totals[team], team < thread.local / TEAM);
        prefix.total += team_totals[team];
    }
    workgroupBarrier();
    return prefix;
}

// One counter for each digit, shared by the crew.
var<workgroup> tallies: array<atomic<u32>, DIGITS>;

fn tally_set(digit: u32, value: u32) {
    atomicStore(&tallies[digit], value);
}

fn tally_get(digit: u32) -> u32 {
    return atomicLoad(&tallies[digit]);
}

fn tally_increment(digit: u32) {
    atomicAdd(&tallies[digit], 1u);
}

// First a counter for each team and digit, which `team_rank` advances; then the sorted tile itself.
const SORT_TILE = WORKGROUP * SORT_KEYS;
var<workgroup> sort_memory: array<atomic<u32>, max(TEAMS * DIGITS, SORT_TILE)>;

fn team_counter(thread: Thread, digit: u32) -> u32 {
    return thread.local / TEAM * DIGITS + digit;
}

