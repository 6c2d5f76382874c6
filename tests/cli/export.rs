//! `--export` and `--export-rest`.

use crate::support::*;

const TARGETS: [&str; 9] =
    [".npz", "-images.npy", ".csv", ".tsv.gz", ".parquet", "-images-idx3-ubyte", ".idx.gz", "/", ""];

fn sorted(mut samples: Vec<Sample>) -> Vec<Sample> {
    samples.sort_by(|one, other| one.partial_cmp(other).unwrap());
    samples
}

#[test]
fn every_format_exports_to_every_other_and_reads_back() {
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(0));
    let names = ["=1", "a, \"b\"", "猫"];
    let mut expected = Vec::new();
    for sample in 0..12 {
        let image = image::RgbImage::from_fn(6, 5, |_, _| [rng.u8(..), rng.u8(..), rng.u8(..)].into());
        expected.push((names[sample % 3].to_owned(), image.iter().map(|&value| value.into()).collect()));
        folder.write(
            &format!("images/{}/{sample}.png", names[sample % 3]),
            &encoded(image, image::ImageFormat::Png),
        );
    }
    for (from, source) in TARGETS.iter().enumerate() {
        let source = format!("from{from}{source}");
        folder.ok(&format!("select images --method spread --keep 1 --export {source}"));
        let all = folder.samples(&source, |_| {});
        assert_eq!(sorted(all.clone()), sorted(expected.clone()), "{source}");
        for (to, target) in TARGETS.iter().enumerate() {
            let [kept, rest] = ["kept", "rest"].map(|name| format!("{from}/{to}/{name}{target}"));
            let rows =
                folder.rows(&format!("select {source} --count 5 --export {kept} --export-rest {rest}"));
            for (export, selected) in [(kept, 1), (rest, 0)] {
                let chosen = rows
                    .iter()
                    .filter(|row| row.selected == selected)
                    .map(|row| all[row.index as usize].clone());
                assert_eq!(
                    sorted(folder.samples(&export, |_| {})),
                    sorted(chosen.collect()),
                    "{source} to {export}"
                );
            }
        }
    }
}

#[test]
fn values_are_exported_as_they_were_before_any_option() {
    let folder = Folder::new();
    let values = [0.1, -2.5e-300, 7.0, 1e20, 0.0, 3.0, 4.0, 5.0];
    let file = idx(0x0e, &[2, 2, 2], &values.map(f64::to_be_bytes).concat());
    folder.write("set", &file);
    for target in [".csv", ".npz", ".parquet"] {
        folder.ok(&format!("select set --keep 1 --size 5 --scale 9 --center --export all{target}"));
        folder.ok(&format!("select all{target} --keep 1 --export back{target}-ubyte"));
        assert_eq!(folder.read(&format!("back{target}-ubyte")), file);
    }
    folder.refuses("select set --export pictures/", 1, &["can be PNG", ".npz"]);
}

#[test]
fn image_files_are_copied_and_rows_keep_their_other_columns() {
    let folder = Folder::new();
    folder.write_images("set", &["a/deep/0.png", "b/1.JPG"]);
    folder.write("set/b/2.png", &encoded(image::GrayImage::new(200, 3), image::ImageFormat::Png));
    std::fs::create_dir(folder.path("empty")).unwrap();
    folder.ok("select set --keep 1 --export empty");
    for file in ["a/deep/0.png", "b/1.JPG", "b/2.png"] {
        assert_eq!(folder.read(&format!("empty/{file}")), folder.read(&format!("set/{file}")));
    }
    folder.refuses("select set --export all.npz", 1, &["scaled", "--size"]);

    folder.write("set.csv", b"Title\nid;label;p0;p1\n\n=A1;1;0,50;2\r\nb;2;1;3\nc;1;2;4\n");
    folder.ok("select set.csv --keep 1 --only-classes 1 --export ones.csv");
    assert_eq!(folder.text("ones.csv"), "id;label;p0;p1\n'=A1;1;0,50;2\nc;1;2;4\n");
}

