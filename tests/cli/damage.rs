//! Seeded damage to a file of each format. `GPU_ENTSEL_DAMAGE_ROUNDS` makes the search longer.

use gpu_entsel::Error;
use gpu_entsel::data::{Export, Source};
use image::ImageFormat;

use crate::support::*;

fn damage(bytes: &mut Vec<u8>, rng: &mut fastrand::Rng) {
    for _ in 0..rng.usize(..4) {
        // Headers and footers decide the most.
        let near_end = rng.usize(..bytes.len().min(200));
        let places = [near_end, bytes.len() - 1 - near_end, rng.usize(..bytes.len())];
        let (place, any) = (rng.choice(places).unwrap(), rng.u8(..));
        let byte = if rng.bool() { any } else { *rng.choice(b"\0\x01\x04\xff09,;\"\n-.(").unwrap() };
        match rng.u8(..10) {
            0 => bytes.truncate(place.max(1)),
            1 => bytes.insert(place, byte),
            2 if bytes.len() > 1 => drop(bytes.remove(place)),
            _ => bytes[place] = byte,
        }
    }
}

/// Either the damaged `file` is refused by name, or all of the source can be read and exported.
fn survives(folder: &Folder, file: &str, data: &str) {
    let rounds = std::env::var("GPU_ENTSEL_DAMAGE_ROUNDS").map_or(400, |rounds| rounds.parse().unwrap());
    let source = Source { path: Some(folder.path(data)), ..Source::default() };
    let (whole, mut rng, mut opened) = (folder.read(file), fastrand::Rng::with_seed(0), 0);
    for _ in 0..rounds {
        let mut bytes = whole.clone();
        damage(&mut bytes, &mut rng);
        folder.write(file, &bytes);
        match source.open(&()) {
            Ok(dataset) => {
                let is_finite =
                    |sample| dataset.values_of(sample).unwrap().iter().all(|value| value.is_finite());
                assert!((0..dataset.len()).all(is_finite));
                let export = Export::new(&folder.path("export"), &dataset.origin().located).unwrap();
                drop(export.write(&dataset, std::iter::repeat(true), &()));
                opened += 1;
            }
            Err(Error::File { path, problem }) => {
                assert!(path.starts_with(folder.path("")), "{path:?}: {problem}");
            }
            Err(error) => assert!(matches!(error, Error::Unreadable(_) | Error::Io { .. }), "{error}"),
        }
    }
    assert!((rounds / 5..rounds).contains(&opened), "{file}: {opened}");
    folder.write(file, &whole);
}

#[test]
fn arrays_and_tables() {
    let folder = Folder::new();
    folder.write_set("set", &[0, 1, 0, 1, 2, 2]);
    for file in ["images-idx3-ubyte", "packed.idx.gz", "x.npy", "a.npz", "a.csv"] {
        folder.ok(&format!("select set-images-idx3-ubyte --keep 1 --export {file}"));
        survives(&folder, file, file);
    }
    survives(&folder, "labels-idx1-ubyte", "images-idx3-ubyte");
    survives(&folder, "y.npy", "x.npy");
    folder.write("b.csv", b"Title\n0;7;0,5;1;2;3\n1;7;1;2;3;4\n2;8;2;3;4,5;5\n3;8;1;1;1;1\n");
    survives(&folder, "b.csv", "b.csv");
    folder.write("test_batch.bin", &[3; 2 * 3073]);
    survives(&folder, "test_batch.bin", "test_batch.bin");
}

#[test]
fn lists_of_labels() {
    let folder = Folder::new();
    folder.write_images("flat", &["0.png", "1.png", "2.png"]);
    folder.write("flat/labels.csv", b"file,label\n0.png,cat\n1.png,\"a dog\"\n2.png,cat\n");
    survives(&folder, "flat/labels.csv", "flat");
    folder.write("images.idx", &idx(U8, &[3, 4], &EXAMPLE));
    folder.write("labels.csv", b"id,label\n0,4\n1,5\n2,4\n");
    survives(&folder, "labels.csv", "images.idx");
}

#[test]
fn parquet() {
    let folder = Folder::new();
    folder.write_set("set", &[0, 1, 0, 1]);
    folder.write_images("images", &["a/0.png", "b/0.png"]);
    for (source, file) in [("set-images-idx3-ubyte", "lists.parquet"), ("images", "files.parquet")] {
        folder.ok(&format!("select {source} --keep 1 --export {file}"));
        survives(&folder, file, file);
    }
}

#[test]
fn images() {
    let folder = Folder::new();
    let image = image::RgbImage::from_fn(9, 7, |x, y| [x as u8 * 20, y as u8 * 30, 99].into());
    for format in [ImageFormat::Png, ImageFormat::Bmp, ImageFormat::Tiff, ImageFormat::WebP, ImageFormat::Pnm]
    {
        folder.write("image.png", &encoded(image.clone(), format));
        survives(&folder, "image.png", "image.png");
    }
    let mut jpeg = mozjpeg::Compress::new(mozjpeg::ColorSpace::JCS_RGB);
    jpeg.set_size(9, 7);
    let mut jpeg = jpeg.start_compress(Vec::new()).unwrap();
    jpeg.write_scanlines(&image).unwrap();
    folder.write("image.jpg", &jpeg.finish().unwrap());
    survives(&folder, "image.jpg", "image.jpg");
}
