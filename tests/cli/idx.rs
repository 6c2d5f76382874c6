//! IDX files as people have them.

use crate::support::*;

#[test]
fn the_same_images_score_the_same_in_every_type() {
    let folder = Folder::new();
    let body = |encode: fn(u8) -> Vec<u8>| EXAMPLE.into_iter().flat_map(encode).collect::<Vec<_>>();
    let files = [
        idx(U8, &[3, 4], &EXAMPLE),
        idx(U8, &[3, 2, 2, 1], &EXAMPLE),
        gzip(&idx(U8, &[3, 2, 2], &EXAMPLE)),
        // Pixels of 1, 7, 8, 12, 16 and 20 bits.
        idx(U8, &[3, 4], &body(|value| vec![value / 255])),
        idx(0x09, &[3, 4], &body(|value| vec![value / 2])),
        idx(0x0d, &[3, 4], &body(|value| f32::from(value).to_be_bytes().into())),
        idx(0x0b, &[3, 4], &body(|value| (i16::from(value / 255) * 4095).to_be_bytes().into())),
        idx(0x0c, &[3, 4], &body(|value| (i32::from(value) * 257).to_be_bytes().into())),
        idx(0x0c, &[3, 4], &body(|value| (i32::from(value / 255) * 0xfffff).to_be_bytes().into())),
        // Used as they are, and a softmax ignores what is added to every value.
        idx(0x09, &[3, 4], &body(|value| vec![(value / 255).wrapping_sub(1)])),
        idx(0x0e, &[3, 4], &body(|value| (f64::from(value) / 255.0 + 0.5).to_be_bytes().into())),
    ];
    for file in files {
        folder.write("data", &file);
        assert_scores(&folder.rows("select data"), &EXAMPLE_SCORES);
    }
    assert!(folder.ok("select data").stderr.contains("all samples are one class"));
}

#[test]
fn the_depth_follows_the_largest_value_of_the_whole_file_unless_scale_is_given() {
    let folder = Folder::new();
    let mut pixels = vec![1; 1 << 20];
    pixels[(1 << 20) - 1] = 16;
    folder.write("dim", &idx(U8, &[1 << 10, 1 << 10], &pixels));
    assert_eq!(folder.json("select dim")["scale"], 31.0);

    folder.write("halves", &idx(U8, &[3, 4], &EXAMPLE.map(|value| value / 255 * 100)));
    assert_scores(&folder.rows("select halves --scale 100"), &EXAMPLE_SCORES);
    assert!(folder.ok("select halves --scale 100").stdout.contains("divided by 100"));
}

#[test]
fn labels_are_found_beside_the_images() {
    let pairs = [
        ("train-images-idx3-ubyte", "train-labels-idx1-ubyte.gz"),
        ("t10k-images.idx3-ubyte", "t10k-labels.idx1-ubyte"),
        ("images/TRAIN-IMAGES-IDX3-UBYTE.GZ", "images/TRAIN-LABELS-IDX1-UBYTE"),
        ("train-images-idx3-ubyte(1).gz", "train-labels-idx1-ubyte(1).gz"),
        ("t10k-images-idx3-ubyte.gz", "t10k-labels.gz"),
        ("my_images.bin", "my_labels.bin"),
    ];
    for (images, labels) in pairs {
        let folder = Folder::new();
        folder.write_set("other", &[1, 2, 3]);
        // Whether a file is gzipped shows in its first bytes, whatever its name says.
        folder.write(images, &gzip(&idx(U8, &[3, 4], &EXAMPLE)));
        folder.write(labels, &idx(0x0b, &[3, 1], &[10i16, -3, 9].map(i16::to_be_bytes).concat()));
        let summary = folder.json(&format!("select {images} --keep 1"));
        assert_eq!(
            [0, 1, 2].map(|class| &summary["per_class"][class]["label"]),
            ["-3", "9", "10"],
            "{images}"
        );

        let rows = folder.rows(&format!("select {images} --keep 1 --labels other-labels-idx1-ubyte"));
        assert_eq!(rows[2].label, "3");
    }
}

#[test]
fn a_folder_gives_its_training_split_unless_another_is_named() {
    let folder = Folder::new();
    folder.write_set("mnist/train", &[0; 6]);
    folder.write_set("mnist/t10k", &[0; 4]);
    folder.write("mnist/._train-images-idx3-ubyte", b"left by macOS");
    folder.write("mnist/train-images-idx3-ubyte.md5", b"a checksum");
    let read = |line: &str| {
        let summary = folder.json(line);
        (summary["samples"].as_u64().unwrap(), summary["split"].as_str().unwrap().to_owned())
    };
    assert_eq!(read("select mnist"), (6, "train".into()));
    assert_eq!(read("select mnist --split test"), (4, "test".into()));
    assert_eq!(read("select mnist --split T10K"), (4, "test".into()));
    folder.refuses("select mnist --split val", 1, &["mnist", "no split `val`", "test, train"]);

    folder.write_set("own/faces", &[0; 2]);
    folder.write_set("half/t10k", &[0; 2]);
    assert_eq!(read("select own"), (2, "faces".into()));
    assert!(folder.ok("select half").stderr.contains("this is a test split"));

    folder.write_set("emnist/emnist-digits-train", &[0; 2]);
    folder.write_set("emnist/emnist-letters-train", &[0; 8]);
    assert_eq!(read("select emnist --split letters-train"), (8, "emnist-letters-train".into()));
    folder.refuses("select emnist", 1, &["several", "emnist-digits-train, emnist-letters-train"]);
}

#[test]
fn damaged_headers_never_panic() {
    use gpu_entsel::data::Source;
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(0));
    let source = Source { path: Some(folder.path("data")), ..Source::default() };
    let mut opened = 0;
    for _ in 0..3000 {
        let mut bytes = idx(U8, &[3, 2, 2], &EXAMPLE);
        bytes = if rng.bool() { gzip(&bytes) } else { bytes };
        for _ in 0..rng.usize(..4) {
            let (place, any) = (rng.usize(..bytes.len()), rng.u8(..));
            bytes[place] = rng.choice([0, 1, 4, 0x0d, 0xff, any]).unwrap();
        }
        bytes.truncate(if rng.u8(..4) == 0 { rng.usize(..bytes.len()) } else { bytes.len() });
        folder.write("data", &if rng.bool() && bytes.starts_with(&[0]) { gzip(&bytes) } else { bytes });
        match source.open(&()) {
            Ok(dataset) => {
                assert_eq!(dataset.len() * dataset.shape().values(), EXAMPLE.len());
                opened += 1;
            }
            Err(error) => {
                assert!(error.to_string().starts_with(folder.path("data").to_str().unwrap()), "{error}")
            }
        }
    }
    assert!((500..2500).contains(&opened));
}
