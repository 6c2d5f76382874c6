// The lowest and the highest weight of each convolution.

fn run(thread: Thread) {
    if thread.index >= params.tasks {
        return;
    }
    let slices = slices_at(thread.index);
    var lowest = weights_at(slices, 0u);
    var highest = lowest;
    for (var tap = 1u; tap < slices.side * slices.side; tap++) {
        let weights = weights_at(slices, tap);
        lowest = min(lowest, weights);
        highest = max(highest, weights);
    }
    var ranks = vec2u();
    /* unroll */ for (var i = 0u; i < FOUR; i++) {
        ranks = max(ranks, u32(slices.are_real[i]) * vec2u(rank_of(highest[i]), rank_of(-lowest[i])));
    }
    atomicMax(&totals[slices.first_total + 2u], ranks.x);
    atomicMax(&totals[slices.first_total + 3u], ranks.y);
}
