// Max pooling remembers which place of its window won: a byte for each channel, a word for each quad.

const MAX_POOL = 1u;
const AVERAGE_POOL = 2u;

struct Best {
    value: vec4f,
    place: vec4u,
}

// Of equal values the first wins, as in PyTorch.
fn challenge(best: Best, value: vec4f, place: u32) -> Best {
    let wins = value > best.value;
    return Best(select(best.value, value, wins), select(best.place, vec4u(place), wins));
}

fn best_of_four(values: mat4x4f) -> Best {
    return challenge(challenge(challenge(Best(values[0], vec4u()), values[1], 1u), values[2], 2u), values[3], 3u);
}

// The part of a window's gradient that goes to one of its places.
fn winnings(gradient: vec4f, winners: u32, place: u32) -> vec4f {
    return select(vec4f(), gradient, unpack_bytes(winners) == vec4u(place));
}

