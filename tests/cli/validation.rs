//! `validation-set`

use crate::support::{Folder, U8, assert_near, idx};

/// One feature, whose levels occur 8, 4, 2, 1 and 1 times in 16, and so surprise by 1, 2, 3, 4 and 4 bits.
const LEVELS: [u8; 16] = [7, 0, 1, 0, 2, 0, 1, 0, 9, 0, 1, 0, 2, 0, 1, 0];

fn kept(folder: &Folder, options: &str) -> Vec<usize> {
    let selected = folder.column(&format!("validation-set set.idx {options}"), "selected");
    (0..selected.len()).filter(|&index| selected[index] == "1").collect()
}

fn dyadic_set() -> Folder {
    let folder = Folder::new();
    folder.write("set.idx", &idx(U8, &[16, 1], &LEVELS));
    folder
}

#[test]
fn each_rule_takes_its_samples() {
    let folder = dyadic_set();
    // By rank the samples are 1, 3, … 15, then 2, 6, 10, 14, then 4, 12, then 0, 8.
    assert_eq!(kept(&folder, "--count 4"), [0, 5, 10, 13]);
    assert_eq!(kept(&folder, "--count 5 --rule typical"), [1, 2, 6, 10, 14]);
    assert_eq!(kept(&folder, "--keep 25% --rule Probable"), [1, 3, 5, 7]);

    let summary = folder.json("validation-set set.idx --count 4");
    assert_eq!([&summary["samples"], &summary["kept"]], [16, 4]);
    assert_near(&summary["entropy_bits"], 1.875);
    assert_near(&summary["subset_entropy_bits"], 2.0);
    assert!(
        folder.text("validation.csv").starts_with("index,label,surprisal,selected\n0,,4.0,1\n1,,1.0,0\n")
    );
}

#[test]
fn a_mass_is_passed_over_all_classes() {
    let folder = dyadic_set();
    // The probabilities add up to 5.375, of which the likeliest eight hold 4.
    assert_eq!(kept(&folder, "--mass 0.09"), [1]);
    assert_eq!(kept(&folder, "--mass 0.1 --rule probable"), [1, 3]);
    assert_eq!(kept(&folder, "--mass 75%"), [1, 2, 3, 5, 7, 9, 11, 13, 15]);
    assert_eq!(kept(&folder, "--mass 1").len(), 16);

    folder.write("set-labels.idx", &idx(U8, &[16], &[[0, 1]; 8].concat()));
    assert_eq!(kept(&folder, "--mass 0.1"), [1, 3]);
    assert_eq!(kept(&folder, "--count 2 --rule probable"), [1, 2]);
    assert!(folder.ok("validation-set set.idx --mass 0.1").stderr.contains("nothing of 1 of the 2 classes"));
    folder.refuses("validation-set set.idx --mass 0.5 --rule typical", 2, &["--mass", "probable"]);
    folder.refuses("validation-set set.idx --mass 0", 2, &["--mass", "above 0"]);
    folder.refuses("validation-set set.idx --count 1", 1, &["at least 2"]);
}

#[test]
fn the_validation_split_comes_before_the_test_split() {
    let folder = Folder::new();
    let split = |options: &str| folder.json(&format!("validation-set . --keep 1{options}"))["split"].clone();
    folder.write_set("digits-train", &[0, 1]);
    assert!(folder.ok("validation-set . --keep 1").stderr.contains("this is a training split"));
    folder.write_set("digits-test", &[0, 1]);
    assert_eq!(
        [split(""), split(" --split digits"), split(" --split train")],
        ["digits-test", "digits-test", "digits-train"]
    );
    folder.write_set("digits-valid", &[0, 1]);
    assert_eq!([split(""), split(" --split digits")], ["digits-val"; 2]);
    assert_eq!(folder.json("inspect . --split digits")["split"], "digits-train");
}

#[test]
fn it_has_the_outputs_and_exports_of_select() {
    let folder = Folder::new();
    folder.write_images("set", &["a/0.png", "a/1.png", "b/2.png", "b/3.png"]);
    folder.ok("validation-set set --keep 0.5 --out kept.txt --export kept --export-rest rest");
    let paths = folder.text("kept.txt");
    assert_eq!(paths.lines().count(), 2);
    for name in ["a/0.png", "a/1.png", "b/2.png", "b/3.png"] {
        let place = if paths.contains(name) { "kept" } else { "rest" };
        assert_eq!(folder.read(&format!("{place}/{name}")), folder.read(&format!("set/{name}")));
    }
}

#[test]
fn too_many_features_are_refused() {
    let folder = Folder::new();
    folder.write("set.idx", &idx(U8, &[1, 1025, 1024], &vec![0; 1025 * 1024]));
    folder.refuses("validation-set set.idx --keep 1", 1, &["1048576", "--size"]);
}
