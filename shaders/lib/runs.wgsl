// Finds a task among runs of images. Each image of a run has one shape, and is cut into `parts` tasks.
//
// Places count values. `params.runs` is the number of runs, and `params.tasks` that of all their tasks.

struct Run {
    first_task: u32,
    parts: u32,
    start: u32,
    stride: u32,
    height: u32,
    // The values in a line, and in a pixel.
    line: u32,
    channels: u32,
    // The lines to measure. The others are only their neighbours.
    first_line: u32,
    lines: u32,
    // Where the results of the first image go: among those of all images, and in a map.
    first_image: u32,
    first_output: u32,
}

@group(0) @binding(1) var<storage> runs: array<Run>;

struct Task {
    run: Run,
    // Within the run, and within the image.
    image: u32,
    part: u32,
}

fn task_at(index: u32) -> Task {
    var low = 0u;
    var high = params.runs;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if runs[middle].first_task <= index {
            low = middle;
        } else {
            high = middle;
        }
    }
    let found = runs[low];
    return Task(found, (index - found.first_task) / found.parts, (index - found.first_task) % found.parts);
}

