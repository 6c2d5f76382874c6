//! The run folder: stopped, killed, damaged and resumed.

use std::io::Read;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::Folder;
use crate::train::{stripes, write_stripes};

const TRAIN: &str = "train data --epochs 6 --batch 16 --seed 5 --schedule melter --lr 0.01 --loss mcce --augment negative,mixup";

fn results(folder: &Folder, run: &str) -> [Vec<u8>; 3] {
    ["model.safetensors", "model.json", "history.csv"].map(|name| folder.read(&format!("{run}/{name}")))
}

#[test]
fn a_run_killed_at_any_moment_ends_with_the_same_bytes() {
    let folder = stripes();
    folder.ok("train data --steps 1 --batch 16 --out warm");
    let started = Instant::now();
    folder.ok(&format!("{TRAIN} --out whole"));
    let (whole, mut random) = (started.elapsed(), fastrand::Rng::with_seed(0));
    for round in 0..12 {
        let mut command = folder.command(&format!("{TRAIN} --out killed --resume"));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole.mul_f64(0.03 * f64::from(round) + 0.2 * random.f64()));
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    folder.ok(&format!("{TRAIN} --out killed --resume"));
    assert!(results(&folder, "killed") == results(&folder, "whole"));

    // As if it had been killed between the files of its last save.
    std::fs::remove_file(folder.path("killed/model.safetensors")).unwrap();
    folder.ok("train --out killed --resume");
    assert!(results(&folder, "killed") == results(&folder, "whole"));
}

#[test]
fn a_run_killed_before_its_first_checkpoint_still_knows_its_options() {
    let (folder, line) = (stripes(), "train data --model resnet-8 --width 4 --batch 2 --epochs 1 --seed 3");
    folder.refuses("train --resume", 1, &["no run to resume"]);
    let mut child = folder.command(line).stdout(Stdio::piped()).spawn().unwrap();
    // Its first line comes before its first step.
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(!folder.path("run/checkpoint.safetensors").exists());
    folder.ok("train --resume --width 4");
    folder.ok(&format!("{line} --out whole"));
    assert!(results(&folder, "run") == results(&folder, "whole"));
    folder.refuses("train --resume --seed 0 --json", 1, &["--seed 3"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_saves_the_run_and_resume_needs_no_options() {
    let (folder, long) = (stripes(), "train data --epochs 40 --batch 16 --schedule cosine");
    let child = folder.command(long).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(120);
    while !folder.path("run/history.csv").exists() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
    crate::support::interrupt(&child);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert!(String::from_utf8(output.stderr).unwrap().contains("--resume"));
    folder.ok("predict run data");

    assert_eq!(folder.json("train --resume")["epochs"].as_array().unwrap().len(), 40);
    folder.ok(&format!("{long} --out whole"));
    assert!(results(&folder, "run") == results(&folder, "whole"));
}

#[test]
fn another_run_and_a_damaged_one_are_left_as_they_are() {
    let folder = stripes();
    folder.ok("train data --epochs 2 --out run");
    write_stripes(&folder, "other/train", &[3, 1, 7].repeat(100));
    let (before, checkpoint) = (results(&folder, "run"), folder.read("run/checkpoint.safetensors"));
    for (line, cause) in [
        ("data", "holds another run"),
        ("other --resume", "other samples"),
        ("data --resume --batch 64", "batch 128, not 64"),
        ("data --resume --epochs 3", "steps 6, not 9"),
        ("data --resume --lr 7", "finished"),
        ("data --resume --seed 1", "--seed 0"),
        ("data --resume --model resnet-8", "another --model"),
    ] {
        folder.refuses(&format!("train {line} --out run --json"), 1, &[cause]);
    }
    folder.refuses("predict run data --out run/history.csv", 1, &["part of the run"]);
    assert!(results(&folder, "run") == before && folder.read("run/checkpoint.safetensors") == checkpoint);

    let flipped =
        |bytes: &[u8], place: usize| [&bytes[..place], &[bytes[place] ^ 1], &bytes[place + 1..]].concat();
    let step = checkpoint.windows(7).position(|bytes| bytes == b"steps_p").unwrap();
    let half = checkpoint.len() / 2;
    for damaged in
        [Vec::new(), checkpoint[..half].to_vec(), flipped(&checkpoint, half), flipped(&checkpoint, step)]
    {
        folder.write("run/checkpoint.safetensors", &damaged);
        folder.refuses("train data --out run --resume", 1, &["checkpoint.safetensors", "damaged"]);
        assert!(results(&folder, "run") == before && folder.read("run/checkpoint.safetensors") == damaged);
    }
    folder.write("run/model.safetensors", &flipped(&before[0], before[0].len() - 9));
    folder.refuses("predict run data", 1, &["model.safetensors", "damaged"]);
    folder.refuses("predict data data", 1, &["model.json"]);
}
