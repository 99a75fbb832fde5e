//! Typed columns mean the same in every format.

use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::*;
use causal_bounds_formats::{Limits, ReadOptions, from_arrow};

use crate::{assert_holds, contents, fixture, read, read_with};

#[test]
fn arrow_and_parquet_agree_on_every_type() {
    let meant = [
        "small: 200 ?",
        "large: 4000000000 1",
        "half: 1.5 ?",
        "count: 2363 -0.1",
        "wide: 1.1 ?",
        "nanos: '2024-01-02 12:30:00.25' '1969-12-31'",
        "zoned: '2024-01-02 12:30:00.25 UTC' ?",
        "clock: '12:30:00.25' ?",
        "wait: 90 ?",
        "code: '7' '10'",
        "zip: '01' 'NA'",
        "answer: 1 0",
        "key: '0xff000000000000000000000000000000' ?",
        "none: ? ?",
        "home.size: 3 ?",
    ];
    for name in ["every_type.arrow", "every_type.parquet"] {
        let (table, summary) = read(fixture(name)).unwrap();
        assert_holds(&summary.notes[0], "`wait` holds durations, in seconds");
        assert_holds(&summary.notes[1], "holds lists");
        assert_eq!(contents((table, summary)), meant, "{name}");
    }
}

#[test]
fn options_apply_to_marked_categories() {
    for name in [
        "every_type.arrow",
        "every_type.parquet",
        "accents.dta",
        "fastparquet.parquet",
        "polars.parquet",
        "table.json",
    ] {
        let code = |missing: &str, numeric: &str| {
            let options = ReadOptions {
                missing: Some(missing.into()),
                numeric: Some(numeric.into()),
                ..ReadOptions::default()
            };
            let columns = contents(read_with(fixture(name), &options, &Limits::default()).unwrap());
            columns
                .into_iter()
                .find(|column| column.starts_with("code"))
                .unwrap()
        };
        assert_eq!(code("10", ""), "code: '7' ?", "{name}");
        // pandas numbers a Stata file's categories from 0.
        let numbers = if name.ends_with("dta") {
            "code: 0 1"
        } else {
            "code: 7 10"
        };
        assert_eq!(code("", "CODE"), numbers, "{name}");
    }
}

#[test]
fn stata_text_in_utf8_is_kept() {
    let (table, summary) = read(fixture("accents.dta")).unwrap();
    assert!(summary.notes.is_empty(), "{:?}", summary.notes);
    let towns = format!("größe_{}: 'Köln' '北京'", "ä".repeat(24));
    assert_eq!(contents((table, summary)), [&towns, "code: '7' '10'"]);
}

#[test]
fn numbers_without_nulls_keep_their_digits() {
    let columns: [(&str, ArrayRef); 3] = [
        ("x", Arc::new(Float64Array::from(vec![9.0, -0.1, 2.5]))),
        ("n", Arc::new(Int32Array::from(vec![9, -3, 4]))),
        ("id", Arc::new(Int64Array::from(vec![9, 1, (1 << 53) + 1]))),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap().slice(1, 2);
    let batches = RecordBatchIterator::new([Ok(batch.clone())], batch.schema());
    let read = from_arrow(batches, &ReadOptions::default(), &Limits::default());
    let meant = ["x: -0.1 2.5", "n: -3 4", "id: '1' '9007199254740993'"];
    assert_eq!(contents(read.unwrap()), meant);
}

#[test]
fn batches_in_memory_may_be_slices_with_their_own_dictionaries() {
    let batch = |labels: [Option<&str>; 3]| {
        let runs = RunArray::<Int32Type>::try_new(
            &vec![2, 3].into(),
            &Int64Array::from(vec![Some(5), None]),
        );
        let columns: [(&str, ArrayRef); 5] = [
            (
                "g",
                Arc::new(DictionaryArray::<Int32Type>::from_iter(labels)),
            ),
            (
                "b",
                Arc::new(BooleanArray::from(vec![Some(false), None, Some(true)])),
            ),
            ("x", Arc::new(Float64Array::from(vec![0.0, f64::NAN, 0.1]))),
            (
                "t",
                Arc::new(TimestampSecondArray::from(vec![0, 86_400, 61])),
            ),
            ("r", Arc::new(runs.unwrap())),
        ];
        RecordBatch::try_from_iter(columns).unwrap().slice(1, 2)
    };
    let batches = [
        batch([Some("c"), Some("b"), None]),
        batch([None, Some("a"), Some("b")]),
    ];
    let schema = batches[0].schema();
    let batches = RecordBatchIterator::new(batches.map(Ok), schema);
    let read = from_arrow(batches, &ReadOptions::default(), &Limits::default());
    let meant = [
        "g: 'b' ? 'a' 'b'",
        "b: ? 1 ? 1",
        "x: ? 0.1 ? 0.1",
        "t: '1970-01-02' '1970-01-01 00:01:01' '1970-01-02' '1970-01-01 00:01:01'",
        "r: 5 ? 5 ?",
    ];
    assert_eq!(contents(read.unwrap()), meant);
}
