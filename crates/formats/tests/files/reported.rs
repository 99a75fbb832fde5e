//! Ordinary files that were once misread or refused, and their siblings.

use causal_bounds_formats::{Limits, ReadOptions, Summary, Table, Values};
use itertools::Itertools;

use crate::{assert_holds, complaint, contents, fixture, read, read_with};

fn reported(name: &str) -> (Table, Summary) {
    read(fixture(&format!("reported/{name}"))).unwrap()
}

#[test]
fn each_holds_the_same_measurements() {
    let x =
        "x: 0.3456 0.8216 0.3304 -1.3032 0.9054 0.4464 -0.537 0.5811 0.3646 0.2941 0.0284 0.5467";
    for name in [
        "aligned.txt",
        "codec_brotli.parquet",
        "frame.feather",
        "python_nan.json",
    ] {
        assert!(contents(reported(name)).contains(&x.into()), "{name}");
    }
}

#[test]
fn what_cannot_be_read_as_meant_is_noted() {
    for (name, note) in [
        ("reported/latin1_string_118.dta", "read as Windows-1252"),
        ("reported/latin1_strl_118.dta", "read as Windows-1252"),
        ("reported/duckdb_interval.parquet", "`gap` holds intervals"),
        ("reported/cp1252_header.csv", "is not UTF-8 text"),
        (
            "reported/uncached_formulas.xlsx",
            "no saved value, the first in row 2",
        ),
        (
            "zero_formulas.xlsx",
            "the first in row 2, have the saved value 0",
        ),
    ] {
        let (_, summary) = read(fixture(name)).unwrap();
        assert_holds(&summary.notes.concat(), note);
        if name.contains("latin1") {
            let mut columns = summary.columns.iter();
            assert!(columns.all(|column| column.missing == 0 && column.problem.is_none()));
        }
    }
}

#[test]
fn a_labelled_code_can_be_missing_or_a_number() {
    let health = |missing: &str, numeric: &str| {
        let options = ReadOptions {
            missing: Some(missing.into()),
            numeric: Some(numeric.into()),
            ..ReadOptions::default()
        };
        let read = read_with(
            fixture("reported/labelled.dta"),
            &options,
            &Limits::default(),
        );
        contents(read.unwrap())[3..].join("; ")
    };
    for missing in ["-9", "refused"] {
        assert_holds(&health(missing, ""), "'Very good' 'Excellent' ? 'Poor'");
        assert_holds(&health(missing, ""), "inc: 10 20 30.5 ? 10");
        assert_holds(&health(missing, "health"), "health: 1 2 3 4 5 ? 1");
    }
}

#[test]
fn a_missing_code_is_also_found_among_labels() {
    let options = ReadOptions {
        missing: Some("-9".into()),
        ..ReadOptions::default()
    };
    let read = read_with("g,x\na,1\nb,2\n-9,3\nc,4\n", &options, &Limits::default());
    assert_eq!(contents(read.unwrap())[0], "g: 'a' 'b' ? 'c'");
}

#[test]
fn decimal_counts_are_whole() {
    let (table, _) = reported("decimal_counts.parquet");
    let Values::Numbers(people) = &table.column("people").unwrap().values else {
        panic!("counts are numbers");
    };
    assert!(people.iter().all(|count| count.fract() == 0.0));
    assert_eq!(people.iter().sum::<f64>(), 8099.0);
}

#[test]
fn python_numbers_are_told_from_text() {
    let json =
        r#"[{"x": NaN, "s": "a \" NaN"}, {"x": 1, "s": "\\"}, {"x": NaN, "s": "Infinity war"}]"#;
    let meant = ["x: ? 1 ?", r#"s: 'a " NaN' '\' 'Infinity war'"#];
    assert_eq!(contents(read(json).unwrap()), meant);
    assert_holds(
        &complaint(r#"[{"x": 1}, {"x": -Infinity}]"#),
        "record 2: `-inf`",
    );
}

#[test]
fn spaces_may_pad_or_separate() {
    let padded = " g      x \r\n\"a  b\"   1\r\n c    -20 \r\n";
    assert_eq!(
        contents(read(padded).unwrap()),
        ["g: 'a  b' 'c'", "x: 1 -20"]
    );
    let single = "a b c\n1  3\n4 5 6\n";
    assert_eq!(
        contents(read(single).unwrap()),
        ["a: 1 4", "b: ? 5", "c: 3 6"]
    );
    let columns = contents(reported("r_rownames.txt"));
    assert_holds(&columns[0], "column_1: 'Car A' 'Car B'");
    assert_holds(&columns[1], "mpg: 20.5 21.5");
    let stray = (0..6).map(|row| format!("Doe{row}, Jo,{row}\n")).join("");
    assert_holds(&complaint(format!("name,x\n{stray}")), "has 3 fields");
}

#[test]
fn other_formats_are_named() {
    assert_holds(&complaint(fixture("reported/spss.sav")), "SPSS");
    assert_holds(&complaint(b"X\n\0\0\0\x03\0\x04\x03\x01"), "RDS");
    assert_holds(
        &complaint("HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!"),
        "SAS",
    );
}

#[test]
fn a_wild_value_is_pointed_out() {
    let notes = |cells: &str| {
        read(format!("w\n{}", cells.replace(' ', "\n")))
            .unwrap()
            .1
            .notes
            .concat()
    };
    for (cells, note) in [
        (
            "0.5 999999999 -1 2",
            "999999999 (line 3) lies far from the others, which run from -1 to 2",
        ),
        ("0 1 1 0 9 9", "value 9 (line 6)"),
        ("1 2 5 -9", "value -9"),
        ("-77777 1 2 3 77777", "value 77777"),
    ] {
        assert_holds(&notes(cells), note);
    }
    for cells in [
        "0 1 0",
        "0 5000 0",
        "7 7",
        "1 5 9",
        "18 60 99",
        "0 10 20 1500",
        "0 900 1001 2000",
    ] {
        assert_eq!(notes(cells), "", "{cells}");
    }
}
