// Words that hold four grey levels.

fn unpack_bytes(word: u32) -> vec4u {
    return (vec4u(word) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(0xffu);
}

fn pack_bytes(bytes: vec4u) -> u32 {
    return bytes.x | (bytes.y << 8u) | (bytes.z << 16u) | (bytes.w << 24u);
}

// 1 in each byte that is the same in both words, and 1 in `wanted`.
fn equal_bytes(a: u32, b: u32, wanted: u32) -> u32 {
    let differing = a ^ b;
    return (~(((differing & 0x7f7f7f7fu) + 0x7f7f7f7fu) | differing) >> 7u) & wanted;
}

