// The lanes of a CPU's vector registers, which its driver fills with consecutive threads.

fn from_lane(value: vec4f, lane: u32) -> vec4f {
    return subgroupShuffle(value, lane);
}

