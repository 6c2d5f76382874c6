//! MELTER, the losses, augmentation and `--init`, in `train` and in `compare`.

use serde_json::json;

use crate::support::{Folder, U8, assert_near, idx};
use crate::train::{stripes, write_stripes};

#[test]
fn melter_leaves_its_best_weights_and_compare_trains_the_same_way() {
    let folder = stripes();
    folder.ok("select data --method random --count 30 --export few.npz");
    // With wrong labels, more training only validates worse.
    write_stripes(&folder, "other", &[1, 3, 7].repeat(4));
    folder.write("other-labels-idx1-ubyte", &idx(U8, &[12], &[3, 7, 1].repeat(4)));
    let options = "few.npz --epochs 5 --validation other-images-idx3-ubyte --test data";
    let summary = folder.json(&format!("train {options} --schedule melter"));
    let best = summary["best_epoch"].as_u64().unwrap() as usize;
    assert!(best < 5 && summary["optimizer"] == "nesterov" && summary["momentum"] == 0.0, "{summary}");
    let validated = folder.json("predict run other-images-idx3-ubyte");
    assert_near(&validated["loss"], summary["epochs"][best - 1]["validation_loss"].as_f64().unwrap());
    assert_near(&folder.json("predict run data")["loss"], summary["test_loss"].as_f64().unwrap());
    let history = folder.text("run/history.csv");
    assert!(history.lines().next().unwrap().ends_with(",kernel_entropy_bits"));
    assert!(history.trim_end().ends_with(&summary["epochs"][4]["kernel_entropy_bits"].to_string()));

    let compared = folder.json(&format!("compare {options} --seeds 1 --vary schedule=melter,melter-control"));
    let melter = &compared["results"][0];
    assert_eq!([&melter["loss"]["mean"], &melter["epochs"]], [&summary["test_loss"], &summary["epochs"]]);
    let on_training = folder.json("predict run few.npz")["accuracy"].as_f64().unwrap();
    assert_near(&melter["gap"]["mean"], on_training - summary["test_accuracy"].as_f64().unwrap());
}

#[test]
fn negatives_double_an_epoch_but_not_equal_steps() {
    let folder = stripes();
    for (equal, steps) in [("steps", [3, 3]), ("epochs", [3, 5])] {
        let line =
            format!("compare data --epochs 1 --seeds 1 --equal {equal} --vary augment=none,negative+flip");
        let results = &folder.json(&line)["results"];
        assert_eq!(json!([results[0]["steps"], results[1]["steps"]]), json!(steps));
    }
}

#[test]
fn init_brings_its_network_and_is_not_needed_again() {
    let folder = stripes();
    folder.ok("train data --width 5 --epochs 8 --out first");
    write_stripes(&folder, "more/train", &[1, 7].repeat(20));
    let line = "train more --epochs 2 --loss focal --label-smoothing 0.1";
    let [fresh, started] =
        ["--width 5 --out fresh", "--init first"].map(|more| folder.json(&format!("{line} {more}")));
    assert_eq!(json!([started["parameters"], started["classes"]]), json!([fresh["parameters"], 2]));
    assert_ne!(started["epochs"][0]["loss"], fresh["epochs"][0]["loss"]);
    folder.refuses("train more --init first --width 6 --out wide --json", 1, &["--init", "another network"]);
    folder.refuses("train more --init more --out wide", 1, &["model.json"]);
    folder.refuses("train --resume --init fresh --json", 1, &["--init"]);
    folder.refuses("train --resume --loss cross-entropy --json", 1, &["focal"]);

    let compare = || folder.json("compare more --steps 2 --seeds 1 --vary init=none,first --out both");
    let compared = compare();
    let alone = folder.json("compare more --steps 2 --seeds 1 --width 5 --keep 1 --method random");
    let loss = |summary: &serde_json::Value, row: usize| summary["results"][row]["loss"]["mean"].clone();
    assert!(loss(&compared, 0) == loss(&alone, 1) && loss(&compared, 0) != loss(&compared, 1));
    assert!(compared["notes"].to_string().contains("knows the test set"));
    std::fs::copy(folder.path("fresh/model.json"), folder.path("first/model.json")).unwrap();
    std::fs::copy(folder.path("fresh/model.safetensors"), folder.path("first/model.safetensors")).unwrap();
    assert_eq!(compare()["reused"], 1);

    std::fs::remove_dir_all(folder.path("first")).unwrap();
    assert_eq!(folder.json(&format!("{line} --init first --resume"))["epochs"], started["epochs"]);
}

#[test]
fn methods_that_do_not_fit_are_refused() {
    let folder = Folder::new();
    write_stripes(&folder, "data/train", &[1, 3].repeat(10));
    folder.write("table.csv", b"label,a,b\n0,1,2\n1,3,1\n");
    folder.write(
        "flat.json",
        br#"{"family": "stack", "layers": [{"type": "conv", "channels": 2, "kernel": 1}]}"#,
    );
    for (line, status, cause) in [
        ("train table.csv --schedule melter", 1, "convolution kernels"),
        ("train data --model flat.json --loss mcce", 1, "convolution kernels"),
        ("compare data --model flat.json --vary loss=hinge,mcce", 1, "convolution kernels"),
        ("compare data --schedule melter --protocol remainder", 1, "best epoch"),
        ("train table.csv --augment noise,crop", 1, "crop needs images"),
        ("train data --augment negative,negative-only", 1, "not both"),
        ("train data --augment rotate", 2, "mixup"),
        ("train table.csv --schedule melter-control", 1, "convolution kernels"),
        ("train data --schedule melter --validation data --test data", 1, "20 of the test samples"),
        (
            "compare data --vary schedule=step,melter --validation data --test data",
            1,
            "20 of the test samples",
        ),
        ("compare data --noise 0.2 --vary augment=none,noise", 1, "noise=0,"),
        ("train data --label-smoothing 1", 1, "below 1"),
        ("train data --noise 25", 1, "such as 0.1"),
    ] {
        folder.refuses(line, status, &[cause]);
    }
}
