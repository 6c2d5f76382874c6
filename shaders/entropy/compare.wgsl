// Local entropy in a small disk, by comparing its pixels with each other, four disks to a word.
//
// A thread keeps the last SIDE lines of its strip in registers, each shifted in all SIDE ways. The
// disk's own file says which of those are its taps, and turns the taps into entropies. If the switch
// CHANNELS is not 0, all images have that many, and one span of words holds all the shifts of a line.

alias Shifts = array<array<u32, WORDS>, SIDE>;

// 1 in each byte whose column lies within the image, both shifted and as it is.
fn columns_within(strip: Strip) -> Shifts {
    var within: Shifts;
    /* unroll */ for (var dx = 0u; dx < SIDE; dx++) {
        /* unroll */ for (var word = 0u; word < WORDS; word++) {
            let own = strip.left + i32(4u * word) + vec4i(0, 1, 2, 3);
            let shifted = own + (i32(dx) - RADIUS) * strip.channels;
            within[dx][word] = pack_bytes(vec4u(max(vec4u(own), vec4u(shifted)) < vec4u(u32(strip.line))));
        }
    }
    return within;
}

// The words from `place` on. Those that no tap uses are never loaded.
fn load_span(place: i32) -> array<u32, SPAN_WORDS> {
    var span: array<u32, SPAN_WORDS>;
    var low = word_at(place >> 2u);
    /* unroll */ for (var word = 0u; word < SPAN_WORDS; word++) {
        let high = word_at((place >> 2u) + i32(word) + 1);
        span[word] = join_words(low, high, place);
        low = high;
    }
    return span;
}

fn load_line(strip: Strip, y: i32) -> Shifts {
    var line: Shifts;
    var span: array<u32, SPAN_WORDS>;
    /* unroll */ for (var dx = 0u; dx < SIDE; dx++) {
        if dx == 0u || CHANNELS == 0u {
            span = load_span(strip.start + y * strip.line + strip.left + (i32(dx) - RADIUS) * strip.channels);
        }
        const skipped = dx * CHANNELS;
        /* unroll */ for (var word = 0u; word < WORDS; word++) {
            const at = word + skipped / 4u;
            line[dx][word] = join_words(span[at], span[at + 1u], i32(skipped));
        }
    }
    return line;
}

fn run(thread: Thread) {
    if thread.index >= params.tasks {
        return;
    }
    let strip = strip_at(thread.index, 4u * WORDS);
    let within = columns_within(strip);
    var lines: array<Shifts, SIDE>;
    var sum = vec2u();
    for (var y = strip.top - 2 * RADIUS; y < strip.bottom; y++) {
        /* unroll */ for (var dy = 0u; dy < SIDE; dy++) {
            lines[dy] = lines[min(dy + 1u, SIDE - 1u)];
        }
        lines[SIDE - 1u] = load_line(strip, y + RADIUS);
        if y < strip.top {
            continue;
        }

        var line_sum = 0u;
        /* unroll */ for (var word = 0u; word < WORDS; word++) {
            var taps: array<u32, TAPS>;
            var counted: array<u32, TAPS>;
            /* unroll */ for (var tap = 0u; tap < TAPS; tap++) {
                const at = TAP_PLACES[tap];
                taps[tap] = lines[at.y][at.x][word];
                counted[tap] = select(0u, within[at.x][word], is_below(y + at.y - RADIUS, strip.height));
            }
            let steps = disk_entropies(taps, counted);
            line_sum += steps.x + steps.y + steps.z + steps.w;
            let column = strip.left + i32(4u * word);
            write_to_map(strip, y, column, steps.x);
            write_to_map(strip, y, column + 1, steps.y);
            write_to_map(strip, y, column + 2, steps.z);
            write_to_map(strip, y, column + 3, steps.w);
        }
        sum = add_word(sum, line_sum);
    }
    finish_strip(strip, sum);
}
