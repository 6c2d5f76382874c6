//! `diagnose`

use serde_json::json;

use crate::support::assert_near;
use crate::train::stripes;

#[test]
fn it_agrees_with_train_and_inspect() {
    let folder = stripes();
    let trained = folder.json("train data --model resnet-8 --width 4 --steps 2");
    let (diagnosis, last) = (folder.json("diagnose run data --split test"), &trained["epochs"][0]);
    assert_eq!(json!([diagnosis["samples"], diagnosis["verdict"]]), json!([33, "overflow"]));
    for (own, key) in [("kernel_entropy_bits", "kernel_entropy_bits"), ("training_accuracy", "accuracy")] {
        assert_eq!(diagnosis[own], last[key]);
    }
    let inspected = folder.json("inspect data --split test");
    for key in ["local_entropy_bits", "snr"] {
        assert_near(&diagnosis["input"][key], inspected[key].as_f64().unwrap());
    }
    let layers = diagnosis["layers"].as_array().unwrap();
    let pointwise = layers.iter().filter(|layer| layer["kernel_entropy_bits"].is_null());
    assert_eq!(
        Vec::from_iter(pointwise.map(|layer| &layer["name"])),
        ["blocks.1.projection", "blocks.2.projection"]
    );
    assert_eq!(layers.len(), 9);

    std::fs::remove_file(folder.path("run/checkpoint.safetensors")).unwrap();
    let run = folder.ok("diagnose run data");
    assert!(run.stdout.contains("256 samples") && run.stdout.contains("verdict  neither"), "{}", run.stdout);

    folder.write("table.csv", b"label,a,b\n0,1,2\n1,3,1\n");
    folder.ok("train table.csv --steps 1 --out flat");
    folder.refuses("diagnose flat table.csv", 1, &["convolutions"]);
    folder.refuses("diagnose run table.csv", 1, &["takes samples of 8×8"]);
}

#[test]
fn an_augmented_run_is_judged_on_its_plain_samples() {
    let folder = stripes();
    folder.ok("train data --noise 3 --epochs 6 --validation 0");
    let diagnosis = folder.json("diagnose run data");
    assert_eq!(diagnosis["training_accuracy"], folder.json("predict run data --split train")["accuracy"]);
    assert!(diagnosis["augmented_accuracy"].as_f64() < diagnosis["training_accuracy"].as_f64());
}
