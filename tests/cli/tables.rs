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
        ("label,source,file\n4,x,c.png\n5,x,a.png\n4,x,b.png", "out of order"),
    ] {
        folder.write("list.txt", list.as_bytes());
        folder.refuses("select images --labels list.txt", 1, &[problem]);
    }
}

#[test]
fn named_features_stay_and_ids_go_with_a_note() {
    let folder = Folder::new();
    let rows = String::from_iter(
        (0..40).map(|row| format!("{},{},{},1.5,0.{row},{}\n", row * 37 % 101, row % 3, row % 5, row % 2)),
    );
    folder.write("set.csv", format!("patient,y,z,water_level,refractive_index,label\n{rows}").as_bytes());
    assert_eq!(folder.samples("set.csv", |_| {})[4], ("0".into(), vec![1.0, 4.0, 1.5, 0.4]));
    assert!(folder.ok("select set.csv").stderr.contains("left out column `patient`,"));
}

#[test]
fn rows_are_not_lost_to_a_quote_or_taken_for_a_title() {
    let folder = Folder::new();
    for (table, problem) in [
        ("label,p0,p1,file\n1,0,1,a\n1,0,1,\"b\n1,0,1,c\n", "line 3 has a quote that is not closed"),
        (
            "label,p0,p1,file\n1,0,1,\"a\n1,0,1,b\n1,0,1,\"c\n1,0,1,d\n",
            "line 2 has a quote that is not closed",
        ),
        ("cat,1,2\ncat,1,2,3,4,5,6,7,8,9\ndog,1,2,3,4,5,6,7,8,9\n", "line 1 has 3 cells"),
        ("emotion,pixels\n0,10 11 12 13\n1,20 21 22 23\n0,30 31 32 33\n", "a column of its own"),
    ] {
        folder.write("set.csv", table.as_bytes());
        folder.refuses("select set.csv --label-column first", 1, &[problem]);
    }
}

#[test]
fn pooled_tables_are_matched_by_their_columns() {
    let folder = Folder::new();
    folder.write("set/train.csv", b"index,label,p1,p2,p10\n0,7,1,2,10\n");
    folder.write("set/test.csv", b"label,p1,p10,p2\n7,1,10,2\n");
    let samples = folder.samples("set", |source| source.split = Some("train+test".into()));
    assert_eq!(samples, vec![("7".to_owned(), vec![1.0, 2.0, 10.0]); 2]);
    folder.write("set/train.csv", b"label,a,b\n7,1,2\n");
    folder.write("set/test.csv", b"label,b,a\n7,2,1\n");
    folder.refuses("select set --split train+test", 1, &["column `a` where another has `b`"]);
}
