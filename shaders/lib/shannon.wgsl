// The entropy in nats of the histogram in a crew's tallies, which add up to `total`. For narrow workgroups.

fn crew_shannon(thread: Thread, total: u32) -> f32 {
    let unit = 1.0 / f32(max(total, 1u));
    var nats = 0.0;
    for (var level = thread.member; level < DIGITS; level += CREW) {
        let count = tally_get(level);
        let share = f32(i32(max(count, 1u))) * unit;
        nats -= select(share * log(share), 0.0, count == 0u || count == total);
    }
    for (var distance = 1u; distance < CREW; distance *= 2u) {
        nats += team_swap(thread, vec3f(nats), distance).x;
    }
    return nats;
}

