//! Each mistake gets one line with the file or flag, the cause and the fix, and leaves nothing behind.

use crate::support::*;

#[test]
fn damaged_files() {
    let folder = Folder::new();
    let whole = idx(U8, &[3, 2, 2], &EXAMPLE);
    let zipped = gzip(&whole);
    let mut wrong_checksum = zipped.clone();
    wrong_checksum[zipped.len() - 6] ^= 1;
    let page = b"\n<!DOCTYPE html><html><body>404</body></html>";
    let boastful = idx(U8, &[400_000_000, 1000, 1000], &EXAMPLE);
    let nan = [1.5, 0.0, f32::NAN].map(f32::to_be_bytes).concat();

    let cases: [(&[u8], [&str; 2]); 17] = [
        (&whole[..20], ["cut short: its header promises 3 samples in 12 bytes, but it holds 4", "again"]),
        (&whole[..9], ["cut short", "again"]),
        (&zipped[..zipped.len() - 12], ["cut short", "again"]),
        (&wrong_checksum, ["damaged", "again"]),
        (&[&whole[..], &[0]].concat(), ["holds more", "again"]),
        (&boastful, ["promises 400000000 samples", "again"]),
        (&gzip(&boastful), ["promises 400000000 samples", "again"]),
        (&gzip(&idx(U8, &[u32::MAX; 4], &[])), ["1 to 500000000 samples", "again"]),
        (&gzip(&idx(U8, &[1, 5000, 5000], &[])), ["1 to 4194304 values", "again"]),
        (&idx(U8, &[0, 28, 28], &[]), ["samples, not 0", "again"]),
        (page, ["HTML page", "direct link"]),
        (&gzip(page), ["HTML page", "direct link"]),
        (b"version https://git-lfs.github.com/spec/v1\n", ["Git LFS", "git lfs pull"]),
        (b"", ["empty", "again"]),
        (b"\x89HDF\r\n\x1a\n", ["format is not known", "give IDX, NumPy"]),
        (&idx(U8, &[3], &[1, 2, 3]), ["as labels do", "name the images"]),
        (&idx(0x0d, &[3, 1], &nan), ["sample 2 holds NaN", "remove it"]),
    ];
    for (bytes, [cause, fix]) in cases {
        folder.write("images.gz", bytes);
        folder.refuses("select images.gz", 1, &["error: images.gz: ", cause, fix]);
    }
}

#[test]
fn labels_that_do_not_fit() {
    let folder = Folder::new();
    folder.write_set("train", &[0, 1, 0]);
    folder.refuses(
        "select . --labels train-images-idx3-ubyte",
        1,
        &["4x4 values for each sample", "--labels"],
    );
    folder.refuses("select . --labels missing", 1, &["missing: ", "check the path"]);
    folder.write("train-labels-idx1-ubyte", &idx(U8, &[2], &[0, 1]));
    folder.refuses(
        "select .",
        1,
        &["train-labels-idx1-ubyte: it holds 2 labels", "holds 3 images", "--labels"],
    );
    folder
        .write("train-labels-idx1-ubyte", &idx(0x0d, &[3], &[1.0, 0.5, 2.0].map(f32::to_be_bytes).concat()));
    folder.refuses("select .", 1, &["sample 1 has the label 0.5", "whole numbers"]);
}

#[test]
fn bad_options() {
    let folder = Folder::new();
    folder.refuses("select --keep 0", 2, &["--keep 0: ", "keeps nothing", "such as 0.3"]);
    folder.refuses("select --keep 1.5", 2, &["--keep 1.5: ", "more than all", "such as 0.3"]);
    folder.refuses("select --keep -0.5", 2, &["--keep -0.5: ", "such as 0.3"]);
    folder.refuses("select --keep 0,5", 2, &["not a number", "such as 0.3"]);
    folder.refuses("select --count 0", 2, &["--count 0: ", "above 0"]);
    folder.refuses("select --out kept.xlsx", 2, &["--out kept.xlsx: ", ".csv, .npy or .txt"]);
    folder.refuses("select --out - --json", 2, &["standard output"]);
    folder.refuses("select --keep 0.001", 1, &["--keep 0.001 keeps 2 of 2000", "at least 0.00475"]);
    folder.refuses("select --count 9", 1, &["--count 9", "at least 10"]);
    folder.refuses("select --count 2001", 1, &["--count 2001", "at most 2000"]);
    folder.refuses("select --scale 0", 2, &["--scale", "positive"]);
    folder.refuses("select --scale 1e-29", 1, &["e31 after scaling", "--scale"]);
    folder.refuses("select --seed -1", 2, &["--seed -1: ", "whole number"]);
    folder.refuses("select --out kept.csv/", 2, &["--out kept.csv/: ", ".csv, .npy or .txt"]);
    folder.refuses("select --device abacus", 1, &["--device abacus", "use 0 for"]);
    folder.refuses("select nowhere", 1, &["nowhere: ", "check the path"]);
    folder.refuses("select .", 1, &["holds no images, and no IDX"]);
    folder.write("vectors", &idx(U8, &[3, 4], &EXAMPLE));
    folder.refuses("select vectors --center", 1, &["--center needs images"]);
}

#[test]
fn an_unwritable_out_is_found_before_the_data_is_read() {
    let folder = Folder::new();
    folder.write("broken", &idx(U8, &[3, 4], &[]));
    folder.write("taken.csv/file", b"");
    folder.refuses("select broken --out missing/out.csv", 1, &["missing/out.csv: ", "give --out"]);
    folder.refuses("select broken --out broken/out.csv", 1, &["broken/out.csv: ", "give --out"]);
    folder.refuses("select broken --out taken.csv", 1, &["taken.csv: it is a folder", "give --out"]);
}

#[test]
fn neither_an_input_nor_an_earlier_result_is_lost() {
    let folder = Folder::new();
    let images = idx(U8, &[3, 4], &EXAMPLE);
    folder.write("data.npy", &images);
    folder.refuses("select data.npy --out ./data.npy", 1, &["an input of this command"]);
    folder.refuses("select --count 1 --out data.npy", 1, &["--count 1"]);
    assert_eq!(folder.read("data.npy"), images);
}

#[test]
fn a_file_name_cannot_steer_the_terminal() {
    Folder::new().refuses("select a\u{1b}[2J\nb", 1, &["a\\u{1b}[2J\\nb: "]);
}

#[cfg(target_os = "linux")]
#[test]
fn without_an_adapter_the_error_names_the_package() {
    let folder = Folder::new();
    for line in ["select", "devices"] {
        let mut command = folder.command(line);
        for driver_list in ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"] {
            command.env(driver_list, folder.path("no-driver.json"));
        }
        let run = Run::of(&mut command);
        assert!(run.status == Some(1) && run.stderr.contains("mesa-vulkan-drivers"), "{}", run.stderr);
    }
}
