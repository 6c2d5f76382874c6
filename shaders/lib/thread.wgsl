// Where a thread stands in a dispatch. Each profile has the entry point, which makes one from the
// built-in values and calls the kernel's `run`. `params` holds the kernel's `Params`, from binding 0.

struct Thread {
    // Within the dispatch. There may be more threads than work.
    index: u32,
    // Within its workgroup.
    local: u32,
    // Its crew, and its place in it. A crew is a whole workgroup, or in software a single thread.
    crew: u32,
    member: u32,
}

// The host folds long grids into two dimensions.
fn locate(group_id: vec3u, groups: vec3u, local: u32) -> Thread {
    let group = group_id.y * groups.x + group_id.x;
    let index = group * WORKGROUP + local;
    return Thread(index, local, select(group, index, CREW == 1u), local % CREW);
}

fn div_ceil(count: u32, size: u32) -> u32 {
    return (count + size - 1u) / size;
}

// A running sum over a crew: what the earlier members brought, and what all of them did.
struct Prefix {
    before: u32,
    total: u32,
}

const DIGITS = 256u;

