// The disk of radius 2. If the level of each of n pixels occurs c times, the entropy is log₂(nⁿ / Π c) / n.
//
// `table` holds nⁿ as a float.

const RADIUS = 2;
const SIDE = 5u;
const WORDS = 2u;
const SPAN_WORDS = 6u;
const TAPS = 13u;
const TAP_PLACES = array(
    vec2i(2, 0),
    vec2i(1, 1), vec2i(2, 1), vec2i(3, 1),
    vec2i(0, 2), vec2i(1, 2), vec2i(2, 2), vec2i(3, 2), vec2i(4, 2),
    vec2i(1, 3), vec2i(2, 3), vec2i(3, 3),
    vec2i(2, 4),
);
const TABLE_QUADS = 4u;

fn disk_entropies(taps: array<u32, TAPS>, counted: array<u32, TAPS>) -> vec4u {
    var pixels = 0u;
    var others: array<u32, TAPS>;
    /* unroll */ for (var a = 0u; a < TAPS; a++) {
        pixels += counted[a];
        /* unroll */ for (var b = 0u; b < TAPS; b++) {
            if b < a {
                let equal = equal_bytes(taps[a], taps[b], counted[a] & counted[b]);
                others[a] += equal;
                others[b] += equal;
            }
        }
    }
    var product = vec4f(1.0);
    /* unroll */ for (var a = 0u; a < TAPS; a++) {
        product *= vec4f(vec4i(unpack_bytes(others[a] + 0x01010101u)));
    }
    let n = max(unpack_bytes(pixels), vec4u(1u));
    let power = bitcast<vec4f>(vec4u(look_up(n.x), look_up(n.y), look_up(n.z), look_up(n.w)));
    let bits = log2(power / product) / vec4f(vec4i(n));
    return vec4u(to_steps(bits.x), to_steps(bits.y), to_steps(bits.z), to_steps(bits.w));
}

