// Cuts a window's rows, as `labels` and `members` list them class by class, into pieces of one class.
//
// The list is cut every `size` entries and wherever a class starts. Pieces are numbered in that order:
// first one for each regular cut, then one for each class, empty if the class starts on a cut.
// That needs no table, and only the pieces of the second sort need a search.

@group(0) @binding(1) var<storage> data: array<Chunk>;
@group(0) @binding(2) var<storage> labels: array<u32>;
@group(0) @binding(3) var<storage> members: array<u32>;

struct Piece {
    // Counted from `params.first_class`.
    class_index: u32,
    start: u32,
    end: u32,
}

fn first_entry_from(label: u32, start: u32, end: u32) -> u32 {
    var low = start;
    var high = end;
    while low < high {
        let middle = (low + high) / 2u;
        if labels[middle] < label {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return low;
}

fn piece_at(index: u32, size: u32) -> Piece {
    let window_end = params.first_row + params.rows;
    let cuts = div_ceil(params.rows, size);
    var start = params.first_row + index * size;
    var label = params.first_class + index - cuts;
    if index < cuts {
        label = labels[start];
    } else {
        start = first_entry_from(label, params.first_row, window_end);
    }

    let past_cut = (start - params.first_row) % size;
    var end = min(start - past_cut + size, window_end);
    if label < params.first_class || label >= params.end_class || (index >= cuts && past_cut == 0u) {
        end = start;
    } else if labels[end - 1u] != label {
        end = first_entry_from(label + 1u, start, end);
    }
    return Piece(label - params.first_class, start, end);
}

// The first chunk of an entry's row in `data`.
fn row_of(entry: u32) -> u32 {
    return (members[entry] - params.first_row) * params.stride;
}

