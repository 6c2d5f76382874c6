//! Turns a matrix over, for the sources that store images another way than line by line.

use multiversion::multiversion;
use wide::u8x16;

/// Writes the columns of `source`, which has `rows` rows of values of `value_bytes`, as the rows of `target`.
pub(super) fn transpose(source: &[u8], rows: usize, value_bytes: usize, target: &mut [u8]) {
    let columns = source.len() / value_bytes / rows;
    match value_bytes {
        1 if rows >= 8 && columns >= 8 => in_tiles(source, rows, columns, target),
        1 => one_by_one::<1>(source, rows, columns, target),
        2 => one_by_one::<2>(source, rows, columns, target),
        4 => one_by_one::<4>(source, rows, columns, target),
        _ => one_by_one::<8>(source, rows, columns, target),
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn one_by_one<const BYTES: usize>(source: &[u8], rows: usize, columns: usize, target: &mut [u8]) {
    let (source, target) = (source.as_chunks::<BYTES>().0, target.as_chunks_mut::<BYTES>().0);
    if rows == 3 {
        let [red, green, blue] = [0, 1, 2].map(|row| &source[row * columns..][..columns]);
        for (pixel, ((red, green), blue)) in
            target.as_chunks_mut().0.iter_mut().zip(red.iter().zip(green).zip(blue))
        {
            *pixel = [*red, *green, *blue];
        }
        return;
    }
    for (column, target) in target.chunks_exact_mut(rows).take(columns).enumerate() {
        target.iter_mut().enumerate().for_each(|(row, place)| *place = source[row * columns + column]);
    }
}

/// In tiles of 8×8 bytes. The last tile of each direction overlaps the one before it.
fn in_tiles(source: &[u8], rows: usize, columns: usize, target: &mut [u8]) {
    let starts = |len: usize| (0..len.div_ceil(8)).map(move |tile| (8 * tile).min(len - 8));
    for column in starts(columns) {
        for row in starts(rows) {
            let line = |line: usize| -> [u8; 8] {
                source[(row + line) * columns + column..][..8].try_into().expect("eight bytes")
            };
            let mut tile: [u8x16; 4] =
                std::array::from_fn(|pair| bytemuck::cast([line(2 * pair), line(2 * pair + 1)]));
            // Three perfect shuffles turn the tile over.
            for _ in 0..3 {
                let [a, b, c, d] = tile;
                tile = [
                    u8x16::interleave_low(a, c),
                    u8x16::interleave_high(a, c),
                    u8x16::interleave_low(b, d),
                    u8x16::interleave_high(b, d),
                ];
            }
            for (line, bytes) in bytemuck::cast::<_, [[u8; 8]; 8]>(tile).iter().enumerate() {
                target[(column + line) * rows + row..][..8].copy_from_slice(bytes);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_value_lands_across_the_diagonal() {
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..500 {
            let (rows, columns, bytes) = (rng.usize(1..30), rng.usize(1..30), 1 << rng.usize(..4));
            let source: Vec<_> = (0..rows * columns * bytes).map(|_| rng.u8(..)).collect();
            let mut target = vec![0; source.len()];
            super::transpose(&source, rows, bytes, &mut target);
            for (place, value) in source.chunks(bytes).enumerate() {
                assert_eq!(value, &target[(place % columns * rows + place / columns) * bytes..][..bytes]);
            }
        }
    }
}
