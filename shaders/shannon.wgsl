// The Shannon entropy of each histogram of 256 counts. A crew takes one.

struct Params {
    count: u32,
}

@group(0) @binding(1) var<storage> histograms: array<u32>;
@group(0) @binding(2) var<storage, read_write> entropies: array<f32>;

fn run(thread: Thread) {
    let image = min(thread.crew, params.count - 1u);
    var sum = 0u;
    for (var level = thread.member; level < DIGITS; level += CREW) {
        let count = histograms[image * DIGITS + level];
        tally_set(level, count);
        sum += count;
    }
    let nats = crew_shannon(thread, crew_prefix(thread, sum).total);
    if thread.member == 0u && thread.crew < params.count {
        entropies[image] = nats;
    }
}
