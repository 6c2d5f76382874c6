//! CSV as people save it.

use crate::support::*;

#[test]
fn every_dialect_gives_the_worked_example() {
    let folder = Folder::new();
    let tables = [
        "label,a1,a2,a3,a4\n7,0,255,0,0\n7,255,255,0,0\n7,0,0,0,255",
        "\u{feff}Digits, as scanned;;;;\r\n\r\nP1;P2;P3;P4;Class\r\n0;1,0;0;0;7,0\r\n;;;;\r\n1;1;0;0;7\r\n0;0;0;1;7\r\n",
        "sep=|\rid|1x1|1x2|2x1|2x2|digit|\r9|0|255|0|0|7|\r4|255|255|0|0|7|\r5|0|0|0|255|7|\r",
        "\"label\",\"V1\",\"V2\",\"V3\",\"V4\"\n\"a\",7,0,255,0,0\n\"b\",7,255,255,0,0\n\"c\",7,0,0,0,255\n",
        "serial\tlabel\tp0\tp1\tp2\tp3\n31\t7\t0\t4095\t0\t0\n8\t7\t4095\t4095\t0\t0\n99\t7\t0\t0\t0\t4095\n",
        "0, 7, 0, 255, 0, 0\n1, 7, 255, 255, 0, 0\n2, 7, 0, 0, 0, 255\n",
    ];
    for table in tables {
        folder.write("set.csv", table.as_bytes());
        let rows = folder.rows("select set.csv");
        assert_scores(&rows, &EXAMPLE_SCORES);
        assert!(rows.iter().all(|row| row.label == "7"), "{table}");
    }
}

#[test]
fn a_label_column_that_cannot_be_told_is_asked_for() {
    let folder = Folder::new();
    folder.write("set.csv", b"0,0,255,0,0\n0,255,255,0,0\n0,0,0,0,0\n");
    folder.refuses("select set.csv", 1, &["first column, in the last or in neither", "--label-column"]);
    for (column, classes) in [("first", 1), ("1", 2), ("last", 1), ("none", 1)] {
        assert_eq!(folder.json(&format!("select set.csv --label-column {column}"))["classes"], classes);
    }
    folder.write("set.csv", b"coarse_label,label_b,p0,p1\n1,2,0,255\n1,3,255,0\n");
    folder.refuses("select set.csv", 1, &["--label-column one of coarse_label, label_b"]);
    folder.refuses("select set.csv --label-column kind", 1, &["no column `kind`"]);
    let summary = folder.json("select set.csv --label-column LABEL_B --keep 1");
    assert_eq!((&summary["classes"], &summary["shape"]["width"]), (&2.into(), &2.into()));
}

#[test]
fn faults_are_named_by_their_line_however_far_down() {
    let folder = Folder::new();
    let faults = [
        ("1,2,3", "has 3 cells, but the table has 5"),
        ("1,2,3,4,5,6", "has 6 cells"),
        ("1,2,NaN,4,5", "has NaN, infinity or a value beyond 3e38 in column `p1`"),
        ("1,2,,4,5", "has no value in column `p1`"),
        ("1,2,3,4,x", "has `x`, which is no number"),
        (",2,3,4,5", "has no label"),
        ("NA,2,3,4,5", "has no label"),
        ("1.5,2,3,4,5", "has the label 1.5, like a regression target"),
        ("about 1,2,3,4,5", "has the label `about 1` among numbers"),
    ];
    for (row, problem) in faults {
        for before in [20, 200_000] {
            let table = format!(
                "label,p0,p1,p2,p3\r\n\r\n{}{row}\r\n0,0,0,0,0\r\n",
                "1,0,10,200,3\r\n".repeat(before)
            );
            folder.write("set.csv", table.as_bytes());
            folder.refuses("select set.csv", 1, &[&format!("set.csv: line {} {problem}", before + 3)]);
        }
    }
    folder.write("set.csv", b"label;p0;p1;p2;p3\n1;0;1.024;7;9\n");
    folder.refuses("select set.csv", 1, &["line 2 has `1.024`", "thousands"]);
    folder.write("set.csv", b"label,p0,p1\ncat,0,1\nCat,1,0\n");
    folder.refuses("select set.csv", 1, &["line 3", "spell them alike", "--label-column"]);
    assert_eq!(folder.json("select set.csv --label-column label --keep 1")["classes"], 2);
}

#[test]
fn chunks_of_different_types_and_cells_across_lines_make_one_table() {
    let folder = Folder::new();
    let rows = ["\"a\nb\",0,1,0,0\n", "\"a\nb\",1,1,0,0\n", "\"a\nb\",0,0,0,1\n"].concat().repeat(40_000);
    folder.write("set.csv", format!("label,p0,p1,p2,p3\n{rows}c,0.5,0,0,-1\n").as_bytes());
    let rows = folder.rows("select set.csv");
    assert_eq!((rows.len(), &*rows[119_999].label), (120_001, "a\nb"));
    assert_scores(&rows[119_997..120_000], &EXAMPLE_SCORES);
}

#[test]
fn text_labels_for_an_array() {
    let folder = Folder::new();
    folder.write("images", &idx(U8, &[3, 4], &EXAMPLE));
    let lists = [
        "4\n5\n4\n",
        "label\n4\n5\n4",
        "My labels\n\nkind\n4\n5.0\n4",
        ",0\n0,4\n1,5\n2,4",
        "ImageId;Label;\n1;4;\n2;5;\n3;4;",
    ];
    for list in lists {
        folder.write("list.txt", list.as_bytes());
        let rows = folder.rows("select images --labels list.txt");
        assert_eq!(Vec::from_iter(rows.iter().map(|row| &row.label)), ["4", "5", "4"], "{list}");
    }
    for (list, problem) in [
        ("label\n4\n5\n", "holds 2 labels"),
        ("4\n5\n4\n4\n", "holds 4 labels"),
        ("id,label\n2,4\n0,5\n1,4", "out of order"),
    ] {
        folder.write("list.txt", list.as_bytes());
        folder.refuses("select images --labels list.txt", 1, &[problem]);
    }
}
