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

    for name in ["train-images-idx3-ubyte", "train-labels-idx1-ubyte"] {
        folder.write(&format!("kaggle/{name}/{name}"), &folder.read(&format!("mnist/{name}")));
    }
    assert_eq!((read("select kaggle"), &*folder.rows("select kaggle")[0].label), ((6, "train".into()), "0"));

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
fn splits_are_pooled_and_classes_picked_with_their_indices_kept() {
    let folder = Folder::new();
    folder.write_set("data/EMNIST/raw/emnist-byclass-train", &[9, 10, 35, 36]);
    folder.write_set("data/EMNIST/raw/emnist-byclass-test", &[61, 10]);
    folder.write_set("data/EMNIST/raw/emnist-digits-train", &[0]);
    let line = "select data --split byclass-train+byclass-test --keep 1 --only-classes";
    let read =
        |classes| Vec::from_iter(folder.rows(&format!("{line} {classes}")).iter().map(|row| row.index));
    assert_eq!((read("10-35"), read("61,0-9")), (vec![1, 2, 5], vec![0, 4]));
    folder.ok(&format!("{line} 10-35 --out kept.npy"));
    assert_eq!(
        npyz::NpyFile::new(&folder.read("kept.npy")[..]).unwrap().into_vec::<i64>().unwrap(),
        [1, 2, 5]
    );
    folder.refuses(&format!("{line} 40-50"), 1, &["no class `40-50`", "9, 10, 35, 36, 61"]);
    folder.refuses("select data --split digits+digits", 1, &["twice"]);
}

#[test]
fn shape_and_size_change_how_a_row_is_seen() {
    let folder = Folder::new();
    folder.write("rows", &idx(U8, &[1, 15], &Vec::from_iter(0..15)));
    let seen = |shape: &str| folder.samples("rows", |source| source.shape = shape.parse().ok()).remove(0).1;
    assert_eq!(seen("5x1x3")[..4], [0.0, 1.0, 2.0, 3.0]);
    assert_eq!(seen("3x1x5")[..4], [0.0, 5.0, 10.0, 1.0]);
    folder.refuses("select rows --shape 4x4", 1, &["--shape 4x4 has 16 values", "holds 15"]);
    folder.refuses("select rows --size 2", 1, &["--size needs images", "--shape"]);
    folder.refuses("select rows --size 3000", 2, &["--size 3000", "4194304"]);

    // Without a filter, a chequerboard would come out black or white.
    let board = Vec::from_iter((0..784).map(|place| if (place + place / 28) % 2 == 0 { 0 } else { 254 }));
    folder.write("board", &idx(U8, &[1, 784], &board));
    let scaled = folder.samples("board", |source| source.size = "4".parse().ok()).remove(0).1;
    assert!(scaled.len() == 16 && scaled.iter().all(|value| (value - 127.0).abs() < 2.0), "{scaled:?}");
}

#[test]
fn classes_past_the_limits_are_refused() {
    let folder = Folder::new();
    let count = gpu_entsel::data::MAX_CLASSES as u32 + 1;
    folder.write("images", &idx(U8, &[count, 1], &vec![255; count as usize]));
    folder.write("labels", &idx(0x0c, &[count], &Vec::from_iter((0..count).flat_map(u32::to_be_bytes))));
    folder.refuses("select images", 1, &["5000001 classes", "limit is 5000000"]);
}
