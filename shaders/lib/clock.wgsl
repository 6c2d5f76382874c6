// What makes one training step differ from the next.

struct Clock {
    step: u32,
    seed_low: u32,
    seed_high: u32,
}

