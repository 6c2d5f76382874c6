//! Folders of images as people have them.

use crate::support::*;

/// The path and label of each row, with the rows in index order.
fn listed(folder: &Folder, line: &str) -> Vec<String> {
    let rows = folder.rows(&format!("{line} --keep 1"));
    assert!(rows.iter().zip(0..).all(|(row, index)| row.index == index));
    rows.into_iter().map(|row| format!("{} {}", row.path.unwrap(), row.label)).collect()
}

#[test]
fn the_worked_example_scores_the_same_in_mixed_files() {
    let folder = Folder::new();
    let grey = |sample: usize| image::GrayImage::from_raw(2, 2, EXAMPLE[4 * sample..][..4].into()).unwrap();
    folder.write("set/a/0.BMP", &encoded(grey(0), image::ImageFormat::Bmp));
    let deep = image::DynamicImage::from(grey(1)).into_luma_alpha16();
    folder.write("set/a/1.jpg", &encoded(deep, image::ImageFormat::Png));
    folder.write("set/a/2.pgm", b"P2 2 2 255 0 0 0 255 ");
    assert_scores(&folder.rows("select set"), &EXAMPLE_SCORES);
    assert_eq!(folder.json("select set")["scale"], 65535.0);
}

#[test]
fn indices_follow_torchvision_and_other_files_are_counted() {
    let folder = Folder::new();
    // As `ImageFolder` lists them: classes, then folders by their text, then names.
    let order = [
        "10/x.png",
        "9/B.png",
        "9/a,b c.png",
        "9/ü.PNG",
        "9/n/z.png",
        "9/n b/a.png",
        "9/n/m/a.png",
        "猫/a.png",
    ];
    folder.write_images("set", &order);
    folder.write("set/9/.DS_Store", b"junk");
    folder.write("set/9/Thumbs.db", b"junk");
    folder.write("set/empty/notes.txt", b"junk");
    folder.write("set/.ipynb_checkpoints/notes.ipynb", b"junk");
    folder.write_images("set", &["preview.png"]);
    let expected = order.map(|file| format!("set/{file} {}", file.split('/').next().unwrap()));
    assert_eq!(listed(&folder, "select set"), expected);
    assert!(folder.ok("select set --out kept.npy").stderr.contains("ignored 5 other files"));
}

