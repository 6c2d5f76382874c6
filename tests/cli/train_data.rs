//! What `train` and `predict` read: subsets, splits, image files and vectors.

use image::{GrayImage, ImageFormat, RgbImage};
use serde_json::json;

use crate::support::{Folder, encoded};
use crate::train::{stripes, write_stripes};

/// The weights after two steps on this subset.
fn weights(folder: &Folder, data: &str, subset: &str, samples: usize) -> Vec<u8> {
    let summary = folder.json(&format!("train {data} --steps 2 --subset {subset}"));
    assert_eq!(summary["samples"], samples, "{subset}");
    folder.read(&format!("{}/model.safetensors", summary["out"].as_str().unwrap()))
}

#[test]
fn a_subset_means_the_same_however_it_was_saved() {
    let folder = stripes();
    for out in ["kept.csv", "kept.npy"] {
        folder.ok(&format!("select data --keep 0.3 --method random --out {out}"));
    }
    let table = folder.text("kept.csv");
    let kept_rows = table.lines().filter(|line| !line.ends_with(",0"));
    folder.write("filtered.csv", Vec::from_iter(kept_rows).join("\n").as_bytes());
    let spreadsheet =
        table.to_uppercase().replace(',', ";").replace('.', ",").replace(";1\n", ";TRUE\r\n\r\n");
    folder.write("excel.csv", format!("\u{feff}My subset;;;;\n\n{spreadsheet}").as_bytes());

    let expected = weights(&folder, "data", "kept.csv", 90);
    for subset in ["kept.npy", "filtered.csv", "excel.csv"] {
        assert!(weights(&folder, "data", subset, 90) == expected, "{subset}");
    }
    weights(&folder, "data --only-classes 1,7", "kept.csv", 60);
}

#[test]
fn a_subset_of_other_data_is_refused() {
    let folder = stripes();
    write_stripes(&folder, "longer/train", &[1, 3, 7].repeat(200));
    write_stripes(&folder, "shorter/train", &[1, 3, 7].repeat(50));
    write_stripes(&folder, "shuffled/train", &[3, 1, 7].repeat(100));
    for (data, out, cause) in [
        ("longer", "s.npy", "has only 300"),
        ("longer", "s.csv", "has only 300"),
        ("shorter", "s.csv", "lists 150 samples"),
        ("shuffled", "s.csv", "the label `3`"),
    ] {
        folder.ok(&format!("select {data} --method random --out {out}"));
        folder.refuses(&format!("train data --subset {out}"), 1, &[out, cause, "other data"]);
    }
    for (text, cause) in [
        ("4\n4\n", "twice"),
        ("-1\n", "no index"),
        ("index,selected\n0,maybe\n", "0 or 1"),
        ("a/b.png\n", "not an index"),
    ] {
        folder.write("s.txt", text.as_bytes());
        folder.refuses("train data --subset s.txt", 1, &[cause]);
    }
}

#[test]
fn the_splits_that_go_with_the_training_split_are_used() {
    let folder = Folder::new();
    for (set, len) in [("a-train", 40), ("a-val", 5), ("a-test", 6), ("b-train", 20), ("b-test", 7)] {
        write_stripes(&folder, &format!("data/{set}"), &[0, 1].repeat(len));
    }
    for (options, expected) in [
        ("--split a-train", [80, 10, 12]),
        ("--split b", [38, 2, 14]),
        ("--split a-train+a-test --validation 0", [92, 0, 0]),
        ("--split a-train --validation 25% --test data/b-test-images-idx3-ubyte", [60, 20, 14]),
    ] {
        let summary = folder.json(&format!("train data --steps 1 {options}"));
        assert_eq!(
            json!([summary["samples"], summary["validation_samples"], summary["test_samples"]]),
            json!(expected)
        );
    }
}

#[test]
fn a_test_on_training_samples_is_called_out() {
    let folder = stripes();
    assert!(folder.ok("train data --steps 1").stderr.is_empty());
    assert!(
        folder
            .ok("train data --steps 1 --split train+test --validation 0 --test data")
            .stderr
            .contains("33 of the 33")
    );
}

#[test]
fn image_files_keep_their_class_names_and_their_size() {
    let folder = Folder::new();
    for image in 0..24 {
        let (class, level) = [("=dark", 40), ("light", 220)][image % 2];
        let picture = RgbImage::from_pixel(6, 6, [level + image as u8; 3].into());
        folder.write(&format!("data/{class}/{image}.png"), &encoded(picture, ImageFormat::Png));
    }
    for out in ["kept.txt", "kept.csv"] {
        folder.ok(&format!("select data --method random --out {out}"));
    }
    std::fs::rename(folder.path("data"), folder.path("moved")).unwrap();
    assert!(weights(&folder, "moved", "kept.txt", 12) == weights(&folder, "moved", "kept.csv", 12));

    folder.ok("train moved --out model");
    // By itself this image would have 6 bits, and be white.
    folder.write("new.png", &encoded(GrayImage::from_pixel(20, 9, [63].into()), ImageFormat::Png));
    assert_eq!(folder.column("predict model new.png", "predicted"), ["'=dark"]);
}

#[test]
fn vectors_of_any_scale_are_learned() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(0));
    // The small feature decides.
    let row = |row: usize| {
        format!(
            "{},{},{}\n",
            ["no", "yes"][row % 2],
            1e6 * random.f64(),
            1e-3 * (row % 2) as f64 + 1e-4 * random.f64()
        )
    };
    folder
        .write("rows.csv", format!("label,income,dose\n{}", String::from_iter((0..200).map(row))).as_bytes());
    folder.ok("train rows.csv --epochs 20");
    folder.write("new.csv", b"label,income,dose\nyes,5.5,0.00105\nno,900000.5,0.00005\n");
    assert_eq!(folder.json("predict run new.csv")["accuracy"], 1.0);
    folder.write("turned.csv", b"label,Dose,Income\nyes,0.00105,5.5\nno,0.00005,900000.5\n");
    folder.refuses("predict run turned.csv", 1, &["`Dose` where the training data had `income`"]);
}
