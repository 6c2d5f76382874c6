//! `compare`

use serde_json::{Value, json};

use crate::support::{Folder, U8, assert_near, idx};
use crate::train::{stripes, write_stripes};

fn each(summary: &Value, keys: &[&str]) -> Value {
    let of = |result: &Value| Value::from_iter(keys.iter().map(|&key| result[key].clone()));
    summary["results"].as_array().unwrap().iter().map(of).collect()
}

#[test]
fn each_result_is_what_select_and_train_give() {
    let folder = stripes();
    let summary = folder.json("compare data --keep 50%,0.1 --steps 4 --seeds 2 --seed 5");
    assert_eq!(
        each(&summary, &["method", "keep", "kept", "steps", "baseline"]),
        json!([
            ["random", 0.1, 30, 4, null],
            ["predictive", 0.1, 30, 4, "random"],
            ["random", 0.5, 150, 4, null],
            ["predictive", 0.5, 150, 4, "random"],
            ["all", 1.0, 300, 4, null]
        ])
    );
    for (place, method) in [(0, "random"), (1, "predictive")] {
        folder.ok(&format!("select data --keep 0.1 --seed 6 --method {method}"));
        let trained = folder.json("train data --subset selection.csv --steps 4 --seed 6 --validation 0");
        let result = &summary["results"][place];
        assert_eq!(
            (&result["values"][1], &result["loss"]["values"][1]),
            (&trained["test_accuracy"], &trained["test_loss"])
        );
    }

    // With one degree of freedom, t has Cauchy's distribution.
    let loss =
        |place: usize, seed: usize| summary["results"][place]["loss"]["values"][seed].as_f64().unwrap();
    let ([one, other], tested) =
        ([0, 1].map(|seed| loss(1, seed) - loss(0, seed)), &summary["results"][1]["loss"]);
    assert_near(
        &tested["p_value"],
        1.0 - ((one + other) / (one - other)).abs().atan() / std::f64::consts::FRAC_PI_2,
    );
    assert_near(
        &tested["interval"][1],
        (loss(1, 0) + loss(1, 1) + 12.706205 * (loss(1, 0) - loss(1, 1)).abs()) / 2.0,
    );
}

#[test]
fn equal_epochs_also_train_all_the_data_for_as_long_as_each_subset() {
    let summary = stripes()
        .json("compare data --keep 0.2 --method spread --equal epochs --epochs 2 --batch 30 --seeds 1");
    let expected = json!([["random", 4, null], ["spread", 4, null], ["all", 4, null], ["all", 20, null]]);
    assert_eq!(each(&summary, &["method", "steps", "interval"]), expected);
}

#[test]
fn all_the_data_is_tested_against_itself_at_the_same_share() {
    let summary = stripes().json(
        "compare data --vary batch=10,300 --keep 0.5 --method random --equal epochs --epochs 1 --seeds 1",
    );
    assert_eq!(
        each(&summary, &["steps", "as_long_as"]),
        json!([[15, null], [15, 0.5], [30, null], [1, null], [1, null]])
    );
    let loss = |place: usize, key: &str| summary["results"][place]["loss"][key].clone();
    assert_near(
        &loss(4, "difference"),
        loss(4, "mean").as_f64().unwrap() - loss(2, "mean").as_f64().unwrap(),
    );
}

#[test]
fn copies_stay_on_one_side_of_a_test_split() {
    // Labels that say nothing of these images can be got right only by having seen a copy.
    let (folder, mut pixels) = (Folder::new(), vec![0; 100 * 64]);
    fastrand::Rng::with_seed(0).fill(&mut pixels);
    folder.write("set-images-idx3-ubyte", &idx(U8, &[400, 1, 64], &pixels.repeat(4)));
    folder.write("set-labels-idx1-ubyte", &idx(U8, &[400], &[0, 1, 2, 3, 4].repeat(80)));
    let summary = folder
        .json("compare set-images-idx3-ubyte --shape 64 --keep 1 --method random --seeds 1 --steps 100");
    assert_eq!(json!([summary["samples"], summary["test_samples"]]), json!([320, 80]));
    let result = &summary["results"][0];
    assert!(
        result["epochs"].as_array().unwrap().last().unwrap()["accuracy"] == 1.0
            && result["mean"].as_f64().unwrap() < 0.5
    );
}

