//! `inspect`

use image::{GrayImage, ImageBuffer, ImageFormat, Luma, RgbImage};
use serde_json::json;

use crate::support::{Folder, U8, assert_near, encoded, idx};

/// The worked example of `docs/methods.md`.
const IMAGE: [u8; 9] = [0, 0, 9, 0, 5, 9, 7, 7, 7];
const LOCAL_ENTROPY: f64 = 1.109788;
const SHANNON_ENTROPY: f64 = 1.310784;
const SNR: f64 = 1.345119;

fn example() -> GrayImage {
    GrayImage::from_raw(3, 3, IMAGE.to_vec()).unwrap()
}

/// The example, a constant image, the example twice more, and the constant image again.
fn set_with_repeats() -> Folder {
    let folder = Folder::new();
    folder.write(
        "set-images-idx3-ubyte",
        &idx(U8, &[5, 3, 3], &[IMAGE, [4; 9], IMAGE, IMAGE, [4; 9]].concat()),
    );
    folder.write("set-labels-idx1-ubyte", &idx(U8, &[5], &[0, 1, 0, 2, 1]));
    folder
}

#[test]
fn the_summary_has_means_spreads_and_depths() {
    let folder = set_with_repeats();
    let before = folder.files();
    let summary = folder.json("inspect set-images-idx3-ubyte");
    assert_eq!(folder.files(), before);
    assert_eq!([&summary["samples"], &summary["classes"], &summary["radius"]], [5, 3, 1]);
    assert_eq!(summary["shape"], json!({ "height": 3, "width": 3, "channels": 1 }));
    assert_near(&summary["local_entropy_bits"], 0.6 * LOCAL_ENTROPY);
    assert_near(&summary["shannon_entropy_nats"], 0.6 * SHANNON_ENTROPY);
    assert_near(&summary["snr"], SNR);
    let spread = &summary["spread"]["local_entropy_bits"];
    assert_near(&spread["std"], (0.6_f64 * 0.4).sqrt() * LOCAL_ENTROPY);
    assert_near(&spread["max"], LOCAL_ENTROPY);
    assert_eq!((&spread["min"], &summary["per_class"][1]["snr"]), (&json!(0.0), &json!(null)));
    assert_near(&summary["per_class"][2]["local_entropy_bits"], LOCAL_ENTROPY);
    assert_eq!([&summary["ebcle"]["blocks"], &summary["ebcle"]["resnet"]["depth"]], [1, 8]);
}

#[test]
fn constant_and_repeated_samples_are_named() {
    let folder = set_with_repeats();
    let summary = folder.json("inspect .");
    assert_eq!(summary["constant"], json!([1, 4]));
    let groups = json!([
        { "indices": [0, 2, 3], "labels": ["0", "0", "2"], "conflicting": true },
        { "indices": [1, 4], "labels": ["1", "1"], "conflicting": false },
    ]);
    assert_eq!(summary["duplicates"], groups);
    assert_eq!(folder.column("inspect .", "duplicate_of"), ["", "", "0", "0", "1"]);
    assert_eq!(folder.column("inspect . --only-classes 1,2", "duplicate_of"), ["", "", "1"]);

    let text = folder.ok("inspect . --out measures.csv").stdout;
    for part in [
        "2 constant samples",
        "1 group of exact duplicates (2 samples)",
        "labels (3 samples)",
        "sample 0 as `0` = sample 3 as `2`",
    ] {
        assert!(text.contains(part), "{text}");
    }
    let table = folder.text("measures.csv");
    assert!(table.starts_with("index,label,local_entropy,shannon_entropy,snr,duplicate_of\n"));
    assert!(table.ends_with("\n4,1,0.0,0.0,,1\n"));
}

