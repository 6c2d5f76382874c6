// Local entropy in a large disk, by sliding a histogram down each column.
//
// A step takes the disk's upper arc out and a new lower arc in, and keeps Σ c · log₂ c over the counts c
// up to date. `table` holds what that sum gains as a count reaches c, and 0 at 0. It is in fixed point, so
// a pixel takes out exactly what it brought. The switch COUNT_BITS is the size of a count.

const TABLE_QUADS = select(3214u, 64u, COUNT_BITS == 8u);
const WORD_COUNTS = 32u / COUNT_BITS;
const HISTOGRAM_WORDS = 256u / WORD_COUNTS;

// A CPU indexes private memory twice as fast as workgroup memory. On a GPU, each thread has a bank.
const IS_PRIVATE = CREW == 1u;
var<private> own_counts: array<array<u32, select(1u, HISTOGRAM_WORDS, IS_PRIVATE)>, SLIDE_COLUMNS>;
var<workgroup> banked_counts: array<array<u32, WORKGROUP>, select(HISTOGRAM_WORDS, 1u, IS_PRIVATE)>;

// Of each column's disk.
var<private> pixels: array<u32, SLIDE_COLUMNS>;
var<private> count_logs: array<u32, SLIDE_COLUMNS>;

// Lets the pixels at (dx, y) of the columns' disks enter them or leave them.
fn pass_edge(thread: Thread, strip: Strip, dx: i32, y: i32, enters: bool) {
    let left = strip.left + dx * strip.channels;
    let place = strip.start + y * strip.line + left;
    let next_word = select(0u, word_at((place >> 2u) + 1), SLIDE_COLUMNS > 1u);
    let four_levels = unpack_bytes(join_words(word_at(place >> 2u), next_word, place));
    let line = select(0, strip.line, is_below(y, strip.height));
    let direction = select(0xffffffffu, 1u, enters);

    /* unroll */ for (var column = 0u; column < SLIDE_COLUMNS; column++) {
        let is_within = is_below(left + i32(column), line);
        let change = select(0u, direction, is_within);
        let word = four_levels[column] / WORD_COUNTS;
        let shift = four_levels[column] % WORD_COUNTS * COUNT_BITS;
        var counts: u32;
        if IS_PRIVATE {
            counts = own_counts[column][word];
            own_counts[column][word] = counts + (change << shift);
        } else {
            counts = banked_counts[word][thread.local];
            banked_counts[word][thread.local] = counts + (change << shift);
        }
        let count = (counts >> shift) % (1u << COUNT_BITS);
        count_logs[column] += direction * look_up(select(0u, count + u32(enters), is_within));
        pixels[column] += change;
    }
}

// The lines that the disk reaches above and below its centre. The half keeps the root off a whole number.
fn arc_at(dx: i32) -> i32 {
    return i32(sqrt(f32(i32(params.radius * params.radius) - dx * dx) + 0.5));
}

fn run(thread: Thread) {
    if thread.index >= params.tasks {
        return;
    }
    let strip = strip_at(thread.index, SLIDE_COLUMNS);
    let reach = min(i32(params.radius), strip.line / strip.channels - 1);
    if !IS_PRIVATE {
        for (var word = 0u; word < HISTOGRAM_WORDS; word++) {
            banked_counts[word][thread.local] = 0u;
        }
    }
    for (var dx = -reach; dx <= reach; dx++) {
        let arc = arc_at(dx);
        for (var y = max(strip.top - arc, 0); y < min(strip.top + arc + 1, strip.height); y++) {
            pass_edge(thread, strip, dx, y, true);
        }
    }

    var sum = vec2u();
    for (var y = strip.top; y < strip.bottom; y++) {
        /* unroll */ for (var column = 0u; column < SLIDE_COLUMNS; column++) {
            let n = f32(i32(max(pixels[column], 1u)));
            let bits = log2(n) - f32(i32(count_logs[column])) * params.table_unit / n;
            let steps = select(0u, to_steps(bits), strip.left + i32(column) < strip.line);
            sum = add_word(sum, steps);
            write_to_map(strip, y, strip.left + i32(column), steps);
        }
        for (var dx = -reach; dx <= reach && y + 1 < strip.bottom; dx++) {
            let arc = arc_at(dx);
            pass_edge(thread, strip, dx, y - arc, false);
            pass_edge(thread, strip, dx, y + arc + 1, true);
        }
    }
    finish_strip(strip, sum);
}