#[test]
fn the_papers_protocol_validates_on_the_remainder() {
    let folder = stripes();
    let summary = folder.json("compare data --protocol remainder --keep 0.3 --epochs 3 --seeds 1");
    assert_eq!(each(&summary, &["method", "steps"]), json!([["random", 3], ["centmax", 3]]));
    folder.ok("select data --keep 0.3 --method centmax --export kept.npz --export-rest rest.npz");
    let trained =
        folder.json("train kept.npz --validation rest.npz --epochs 3 --optimizer adam --schedule constant");
    for epoch in 0..3 {
        assert_eq!(
            summary["results"][1]["epochs"][epoch]["validation_loss"],
            trained["epochs"][epoch]["validation_loss"]
        );
    }
    assert_eq!(summary["results"][1]["mean"], trained["epochs"][2]["validation_accuracy"]);
}

#[test]
fn any_option_can_vary_and_one_that_diverges_spares_the_others() {
    let folder = stripes();
    let summary = folder.json("compare data --vary lr=1e-9,0.01,1e30 --steps 20 --seeds 2");
    let expected = json!([["lr=1e-9", null], ["lr=0.01", "lr=1e-9"], ["lr=1e30", "lr=1e-9"]]);
    assert_eq!(each(&summary, &["variant", "baseline"]), expected);
    let results = &summary["results"];
    assert!(results[0]["mean"] != 1.0 && results[1]["mean"] == 1.0 && results[2]["mean"].is_null());

    folder.write("few.txt", b"0\n1\n2\n");
    let short = "compare data --width 4 --epochs 1 --seeds 1 --vary";
    assert_eq!(
        each(&folder.json(&format!("{short} subset=none,few.txt")), &["kept", "steps"]),
        json!([[300, 3], [3, 3]])
    );
    assert_eq!(
        each(&folder.json(&format!("{short} model=compact,resnet-8")), &["model"]),
        json!([["compact"], ["resnet-8"]])
    );
    assert_eq!(folder.text("comparison/comparison.json").matches("\"width\": 4").count(), 2);
    let scaled = folder.json(&format!("{short} scale=255,1"));
    assert_ne!(scaled["results"][0]["loss"]["mean"], scaled["results"][1]["loss"]["mean"]);
}

#[cfg(unix)]
#[test]
fn an_interrupted_comparison_resumes_and_other_data_reuses_nothing() {
    let (folder, line) = (stripes(), "compare data --keep 0.2 --method spread --steps 30");
    let mut child = folder.command(line).stderr(std::process::Stdio::piped()).spawn().unwrap();
    let is_training = |entry: std::io::Result<std::fs::DirEntry>| entry.unwrap().path().extension().is_some();
    while !folder.path("comparison/trainings").read_dir().is_ok_and(|mut files| files.any(is_training)) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    crate::support::interrupt(&child);
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));

    let (resumed, whole) = (folder.json("compare --resume"), folder.json(&format!("{line} --out whole")));
    assert!((1..9).contains(&resumed["reused"].as_u64().unwrap()));
    assert_eq!(each(&resumed, &["method", "loss", "epochs"]), each(&whole, &["method", "loss", "epochs"]));
    assert_eq!(folder.json(line)["reused"], 9);
    let extended = folder.json("compare data --resume --seeds 4");
    assert_eq!(json!([extended["reused"], extended["seeds"]]), json!([9, 4]));
    write_stripes(&folder, "data/test", &[3, 7, 7].repeat(11));
    assert_eq!(folder.json(&format!("{line} --seeds 1"))["reused"], 0);
}

#[test]
fn what_cannot_be_compared_is_refused_before_any_training() {
    let folder = stripes();
    folder.write("other/comparison.json", b"{}");
    for (options, status, cause) in [
        ("--keep 0.5,0.001", 1, "each class needs one"),
        ("--keep 1 --protocol remainder", 1, "no remainder"),
        ("--seeds 0", 1, "--seeds"),
        ("--test none", 1, "needs a test set"),
        ("--label-column none", 1, "no labels"),
        ("--vary momentum=0.5,2", 1, "with momentum=2"),
        ("--vary model=compact,resnet-9", 1, "resnet-8 and resnet-14"),
        ("--center --vary center=off,on", 1, "both given and varied"),
        ("--vary colour=a,b", 2, "no option --colour"),
        ("--vary optimizer=adam,eve", 2, "one of sgd"),
        ("--vary lr=0.1", 2, "two or more"),
        ("--report page.pdf", 2, ".html"),
        ("--report missing/page.html", 1, "--report"),
        ("--out other", 1, "not from `compare`"),
    ] {
        folder.refuses(&format!("compare data {options}"), status, &[cause]);
    }
    folder.refuses("compare --resume", 1, &["no comparison to resume"]);
}
