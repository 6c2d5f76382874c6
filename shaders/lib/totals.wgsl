// Sums of 64 bits, as (low, high) pairs. The kernel declares `totals`, an array of atomic words.

fn add_word(sum: vec2u, word: u32) -> vec2u {
    return vec2u(sum.x + word, sum.y + u32(sum.x + word < word));
}

fn add_to_totals(low_word: u32, sum: vec2u) {
    let high = add_word(sum, atomicAdd(&totals[low_word], sum.x)).y;
    if high != 0u {
        atomicAdd(&totals[low_word + 1u], high);
    }
}