#[test]
fn indices_are_refused_where_torchvision_lists_other_files() {
    for odd in ["a/._0.png", "a/.ipynb_checkpoints/0-checkpoint.png", ".ipynb_checkpoints/x.png", "b/2.pnm"] {
        let folder = Folder::new();
        folder.write_images("set", &["a/0.png", "b/1.png", odd]);
        folder.refuses("select set --keep 1 --out kept.npy", 1, &["ImageFolder", odd, ".txt"]);
        folder.ok("select set --keep 1 --out kept.txt");
        let last = if odd.ends_with("pnm") { "set/b/2.pnm\n" } else { "" };
        assert_eq!(folder.text("kept.txt"), format!("set/a/0.png\nset/b/1.png\n{last}"));
    }
    Folder::new().refuses("select --out kept.txt", 1, &["lists image files"]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_loops_and_pipes_are_not() {
    use std::os::unix::fs::symlink;
    let folder = Folder::new();
    folder.write_images(".", &["set/a/0.png", "elsewhere/1.png"]);
    symlink("../elsewhere", folder.path("set/b")).unwrap();
    symlink("0.png", folder.path("set/a/link.png")).unwrap();
    symlink(".", folder.path("set/a/loop")).unwrap();
    assert_eq!(listed(&folder, "select set"), ["set/a/0.png a", "set/a/link.png a", "set/b/1.png b"]);

    symlink("gone", folder.path("set/a/broken.png")).unwrap();
    assert!(
        std::process::Command::new("mkfifo").arg(folder.path("set/a/pipe.png")).status().unwrap().success()
    );
    assert_eq!(folder.json("select set --skip-unreadable")["unreadable"].as_array().unwrap().len(), 2);
}

#[test]
fn splits_on_top_are_told_from_a_class_called_train() {
    let folder = Folder::new();
    folder.write_images(
        "set/set",
        &["train/cat/0.png", "train/dog/0.png", "Test/dog/0.png", "extra/dog/0.png"],
    );
    assert_eq!(listed(&folder, "select set"), ["set/set/train/cat/0.png cat", "set/set/train/dog/0.png dog"]);
    let pooled = folder.json("select set --split test+train --keep 1 --export all");
    assert_eq!((&pooled["split"], &pooled["per_class"][1]["samples"]), (&"test+train".into(), &2.into()));
    assert_eq!(
        listed(&folder, "select all"),
        ["all/cat/train/0.png cat", "all/dog/Test/0.png dog", "all/dog/train/0.png dog"]
    );

    folder.write_images("vehicles", &["bus/0.png", "train/0.png"]);
    assert_eq!(folder.json("select vehicles --keep 1")["classes"], 2);
    folder.write_images("vehicles", &["test/0.png"]);
    folder.refuses("select vehicles", 1, &["splits or classes", "--split none"]);
    assert_eq!(folder.json("select vehicles --keep 1 --split none")["classes"], 3);
}

#[test]
fn every_unreadable_image_is_listed_and_skipping_keeps_the_indices() {
    let folder = Folder::new();
    folder.write_images("set", &["a/0.png", "a/2.png", "b/4.png", "b/5.png"]);
    folder.write("set/a/1.png", b"<html>");
    let mut huge = encoded(image::GrayImage::new(1, 1), image::ImageFormat::Bmp);
    huge[18..26].copy_from_slice(&[20_000_u32; 2].map(u32::to_le_bytes).concat());
    folder.write("set/b/3.png", &huge);

    let run = Run::of(&mut folder.command("select set --export kept"));
    assert_eq!((run.status, run.stderr.lines().count()), (Some(1), 3));
    for part in ["--skip-unreadable", "set/a/1.png: it is no PNG", "set/b/3.png: it has 20000×20000 pixels"]
    {
        assert!(run.stderr.contains(part), "{}", run.stderr);
    }
    assert!(!folder.path("kept").exists() && !folder.path("selection.csv").exists());
    let indices = |line| Vec::from_iter(folder.rows(line).iter().map(|row| row.index));
    assert_eq!(indices("select set --skip-unreadable"), [0, 2, 4, 5]);
    assert_eq!(indices("select set --skip-unreadable --only-classes b"), [4, 5]);
}

#[test]
fn images_are_scaled_only_if_they_differ_or_are_large() {
    let shape = |sides: [u32; 2], options: &str| {
        let folder = Folder::new();
        for (name, side) in ["set/0.png", "set/1.png"].into_iter().zip(sides) {
            folder.write(name, &encoded(image::GrayImage::new(side, 100), image::ImageFormat::Png));
        }
        let summary = folder.json(&format!("select set{options}"));
        let side = |name| summary["shape"][name].as_u64().unwrap();
        (side("height"), side("width"), summary["notes"].to_string().contains("scaled to 64×64"))
    };
    assert_eq!(shape([128, 128], ""), (100, 128, false));
    assert_eq!(shape([129, 129], ""), (64, 64, true));
    assert_eq!(shape([20, 21], ""), (64, 64, true));
    assert_eq!(shape([20, 20], " --size 8x9"), (8, 9, false));
}

#[test]
fn label_lists_as_people_save_them() {
    let folder = Folder::new();
    folder.write_images("flat", &["007.png", "b, c.png", "e\u{301}.png"]);
    assert_eq!(folder.json("select flat")["classes"], 1);
    let lists = [
        "007.png,cat\n\"b, c.png\",dog\né.png,cat",
        "\u{feff}Pets;;\r\n;;\r\nLabel;Size;File\r\ncat;1;É.PNG\r\n\r\ndog;2;b, c.png\r\ncat;2;007.png\r\n",
        "id\tbreed\n7\tcat\nb, c\t dog\né\tcat\n",
        ",path,class\n0,C:\\flat\\007.png,cat\n1,\"./b, c.png\",dog\n2,flat/é.png,cat\n3,007.png,cat",
    ];
    for list in lists {
        folder.write("list.csv", list.as_bytes());
        let labels =
            Vec::from_iter(folder.rows("select flat --labels list.csv").into_iter().map(|row| row.label));
        assert_eq!(labels, ["cat", "dog", "cat"], "{list}");
    }

    let faults = [
        ("007.png,cat\né.png,dog", ["no label for 1", "b, c.png", "--skip-unlabelled"]),
        ("007.png,cat\n\nx.png,dog", ["line 3", "`x.png`", "--skip-unreadable"]),
        ("007.png,cat\né.png,\nb;dog", ["line 3", "`b;dog`", "not among"]),
        ("007.png,cat\n\"b, c.png\",\né.png,dog", ["line 2", "no label", "--label-column none"]),
        ("007.png,cat\n007.png,dog", ["line 2", "second label", "007.png"]),
        ("007.png;cat\nb, c.png;dog\né.png;cat dog", ["line 3", "several labels", "--label-column"]),
        ("file,cat,dog\n007.png,1,0\né.png,1,0", ["several of its columns", "--label-column", "list.csv"]),
    ];
    for (list, parts) in faults {
        folder.write("list.csv", list.as_bytes());
        folder.refuses("select flat --labels list.csv", 1, &parts);
    }
    folder.write("flat/labels.csv", "007.png,cat\né.png,dog".as_bytes());
    let rows = folder.rows("select flat --skip-unlabelled --keep 1");
    assert_eq!(Vec::from_iter(rows.iter().map(|row| (row.index, &*row.label))), [(0, "cat"), (2, "dog")]);
}

#[test]
fn names_that_would_run_in_a_spreadsheet_stay_text() {
    let folder = Folder::new();
    folder.write_images("=set", &["=1+1/0.png", "-3/0.png", "@a/0.png"]);
    assert_eq!(
        listed(&folder, "select =set"),
        ["./=set/-3/0.png -3", "./=set/=1+1/0.png '=1+1", "./=set/@a/0.png '@a"]
    );
    folder.ok("select =set --keep 1 --export all.csv");
    folder.ok("select all.csv --keep 1 --export again.csv");
    assert!(folder.text("again.csv").contains("\n'=1+1,"));
    assert_eq!(folder.json("select again.csv --keep 1")["per_class"][1]["label"], "=1+1");
}

#[test]
fn a_tree_that_reads_two_ways_is_asked_about() {
    let folder = Folder::new();
    folder.write_images("vehicles", &["bus/day/0.png", "train/day/0.png", "train/night/0.png"]);
    folder.refuses("select vehicles", 1, &["splits or classes", "--split none"]);
    folder.write_images("zip/pets", &["cat/0.png", "dog/0.png"]);
    folder.refuses("select zip", 1, &["zip/pets could be its one class", "--split none"]);

    folder.write_images("parts", &["1/a.png", "1/b.png", "2/c.png"]);
    folder.write("parts/labels.csv", b"a,cat\nb,cat\nc,dog");
    assert_eq!(listed(&folder, "select parts")[1], "parts/1/b.png 1");
    folder.write("parts/labels.csv", b"a,cat\nb,dog\nc,dog");
    folder.refuses("select parts", 1, &["different classes", "--labels", "--split none"]);
    assert_eq!(listed(&folder, "select parts --split none")[1], "parts/1/b.png 1");
    assert_eq!(listed(&folder, "select parts --labels parts/labels.csv")[1], "parts/1/b.png dog");
    folder.write("list.csv", b"1/a.png,cat\n1/b.png,dog\n1/c.png,dog");
    folder.refuses("select parts --labels list.csv", 1, &["`1/c.png`, which is not among"]);
}

#[test]
fn row_numbers_are_not_taken_for_the_names_of_numbered_files() {
    let folder = Folder::new();
    folder.write_images("flat", &["0.png", "1.png", "2.png"]);
    let expected = ["flat/0.png a", "flat/1.png a", "flat/2.png b"];
    folder.write("list.csv", b",id,label\n0,2,b\n1,0,a\n2,1,a");
    assert_eq!(listed(&folder, "select flat --labels list.csv"), expected);
    folder.write("list.csv", b"id,image_id,label\n0,2,b\n1,0,a\n2,1,a");
    folder.refuses("select flat --labels list.csv", 1, &["several of its columns", "--sample-column"]);
    assert_eq!(listed(&folder, "select flat --labels list.csv --sample-column image_id"), expected);
}
