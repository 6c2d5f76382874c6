//! What `select` and `devices` print and write.

use std::process::Stdio;

use crate::support::*;

#[test]
fn without_data_it_runs_on_the_sample_and_says_so() {
    let folder = Folder::new();
    let run = folder.ok("select");
    for part in [
        "the built-in sample",
        "2000 of 28×28",
        "divided by 255",
        "1000 (50.0%) by predictive",
        "device",
        "time",
    ] {
        assert!(run.stdout.contains(part), "{part}: {}", run.stdout);
    }
    // The first 2,000 images hold 194 T-shirts.
    assert!(
        run.stdout.contains("class  samples  kept  scores            suspects\n0          194    97  6."),
        "{}",
        run.stdout
    );
    assert!(run.stdout.ends_with("wrote    selection.csv\n"));
    assert!(run.stderr.starts_with("note: this ran on a built-in sample") && run.stderr.lines().count() == 1);
    assert_eq!(folder.files(), [folder.path("selection.csv")]);
    assert_eq!(folder.read("selection.csv"), folder.ok("select --out -").stdout.as_bytes());
}

#[test]
fn the_worked_example_as_csv() {
    let folder = Folder::new();
    folder.write("images.idx", &idx(U8, &[3, 2, 2], &EXAMPLE));
    folder.write("labels.idx", &idx(U8, &[3], &[7; 3]));
    let rows = folder.rows("select images.idx --method centmax --count 2");
    assert_scores(&rows, &EXAMPLE_SCORES);
    let others: Vec<_> =
        rows.iter().map(|row| (row.index, row.label.as_str(), row.rank, row.selected)).collect();
    assert_eq!(others, [(0, "7", 2, 0), (1, "7", 1, 1), (2, "7", 0, 1)]);
}

#[test]
fn npy_holds_the_indices_that_the_csv_marks() {
    let folder = Folder::new();
    for method in ["centmax", "spread", "random"] {
        let line = format!("select --method {method} --keep 30% --seed 3");
        folder.ok(&format!("{line} --out kept.NPY"));
        let bytes = folder.read("kept.NPY");
        let npy = npyz::NpyFile::new(&bytes[..]).unwrap();
        assert_eq!((npy.dtype().descr().as_str(), npy.shape()), ("'<i8'", &[600][..]));
        let marked: Vec<_> =
            folder.rows(&line).iter().filter(|row| row.selected == 1).map(|row| row.index).collect();
        assert_eq!(npy.into_vec::<i64>().unwrap(), marked);
    }
    assert_ne!(folder.rows("select --method random"), folder.rows("select --method random --seed 1"));
}

#[test]
fn json_is_one_object_with_the_documented_keys() {
    let folder = Folder::new();
    let (summary, devices) = (folder.json("select --count 77 --method random"), folder.json("devices"));
    assert_eq!([&summary["samples"], &summary["classes"], &summary["kept"]], [2000, 10, 77]);
    assert_eq!(summary["method"], "random");
    assert!(summary["seconds"].as_f64().unwrap() > 0.0);
    assert_eq!(summary["per_class"][1]["samples"], 216);

    let first = &devices["devices"][0];
    assert_eq!([&summary["device"], &summary["backend"]], [&first["name"], &first["backend"]]);
    assert!(
        first["kind"].is_string() && folder.ok("devices").stdout.contains(first["name"].as_str().unwrap())
    );
    let last = devices["devices"].as_array().unwrap().len() - 1;
    assert_eq!(
        folder.json(&format!("select --device {last}"))["backend"],
        devices["devices"][last]["backend"]
    );
}

#[test]
fn centmax_warns_only_under_85_percent() {
    let folder = Folder::new();
    let warns = |options: &str| folder.ok(&format!("select {options}")).stderr.contains("below random");
    assert!(warns("--method centmax --keep 0.84") && warns("--method centmax --count 1699"));
    assert!(
        !warns("--method centmax --keep 85%")
            && !warns("--method centmax --count 1700")
            && !warns("--keep 0.1")
    );
}

