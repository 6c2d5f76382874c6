// Where the next batch starts among the samples that are on the device.

struct Cursor {
    position: u32,
    // A batch that passes the end goes on from the start.
    len: u32,
}