#[test]
fn files_keep_their_sizes_and_match_across_depths() {
    let folder = Folder::new();
    let in_colour = RgbImage::from_fn(3, 3, |x, y| [example()[(x, y)][0]; 3].into());
    let deep = ImageBuffer::from_fn(3, 3, |x, y| Luma([257 * u16::from(example()[(x, y)][0])]));
    // With one level to a pixel, a disk's entropy is the logarithm of its size.
    let line = GrayImage::from_fn(200, 1, |x, _| [x as u8].into());
    folder.write("set/a/0.png", &encoded(example(), ImageFormat::Png));
    folder.write("set/a/1.png", b"damaged");
    folder.write("set/a/2.png", &encoded(line, ImageFormat::Png));
    folder.write("set/b/3.png", &encoded(in_colour, ImageFormat::Png));
    folder.write("set/b/4.png", &encoded(deep, ImageFormat::Png));
    folder.write("set/b/5.png", &encoded(GrayImage::new(1, 1), ImageFormat::Png));
    assert_eq!(crate::support::Run::of(&mut folder.command("inspect set")).status, Some(1));

    let line = "inspect set --skip-unreadable";
    let expected = [LOCAL_ENTROPY, (198.0 * 3f64.log2() + 2.0) / 200.0, LOCAL_ENTROPY, LOCAL_ENTROPY, 0.0];
    let cells = folder.column(line, "local_entropy");
    assert_eq!(folder.column(line, "index"), ["0", "2", "3", "4", "5"]);
    cells.iter().zip(expected).for_each(|(cell, bits)| assert_near(&cell.parse().unwrap(), bits));
    assert_eq!(folder.column(line, "duplicate_of"), ["", "", "0", "0", ""]);
    assert_eq!(folder.json(line)["shape"], json!(null));
    assert!(folder.ok(line).stdout.contains("5 of several sizes, from 1×1 to 1×200"));
    assert_eq!(folder.json(&format!("{line} --size 2"))["shape"]["width"], 2);
    folder.refuses(&format!("{line} --center"), 1, &["--center", "--size"]);
    folder.refuses(&format!("{line} --map map.png --map-index 1"), 1, &["index 1", "--map-index"]);
}

#[test]
fn a_map_shows_the_entropy_in_viridis_above_its_scale() {
    let folder = Folder::new();
    // On the right, no two pixels of a disk are the same.
    let image = GrayImage::from_fn(512, 8, |x, y| [if x < 256 { 0 } else { (x + 16 * y) as u8 }].into());
    folder.write("image.png", &encoded(image, ImageFormat::Png));
    folder.ok("inspect image.png --map Map.PNG");
    let map = image::load_from_memory(&folder.read("Map.PNG")).unwrap().into_rgb8();
    let (darkest, brightest) = ([68, 1, 84], [253, 231, 37]);
    assert_eq!((map.width(), map[(100, 4)].0, map[(400, 4)].0), (512, darkest, brightest));
    let below = Vec::from_iter(map.rows().skip(8).flatten().map(|pixel| pixel.0));
    assert!([darkest, brightest, [0; 3]].iter().all(|colour| below.contains(colour)));

    folder.refuses("inspect image.png --map image.png", 1, &["is an input", "--map"]);
    folder.refuses("inspect . --map new.png", 1, &["one of the images"]);
    folder.refuses("inspect image.png --map new.png --map-index 1", 1, &["smaller --map-index"]);
    folder.refuses("inspect image.png --map map.jpg", 2, &[".png or .npy"]);
    folder.refuses("inspect image.png --map map.png --out missing/out.csv", 1, &["--out"]);
}

#[test]
fn vectors_have_every_measure_but_local_entropy() {
    let folder = Folder::new();
    folder.write("vectors.idx", &idx(U8, &[1, 9], &IMAGE));
    let summary = folder.json("inspect vectors.idx");
    assert!(
        summary["local_entropy_bits"].is_null() && summary["notes"].to_string().contains("no local entropy")
    );
    assert_near(&summary["shannon_entropy_nats"], SHANNON_ENTROPY);
    assert_near(&summary["snr"], SNR);
    assert_eq!(folder.column("inspect vectors.idx", "local_entropy"), [""]);
    for option in ["--radius 1", "--map map.png"] {
        folder.refuses(&format!("inspect vectors.idx {option}"), 1, &["needs images", "--shape"]);
    }
    assert_near(&folder.json("inspect vectors.idx --shape 3x3")["local_entropy_bits"], LOCAL_ENTROPY);
    assert!(folder.json("inspect vectors.idx --shape 1x9")["local_entropy_bits"].is_number());
}

#[test]
fn an_outlier_that_flattens_the_other_samples_is_noted() {
    let folder = Folder::new();
    let values = [1_u16, 2, 3, 4, 5, 6, 7, 65_535].map(u16::to_be_bytes).map(|[high, low]| [0, 0, high, low]);
    folder.write("set.idx", &idx(0x0c, &[2, 2, 2], values.as_flattened()));
    let notes = folder.ok("inspect set.idx --scale 255").stderr;
    assert!(
        notes.contains("1 sample differ but share one grey level")
            && notes.contains("--scale changed nothing")
    );
}

#[test]
fn bad_options_are_refused() {
    let folder = Folder::new();
    for radius in ["0", "65", "-3", "2.5"] {
        folder.refuses(&format!("inspect --radius {radius}"), 2, &["--radius", "1 to 64"]);
    }
    folder.refuses("inspect --out measures.npy", 2, &[".csv"]);
    folder.refuses("inspect --out - --json", 2, &["standard output"]);
    folder.write_images("set", &["a/0.png", "a/1.png"]);
    folder.refuses("inspect set --device no-such-device", 1, &["no-such-device"]);
}
