//! `select` with its default method.

use image::{GrayImage, ImageFormat};
use serde_json::json;

use crate::support::{Folder, encoded};
use crate::train::stripes;

#[test]
fn it_is_the_default_and_names_the_wrong_label() {
    let folder = stripes();
    let mut labels = folder.read("data/train-labels-idx1-ubyte");
    labels[8 + 30] = 7;
    folder.write("data/train-labels-idx1-ubyte", &labels);

    let summary = folder.json("select data --keep 20%");
    assert_eq!(
        json!(["method", "kept", "suspects", "fallback"].map(|key| &summary[key])),
        json!(["predictive", 60, 1, null])
    );
    let table = folder.text("selection.csv");
    assert!(table.starts_with("index,label,score,rank,selected,weight,predicted,suspect\n"));
    let suspect =
        Vec::from_iter(table.lines().filter(|row| row.ends_with(",1")).flat_map(|row| row.split(',')));
    assert_eq!([0, 1, 4, 6].map(|column| suspect[column]), ["30", "7", "0", "1"]);
    assert_eq!(folder.json("train data --subset selection.csv --steps 1")["samples"], 60);
}

#[test]
fn the_proxy_learns_large_images_and_its_answers_stay_text() {
    let folder = Folder::new();
    for place in 0..60 {
        let image =
            GrayImage::from_fn(100, 40, |x, _| [place as u8 + 190 * u8::from(x / 50 == place % 2)].into());
        folder.write(
            &format!("photos/{}/{place}.png", ["=left", "right"][place as usize % 2]),
            &encoded(image, ImageFormat::Png),
        );
    }
    assert_eq!(folder.column("select photos", "predicted"), [["'=left"; 30], ["right"; 30]].concat());
}

#[test]
fn without_labels_it_says_that_spread_chose() {
    let folder = stripes();
    let run = folder.ok("select data --label-column none --out -");
    assert!(run.stderr.contains("by spread") && run.stderr.contains("about as good as random"));
    assert_eq!(run.stdout, folder.ok("select data --label-column none --method spread --out -").stdout);
}
