//! Parquet, Arrow, Stata, Excel and JSON. `fixtures/make.py` writes the binary files.

use causal_bounds_core::Error;
use causal_bounds_formats::{Limits, ReadOptions};

use crate::{MEANT, assert_holds, complaint, contents, fixture, read, read_with};

pub const PLAIN: [&str; 10] = [
    "plain.parquet",
    "delta.parquet",
    "plain.feather",
    "polars.arrow",
    "polars.arrows",
    "old.dta",
    "long.dta",
    "report.xlsx",
    "plain.xls",
    "plain.ods",
];

#[test]
fn every_format_gives_the_same_table() {
    for name in PLAIN {
        assert_eq!(contents(read(fixture(name)).unwrap()), MEANT, "{name}");
    }
    let records = [
        r#"{"pay": 1234.5, "union": true, "area": "north"}"#,
        r#"{"area": "south", "pay": "-2.25", "union": false}"#,
        r#"{"union": 1, "\u0061rea": "s\u006futh"}"#,
    ];
    let array = format!(
        "[\n{}]",
        records.join(",").replace(": 1,", r#": 1, "pay": null,"#)
    );
    for json in [
        records.join("\r\n"),
        format!(r#"{{"total": 3, "data": {array}}}"#),
        format!("\u{feff} {array}"),
    ] {
        assert_eq!(contents(read(&json).unwrap()), MEANT, "{json}");
    }
}

#[test]
fn parquet_types_keep_their_meaning() {
    let (table, summary) = read(fixture("typed.parquet")).unwrap();
    assert_holds(&summary.notes[0], "holds lists");
    let meant = [
        "single: 0.1 ?",
        "exact: -12.345 0.1",
        "id: '4611686018427387905' '4611686018427387906'",
        "day: '2024-01-02' ?",
        "home.size: 3 ?",
    ];
    assert_eq!(contents((table, summary)), meant);
}

#[test]
fn stata_labels_and_missing_codes_are_honoured() {
    let (table, summary) = read(fixture("coded.dta")).unwrap();
    assert_holds(&summary.notes[0], "`trust` was read as numbers");
    let meant = [
        "voted: 1 0 1",
        "kids: '0' '1' '2 or more'",
        "trust: 1 3 5",
        "pay: 7 ? 9",
    ];
    assert_eq!(contents((table, summary)), meant);
}

#[test]
fn a_workbook_with_two_tables_needs_a_sheet() {
    assert_holds(&complaint(fixture("waves.xlsx")), "sheets `2023`, `2024`");
    let sheet = |name: &str| {
        let options = ReadOptions {
            sheet: Some(name.into()),
            ..ReadOptions::default()
        };
        read_with(fixture("waves.xlsx"), &options, &Limits::default())
    };
    assert_eq!(contents(sheet("2023").unwrap()), MEANT);
    assert_holds(
        sheet("2024").unwrap().1.columns[0]
            .problem
            .as_ref()
            .unwrap(),
        "row 3: `#DIV/0!`",
    );
    assert_holds(&sheet("2025").unwrap_err().to_string(), "no sheet `2025`");
}

#[test]
fn bad_json_is_named() {
    let cases = [
        ("{\"a\": 1}\n{\"a\": nil}", "line 2"),
        (r#"[{"a": 1}, 2]"#, "record 2 is not an object"),
        (r#"[{"a": 1, "a": 2}]"#, "record 1 has two fields named `a`"),
        (
            r#"[{"a": 1}, {"a": "oops"}]"#,
            "column `a`, record 2: `oops`",
        ),
        (r#"{"a": [1, 2], "b": [3, 4]}"#, "must be records"),
        ("[]", "no rows"),
    ];
    for (json, part) in cases {
        assert_holds(&complaint(json), part);
    }
}

#[test]
fn every_format_keeps_to_the_limits() {
    let too_large = |bytes: Vec<u8>, limits| {
        matches!(
            read_with(bytes, &ReadOptions::default(), &limits),
            Err(Error::TooLarge(_))
        )
    };
    let all = Limits::default();
    for name in PLAIN {
        assert!(
            too_large(fixture(name), Limits { rows: 2, ..all }),
            "{name}"
        );
        assert!(
            too_large(fixture(name), Limits { columns: 2, ..all }),
            "{name}"
        );
    }
    let zipped = fixture("report.xlsx");
    let bytes = zipped.len() as u64;
    assert!(too_large(zipped, Limits { bytes, ..all }));
}

#[test]
fn a_damaged_file_is_never_our_fault() {
    let limits = Limits {
        bytes: 1 << 20,
        ..Limits::default()
    };
    for name in PLAIN {
        let whole = fixture(name);
        assert!(read(&whole[..whole.len() / 2 + 1]).is_err(), "{name}");
        for place in (0..whole.len()).step_by(7) {
            let mut damaged = whole.clone();
            damaged[place] ^= 0x05;
            let outcome = read_with(damaged, &ReadOptions::default(), &limits);
            assert!(
                !matches!(outcome, Err(Error::Internal(_))),
                "{name} at {place}"
            );
        }
    }
}
