// gathered[i] = source[indices[i]]. One thread does one element.

struct Params {
    count: u32,
}

@group(0) @binding(1) var<storage> source: array<u32>;
@group(0) @binding(2) var<storage> indices: array<u32>;
@group(0) @binding(3) var<storage, read_write> gathered: array<u32>;

fn run(thread: Thread) {
    let index = thread.index;
    if index < params.count {
        gathered[index] = source[indices[index]];
    }
}
