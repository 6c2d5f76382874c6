// Sorts or selects in segments too short to pay for histograms: a key's place is the number of keys
// that go before it.
//
// `blocks` lists the segments, each with its first thread. A thread places four consecutive keys.

@group(0) @binding(4) var<storage, read_write> keys_out: array<u32>;
@group(0) @binding(5) var<storage, read_write> values_out: array<u32>;

fn segment_of(thread: u32) -> Block {
    var low = 0u;
    var high = params.count;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if blocks[middle].owner <= thread {
            low = middle;
        } else {
            high = middle;
        }
    }
    return blocks[low];
}

fn run(thread: Thread) {
    let segment = segment_of(thread.index);
    let end = segment.start + segment.len;
    let positions = segment.start + 4u * (thread.index - segment.owner) + vec4u(0u, 1u, 2u, 3u);
    if positions.x >= end {
        return;
    }
    let at = min(positions, vec4u(end - 1u));
    let own = vec4u(keys[at.x], keys[at.y], keys[at.z], keys[at.w]);
    let own_order = vec4u(ordered(own.x), ordered(own.y), ordered(own.z), ordered(own.w));

    var places = vec4u();
    for (var position = segment.start; position < end; position++) {
        let other = vec4u(ordered(keys[position]));
        places += vec4u(select(other < own_order, other <= own_order, vec4u(position) < positions));
    }
    for (var i = 0u; i < 4u; i++) {
        if positions[i] < end && places[i] < segment.keep {
            keys_out[segment.output + places[i]] = own[i];
            values_out[segment.output + places[i]] = value_at(positions[i]);
        }
    }
}
