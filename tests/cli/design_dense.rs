//! `design dense`

use serde_json::json;

use crate::support::Folder;
use crate::train::stripes;

#[test]
fn a_design_trains_with_the_parameters_that_it_was_given() {
    let folder = stripes();
    let design = folder
        .json("design dense --params 12.5k --macs 0.2M --side 8 --channels 1 --classes 3 --growths 4,2");
    assert!(design["optimal"] == true && design["parameters"].as_u64() <= Some(12_500), "{design}");
    let stages = design["stages"].as_array().unwrap();
    assert_eq!(stages.iter().map(|stage| stage["macs"].as_u64().unwrap()).sum::<u64>(), design["macs"]);
    let trained = folder.json("train data --model model.json --epochs 5 --batch 32");
    assert_eq!(json!([trained["parameters"], trained["test_accuracy"]]), json!([design["parameters"], 1.0]));

    let stdout = folder.ok("design dense --time-limit 0 --classes 100 --seed 1").stdout;
    assert!(
        ["DenseNet-121", "7048548", "6121.36", "stopped at"].iter().all(|part| stdout.contains(part)),
        "{stdout}"
    );
}

#[test]
fn what_cannot_be_designed_is_refused() {
    let folder = Folder::new();
    for (options, status, cause) in [
        ("--params 1K", 1, "the smallest that does takes --params"),
        ("--side 7", 1, "too small for four stages"),
        ("--params 7,1M", 2, "such as"),
        ("--params 1G", 1, "500M"),
        ("--depth 12", 1, "from 13"),
        ("--alpha 1,2", 1, "one weight or four"),
        ("--beta nan", 1, "--beta"),
        ("--kernels 2", 1, "--kernels"),
        ("--time-limit -1", 1, "seconds"),
        ("--out model.txt", 1, ".json"),
    ] {
        folder.refuses(&format!("design dense {options}"), status, &[cause]);
    }
}
