// The disk of radius 1. Among five pixels or fewer, the number of equal pairs settles the entropy.
//
// `table` holds that entropy at 16 · pixels + pairs.

const RADIUS = 1;
const SIDE = 3u;
const WORDS = 4u;
const SPAN_WORDS = 6u;
const TABLE_QUADS = 24u;

fn disk_entropies(taps: array<u32, TAPS>, counted: array<u32, TAPS>) -> vec4u {
    var entries = 0u;
    /* unroll */ for (var a = 0u; a < TAPS; a++) {
        entries += 16u * counted[a];
        /* unroll */ for (var b = 0u; b < TAPS; b++) {
            if b < a {
                entries += equal_bytes(taps[a], taps[b], counted[a] & counted[b]);
            }
        }
    }
    let entry = unpack_bytes(entries);
    return vec4u(look_up(entry.x), look_up(entry.y), look_up(entry.z), look_up(entry.w));
}

