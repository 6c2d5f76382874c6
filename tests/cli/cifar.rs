//! CIFAR's binary batches.

use crate::support::*;

/// Each record's red plane holds its place in `labels`, and its blue plane is white.
fn batch(labels: &[&[u8]]) -> Vec<u8> {
    let record = |(place, label): (usize, &&[u8])| {
        [label, &[place as u8; 1024][..], &[0; 1024], &[255; 1024]].concat()
    };
    labels.iter().enumerate().flat_map(record).collect()
}

fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, format!("cifar/{name}"), *bytes).unwrap();
    }
    gzip(&tar.into_inner().unwrap())
}

#[test]
fn batches_are_read_in_order_loose_or_in_their_archive() {
    let folder = Folder::new();
    let (first, second, test) = (batch(&[&[3], &[9]]), batch(&[&[0]]), batch(&[&[5]]));
    let members: [(&str, &[u8]); 4] = [
        ("data_batch_2.bin", &second),
        ("test_batch.bin", &test),
        ("batches.meta.txt", b"cat"),
        ("data_batch_1.bin", &first),
    ];
    folder.write("cifar-10-binary.tar.gz", &archive(&members));
    members
        .iter()
        .for_each(|(name, bytes)| folder.write(&format!("data/cifar-10-batches-bin/{name}"), bytes));
    for source in ["data", "cifar-10-binary.tar.gz"] {
        let samples = folder.samples(source, |source| source.split = Some("train+test".into()));
        assert_eq!(Vec::from_iter(samples.iter().map(|(label, _)| label)), ["3", "9", "0", "5"]);
        assert_eq!(samples[1].1, [1.0, 0.0, 255.0].repeat(1024));
        assert_eq!(folder.json(&format!("select {source} --keep 1"))["samples"], 3);
    }
}

#[test]
fn cifar_100_has_two_labels_and_an_export_keeps_both() {
    let folder = Folder::new();
    let records = batch(&[&[19, 99], &[19, 4], &[2, 50]]);
    folder.write("train.bin", &records);
    assert_eq!(folder.rows("select train.bin --keep 1")[0].label, "99");
    assert_eq!(
        folder
            .rows("select train.bin --keep 1 --label-column coarse --only-classes 19 --export kept.bin")
            .len(),
        2
    );
    assert_eq!(folder.read("kept.bin"), records[..2 * 3074]);
}

#[test]
fn cut_batches_and_pickles_are_refused() {
    let folder = Folder::new();
    folder.write("data_batch_1.bin", &batch(&[&[3], &[9]])[..5000]);
    folder.refuses("select data_batch_1.bin", 1, &["not whole CIFAR records"]);
    folder.write("python.tar.gz", &archive(&[("data_batch_1", b"\x80\x02}q")]));
    folder.write("python/cifar-10-batches-py/data_batch_1", b"\x80\x02}q");
    for source in ["python.tar.gz", "python"] {
        folder.refuses(&format!("select {source}"), 1, &["pickle", "binary version"]);
    }
}
