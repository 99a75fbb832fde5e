//! Any JSON gives an answer, or an error that names the field.

#![no_main]

use std::sync::LazyLock;

use causal_bounds_core::data::table::{Column, Summary, Table};
use causal_bounds_core::plan::Plan;
use causal_bounds_core::spec::{Request, from_json};
use causal_bounds_core::{Error, Result, bounds};

/// Dearer jobs, in estimated CPU seconds, are planned but not run.
const MOST_COST: f64 = 0.5;

/// Columns `a`, `b` and `c` have few levels; `x`, `y` and `z` have many.
static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let levels = [
        ("a", 2),
        ("b", 3),
        ("c", 5),
        ("x", 41),
        ("y", 67),
        ("z", 89),
    ];
    let column = |(name, levels)| {
        Column::numbers(name, (0..200).map(|row| f64::from(row % levels)).collect())
    };
    Table::new(levels.map(column)).unwrap()
});
static SUMMARY: LazyLock<Summary> = LazyLock::new(|| Summary::of(&TABLE));

fn answer(json: &[u8]) -> Result<()> {
    let request = from_json::<Request>(json)?;
    let cost = Plan::new(&request, &SUMMARY, None)?.cost();
    assert!(cost >= 0.0);
    if cost <= MOST_COST {
        bounds(&request, &TABLE)?;
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    if let Err(error) = answer(json) {
        assert!(matches!(error, Error::Field { .. }), "{error}");
    }
});
