//! `train`, `predict` and `design ebcle`.

use serde_json::json;

use crate::support::{Folder, Run, U8, assert_near, idx};

/// Writes 8×8 images whose label is the line that is bright, so that any network can learn them.
pub fn write_stripes(folder: &Folder, set: &str, labels: &[u8]) {
    let mut random = fastrand::Rng::with_seed(labels.len() as u64);
    let pixel =
        |place: usize| random.u8(..100) + 155 * u8::from(place / 8 % 8 == usize::from(labels[place / 64]));
    let (count, pixels) = (labels.len() as u32, Vec::from_iter((0..64 * labels.len()).map(pixel)));
    folder.write(&format!("{set}-images-idx3-ubyte"), &idx(U8, &[count, 8, 8], &pixels));
    folder.write(&format!("{set}-labels-idx1-ubyte"), &idx(U8, &[count], labels));
}

pub fn stripes() -> Folder {
    let folder = Folder::new();
    write_stripes(&folder, "data/train", &[1, 3, 7].repeat(100));
    write_stripes(&folder, "data/test", &[7, 3, 7].repeat(11));
    folder
}

#[test]
fn train_scores_the_test_split_and_predict_agrees() {
    let folder = stripes();
    let summary = folder.json("train data --epochs 8");
    let keys =
        ["samples", "validation_samples", "test_samples", "steps", "test_accuracy", "test_recall", "out"];
    assert_eq!(json!(keys.map(|key| &summary[key])), json!([285, 15, 33, 24, 1.0, [null, 1.0, 1.0], "run"]));
    // 28 kernels of 3×3 and their biases, on 3×3 pooled pixels, and the three dense layers.
    assert_eq!(summary["parameters"], 280 + (252 * 128 + 128) + (128 * 128 + 128) + (128 * 3 + 3));
    let history = folder.text("run/history.csv");
    assert_eq!(history.lines().count(), 9);
    assert!(history.lines().last().unwrap().contains(&summary["epochs"][7]["validation_loss"].to_string()));

    let predicted = folder.json("predict run data");
    assert_eq!(json!([predicted["samples"], predicted["split"]]), json!([33, "test"]));
    assert_near(&predicted["loss"], summary["test_loss"].as_f64().unwrap());
    assert!(folder.text("predictions.csv").starts_with("index,label,predicted,confidence\n0,7,7,0."));

    // The same options give the same bytes, in a folder of their own, whatever is tested on.
    assert_eq!(folder.json("train data --epochs 8 --test none")["out"], "run-2");
    assert_eq!(folder.read("run/model.safetensors"), folder.read("run-2/model.safetensors"));
}

#[test]
fn scores_count_wrong_and_unknown_labels() {
    let folder = stripes();
    folder.ok("train data --epochs 8");
    write_stripes(&folder, "mixed", &[1, 1, 1, 3, 3, 7, 7, 7]);
    folder.write("mixed-labels-idx1-ubyte", &idx(U8, &[8], &[1, 1, 1, 1, 3, 3, 7, 9]));
    let summary = folder.json("predict run mixed-images-idx3-ubyte");
    assert_eq!(json!([summary["accuracy"], summary["recall"]]), json!([0.625, [0.75, 0.5, 1.0]]));
    assert_near(&summary["balanced_accuracy"], (0.75 + 0.5 + 1.0 + 0.0) / 4.0);

    let unlabelled = "predict run mixed-images-idx3-ubyte --label-column none";
    assert!(folder.json(unlabelled)["accuracy"].is_null());
    assert_eq!(folder.column(unlabelled, "predicted").concat(), "11133777");
}

#[test]
fn every_family_learns_with_its_defaults() {
    let folder = stripes();
    let stages = json!([{"width": 6, "layers": 1, "growth": 3, "kernel": 3}, {"width": 8, "layers": 1, "growth": 4, "kernel": 5}]);
    folder.write(
        "bc.json",
        json!({"format_version": 1, "family": "densenet-bc", "stages": stages}).to_string().as_bytes(),
    );
    folder.write("linear.json", b"\xef\xbb\xbf{\"family\": \"stack\", \"layers\": []}");
    for model in [
        "resnet-8 --width 4",
        "densenet-7 --width 4",
        "resnext-11 --width 8",
        "bc.json",
        "linear.json --lr 0.1",
    ] {
        let summary = folder.json(&format!("train data --batch 16 --steps 100 --model {model}"));
        assert!(summary["test_accuracy"].as_f64().unwrap() > 0.9, "{model}: {summary}");
    }
}