#[test]
fn emnist_is_upright_in_pictures_and_unchanged_in_idx() {
    let folder = Folder::new();
    let stored = idx(U8, &[1, 3, 2], &[1, 2, 3, 4, 5, 255]);
    folder.write("raw/emnist-letters-train-images-idx3-ubyte", &stored);
    folder.write("raw/emnist-letters-train-labels-idx1-ubyte", &idx(U8, &[1], &[26]));
    folder.ok("select raw --export out/pictures/");
    let picture = image::open(folder.path("out/pictures/26/0.png")).unwrap();
    assert_eq!((picture.width(), picture.as_bytes()), (3, &[1, 3, 5, 2, 4, 255][..]));
    folder.ok("select raw --export out/kept-images-idx3-ubyte");
    assert_eq!(folder.read("out/kept-images-idx3-ubyte"), stored);
    assert_eq!(folder.samples("out/kept-images-idx3-ubyte", |_| {}), folder.samples("raw", |_| {}));
}

#[test]
fn nothing_is_overwritten_and_a_refusal_leaves_nothing() {
    let folder = Folder::new();
    folder.write_images("set", &["a/0.png", "a/1.png"]);
    folder.write("full/.hidden", b"");
    folder.write("old-labels.npy", b"mine");
    folder.write("labels.csv", b"label,1x1,2x1\n../up,0,1\n../up,1,0\n");
    for (options, problem) in [
        ("set --export full", "not empty"),
        ("set --export old.npy", "old-labels.npy: it exists"),
        ("set --export set/kept", "lies in the source"),
        ("set --export kept.h5", "cannot be written"),
        ("set --export kept --export-rest kept/rest", "two outputs"),
        ("set --export kept.csv --out kept.csv", "two outputs"),
        ("set --keep 1 --export new/kept --export-rest new/rest", "no sample is left"),
        ("labels.csv --export kept/", "`../up` cannot be the name of a folder"),
    ] {
        folder.refuses(&format!("select {options}"), 1, &[problem]);
    }
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_no_file() {
    let folder = Folder::new();
    for target in [".npz", ".npy", ".csv", ".parquet", "-ubyte", ""] {
        // Past the limit on a file's size a write fails, as it does on a full disk.
        let line = format!("trap '' XFSZ; ulimit -f 200; exec \"$0\" select --export kept{target}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &line, env!("CARGO_BIN_EXE_gpu-entsel")]).current_dir(folder.path(""));
        let run = Run::of(shell.env("MESA_SHADER_CACHE_DISABLE", "true"));
        assert!(run.status == Some(1) && run.stderr.contains("make room"), "{target}: {}", run.stderr);
        assert_eq!((run.stderr.lines().count(), folder.files().len()), (1, 0), "{target}: {}", run.stderr);
    }
}

#[test]
fn numbers_in_a_csv_come_back_as_they_were_or_are_refused() {
    let folder = Folder::new();
    folder.write("set.csv", b"label, p0, p1\n-1, -1.5, +2\n 1, 0.5, -3\n");
    folder.ok("select set.csv --keep 1 --export all.tsv");
    assert_eq!(
        folder.samples("all.tsv", |_| {}),
        [("-1".into(), vec![-1.5, 2.0]), ("1".into(), vec![0.5, -3.0])]
    );

    folder.write_images("doses", &["0.5/0.png", "0.5/1.png", "1.0/0.png", "1.0/1.png"]);
    folder.ok("select doses --keep 1 --export doses.csv");
    assert_eq!(
        folder.samples("doses.csv", |source| source.label_column = "label".parse().ok()),
        folder.samples("doses", |_| {})
    );
    folder.write_images("spaced", &["a/0.png", " a/0.png"]);
    folder.refuses("select spaced --keep 1 --export spaced.csv", 1, &["cannot hold these labels"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_twice_during_an_export_leaves_nothing() {
    let folder = Folder::new();
    folder.write_set("big", &[0; 60_000]);
    let before = folder.files();
    let mut child = folder
        .command("select . --keep 1 --export kept/")
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    while !folder.files().iter().any(|draft| draft.join("kept/0/01000.png").exists()) {
        assert!(child.try_wait().unwrap().is_none());
    }
    (0..2).for_each(|_| interrupt(&child));
    assert_eq!((child.wait().unwrap().code(), folder.files()), (Some(130), before));
}
