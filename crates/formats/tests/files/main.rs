//! Files in, and results out as files.

mod blocks;
mod csv;
mod expansion;
mod formats;
mod reported;
mod stored;
mod types;

use std::io::Write;

use causal_bounds_core::Result;
use causal_bounds_formats::{self as table, Limits, ReadOptions, Summary, Table, Values};

/// The small table that most of the test files hold, as [`contents`] gives it.
const MEANT: [&str; 3] = [
    "pay: 1234.5 -2.25 ?",
    "union: 1 0 1",
    "area: 'north' 'south' 'south'",
];

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!(
        "{}/tests/files/fixtures/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn read_with(
    bytes: impl AsRef<[u8]>,
    options: &ReadOptions,
    limits: &Limits,
) -> Result<(Table, Summary)> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    table::read(file, options, limits)
}

fn read(bytes: impl AsRef<[u8]>) -> Result<(Table, Summary)> {
    read_with(bytes, &ReadOptions::default(), &Limits::default())
}

/// A table in a form that compares, missing values included. Panics if a column has a problem.
fn contents((table, summary): (Table, Summary)) -> Vec<String> {
    assert_eq!(
        summary
            .columns
            .iter()
            .find_map(|column| column.problem.as_ref()),
        None
    );
    let column = |column: &table::Column| {
        let cell = |row: usize| match &column.values {
            _ if column.is_missing(row) => "?".into(),
            Values::Numbers(numbers) => numbers[row].to_string(),
            Values::Labels { codes, labels } => format!("'{}'", labels[codes[row] as usize]),
        };
        format!(
            "{}: {}",
            column.name,
            (0..column.len()).map(cell).collect::<Vec<_>>().join(" ")
        )
    };
    table.columns.iter().map(column).collect()
}

/// Why the file was refused, or else why its first unusable column is so.
fn complaint(bytes: impl AsRef<[u8]>) -> String {
    match read(bytes) {
        Err(error) => error.to_string(),
        Ok((_, summary)) => summary
            .columns
            .into_iter()
            .find_map(|column| column.problem)
            .unwrap_or_default(),
    }
}

#[track_caller]
fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in: {text}");
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