#[test]
fn design_ebcle_writes_the_thesis_networks() {
    let folder = Folder::new();
    // Every level once in each channel: ln 256 nats, so N = 4.
    let pixels = Vec::from_iter((0..10 * 768).map(|place| (place / 3) as u8));
    folder.write("x-images-idx4-ubyte", &idx(U8, &[10, 16, 16, 3], &pixels));
    folder.write("x-labels-idx1-ubyte", &idx(U8, &[10], &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]));
    for (family, depth, parameters) in
        [("resnext", 38, 7_417_152), ("resnet", 26, 830_698), ("densenet", 16, 692_690)]
    {
        let summary = folder.json(&format!("design ebcle x-images-idx4-ubyte --family {family}"));
        assert_eq!(
            json!([summary["blocks"], summary["depth"], summary["parameters"]]),
            json!([4, depth, parameters])
        );
    }
    assert_eq!(folder.json("train x-images-idx4-ubyte --model model.json --steps 1")["parameters"], 692_690);
    folder.refuses("design ebcle x-images-idx4-ubyte --out run/model.json", 1, &["belongs to a run"]);
}

#[test]
fn a_nan_stops_the_run_and_keeps_the_last_good_checkpoint() {
    let folder = stripes();
    let line = "train data --optimizer sgd --schedule constant --lr 1e20 --validation 0 --json";
    folder.refuses(line, 1, &["NaN", "at step 2", "lower --lr"]);

    // With one step to an epoch, the first is saved.
    let run = Run::of(&mut folder.command(&format!("{line} --batch 300")));
    assert!(run.status == Some(1) && run.stderr.contains("last good checkpoint"), "{}", run.stderr);
    assert_eq!(folder.text("run/history.csv").lines().count(), 2);
}

#[test]
fn impossible_runs_are_refused_before_anything_is_written() {
    let folder = stripes();
    write_stripes(&folder, "lone/t10k", &[0, 1]);
    folder.write("rows.csv", b"label,a,b\n0,0.5,1.5\n1,2.5,0.5\n");
    folder.write(
        "typo.json",
        br#"{"family": "stack", "layers": [{"type": "relu"}, {"type": "conv", "chanels": 4}]}"#,
    );
    folder.write("deep.json", br#"{"family": "stack", "layers": [{"type": "max-pool", "size": 4}, {"type": "max-pool", "size": 4}]}"#);
    folder.write("new.json", br#"{"format_version": 2}"#);
    for (options, status, parts) in [
        ("data --model resnet-18", 1, &["resnet-14 and resnet-20"][..]),
        ("data --model vgg", 1, &["no model `vgg`"]),
        ("data --model typo.json", 1, &["typo.json", "`chanels`", "layer 2"]),
        ("data --model deep.json", 1, &["layer 2", "2×2"]),
        ("data --model new.json", 1, &["format_version"]),
        ("data --model resnext-11 --width 12", 1, &["multiple of 8"]),
        ("data --model resnet-8 --width 1024 --size 128", 1, &["MiB on the device", "fits"]),
        ("rows.csv --model resnet-8", 1, &["needs images"]),
        ("data --only-classes 3", 1, &["two classes"]),
        ("data --label-column none", 1, &["no labels"]),
        ("lone", 1, &["only a test split"]),
        ("data --test rows.csv", 1, &["test"]),
        ("data --lr 0", 1, &["--lr"]),
        ("data --steps 0", 2, &["--steps"]),
        ("data --validation 1.5", 2, &["share below 1"]),
        ("data --validation 0.001", 1, &["no sample"]),
        ("data --out rows.csv", 1, &["it is a file"]),
    ] {
        folder.refuses(&format!("train {options}"), status, parts);
    }
}