#[test]
fn balance_is_suggested_and_keeps_rare_classes_whole() {
    let folder = Folder::new();
    folder.write_set("train", &[[10; 4].as_slice(), &[2; 40]].concat());
    let kept = |summary: &serde_json::Value| {
        [0, 1].map(|class| summary["per_class"][class]["kept"].as_u64().unwrap())
    };
    assert!(folder.ok("select .").stderr.contains("--balance"));
    assert_eq!(kept(&folder.json("select .")), [20, 2]);
    assert_eq!(folder.ok("select . --balance --method spread").stderr, "");
    assert_eq!(kept(&folder.json("select . --balance")), [18, 4]);
}

#[test]
fn a_long_table_is_cut() {
    let folder = Folder::new();
    folder.write_set("train", &Vec::from_iter(0..200));
    let summary = folder.ok("select . --keep 1").stdout;
    assert!(summary.lines().count() < 35 && summary.contains("and 180 more"), "{summary}");
}

#[test]
fn centring_makes_shifted_copies_equal() {
    let folder = Folder::new();
    let dot_at = |place: usize| (0..9).map(move |pixel| if pixel == place { 255 } else { 0 });
    folder.write("dots", &idx(U8, &[3, 3, 3], &[0, 0, 8].into_iter().flat_map(dot_at).collect::<Vec<_>>()));
    // Each image then is the pivot, and its score the entropy of its own softmax.
    let e = std::f64::consts::E;
    assert_scores(&folder.rows("select dots --center"), &[(e + 8.0).ln() - e / (e + 8.0); 3]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new();
    for line in ["select --out -", "select", "devices --json", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(folder.command(line).stdout(Stdio::from(writer)));
        assert!(run.status == Some(0) && !run.stderr.contains("error"), "{line}: {}", run.stderr);
    }
}

#[cfg(unix)]
#[test]
fn output_follows_a_link_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    folder.write("private.csv", b"old");
    folder.ok("select --out new.csv");
    assert_eq!(mode("new.csv"), mode("private.csv"));

    std::fs::set_permissions(folder.path("private.csv"), PermissionsExt::from_mode(0o600)).unwrap();
    symlink("private.csv", folder.path("link.csv")).unwrap();
    folder.ok("select --out link.csv");
    assert_eq!((folder.read("private.csv"), mode("private.csv")), (folder.read("new.csv"), 0o600));

    symlink("later.csv", folder.path("dangling.csv")).unwrap();
    folder.ok("select --out dangling.csv");
    assert_eq!(folder.read("later.csv"), folder.read("new.csv"));
    symlink("loop.csv", folder.path("loop.csv")).unwrap();
    folder.refuses("select --out loop.csv", 1, &["loop.csv: ", "give --out"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_gives_130_and_no_file() {
    use std::io::Write;
    let folder = Folder::new();
    let mut child =
        folder.command("select /dev/stdin").stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    // More than a pipe holds, so the command has started by the time that this returns.
    stdin.write_all(&idx(U8, &[1_000_000, 28, 28], &vec![0; 1 << 20])).unwrap();
    interrupt(&child);
    while stdin.write_all(&[0; 4096]).is_ok() {}
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(folder.files().is_empty());
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_the_writing_too() {
    use std::io::Read;
    let folder = Folder::new();
    folder.write_set("train", &vec![0; 300_000]);
    let mut child =
        folder.command("select . --out -").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut stdout = child.stdout.take().unwrap();
    stdout.read_exact(&mut [0]).unwrap();
    interrupt(&child);
    // Small reads leave the signal ample time to arrive before the last row.
    while stdout.read(&mut [0; 4]).unwrap() > 0 {}
    assert_eq!(child.wait().unwrap().code(), Some(130));
}
