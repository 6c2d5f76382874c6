// One pass of the sort in the software profile: a thread walks its block, and moves each pair to the
// next free place for its digit.

fn run(thread: Thread) {
    if thread.crew >= params.count {
        return;
    }
    let block = blocks[thread.crew];
    find_destinations(thread, block);
    for (var position = block.start; position < block.start + block.len; position++) {
        let key = keys[position];
        let destination = tally_get(digit_of(key));
        tally_set(digit_of(key), destination + 1u);
        keys_out[destination] = key;
        values_out[destination] = value_at(position);
    }
}
