// One pass of the sort on a GPU: moves each pair of a block to the next free place for its digit.
//
// A workgroup takes its block a tile at a time. It sorts the tile by digit in workgroup memory first,
// so that neighbouring threads write to neighbouring places. Each team owns a consecutive part of the
// tile, which keeps the sort stable.

// For each digit, a key's destination less its slot in the sorted tile.
var<workgroup> displacements: array<u32, DIGITS>;

alias PerKey = array<u32, SORT_KEYS>;

// Turns the teams' counts into the slot of each team's first key with each digit.
fn assign_slots(thread: Thread) {
    var next = 0u;
    for (var first = 0u; first < DIGITS; first += CREW) {
        let digit = first + thread.member;
        var team_counts: array<u32, TEAMS>;
        var count = 0u;
        for (var team = 0u; team < TEAMS; team++) {
            team_counts[team] = atomicLoad(&sort_memory[team * DIGITS + digit]);
            count += team_counts[team];
        }
        let smaller = crew_prefix(thread, count);
        var slot = next + smaller.before;
        next += smaller.total;

        let destination = tally_get(digit);
        displacements[digit] = destination - slot;
        tally_set(digit, destination + count);
        for (var team = 0u; team < TEAMS; team++) {
            atomicStore(&sort_memory[team * DIGITS + digit], slot);
            slot += team_counts[team];
        }
    }
}

// Puts each item in its slot, and returns every WORKGROUP-th item of the result.
fn exchange(thread: Thread, items: PerKey, slots: PerKey) -> PerKey {
    workgroupBarrier();
    /* unroll */ for (var i = 0u; i < SORT_KEYS; i++) {
        atomicStore(&sort_memory[slots[i]], items[i]);
    }
    workgroupBarrier();
    var sorted: PerKey;
    /* unroll */ for (var i = 0u; i < SORT_KEYS; i++) {
        sorted[i] = atomicLoad(&sort_memory[i * WORKGROUP + thread.local]);
    }
    return sorted;
}

fn scatter_tile(thread: Thread, start: u32, end: u32) {
    let first = start + thread.local / TEAM * TEAM * SORT_KEYS + thread.local % TEAM;
    var tile_keys: PerKey;
    var tile_values: PerKey;
    var digits: PerKey;
    /* unroll */ for (var i = 0u; i < SORT_KEYS; i++) {
        let position = first + i * TEAM;
        tile_keys[i] = keys[min(position, end - 1u)];
        tile_values[i] = value_at(min(position, end - 1u));
        // What lies past the end sorts last, and is never written.
        digits[i] = select(DIGITS - 1u, digit_of(tile_keys[i]), position < end);
    }

    workgroupBarrier();
    for (var counter = thread.local; counter < TEAMS * DIGITS; counter += WORKGROUP) {
        atomicStore(&sort_memory[counter], 0u);
    }
    workgroupBarrier();
    var slots: PerKey;
    /* unroll */ for (var i = 0u; i < SORT_KEYS; i++) {
        slots[i] = team_rank(thread, digits[i]);
    }
    workgroupBarrier();
    assign_slots(thread);
    workgroupBarrier();
    /* unroll */ for (var i = 0u; i < SORT_KEYS; i++) {
        slots[i] += atomicLoad(&sort_memory[team_counter(thread, digits[i])]);
    }

    let sorted_keys = exchange(thread, tile_keys, slots);
    let sorted_values = exchange(thread, tile_values, slots);
    /* unroll */ for (var i = 0u; i < SORT_KEYS; i++) {
        let slot = i * WORKGROUP + thread.local;
        if slot < end - start {
            let destination = displacements[digit_of(sorted_keys[i])] + slot;
            keys_out[destination] = sorted_keys[i];
            values_out[destination] = sorted_values[i];
        }
    }
}

fn run(thread: Thread) {
    if thread.crew >= params.count {
        return;
    }
    let block = blocks[thread.crew];
    find_destinations(thread, block);
    let end = block.start + block.len;
    for (var start = block.start; start < end; start += SORT_TILE) {
        scatter_tile(thread, start, min(start + SORT_TILE, end));
    }
}
