// Without subgroups, a thread is the only lane that it knows.

fn from_lane(value: vec4f, lane: u32) -> vec4f {
    return value;
}

