//! Any JSON gives a plan with a cost, or an error that names the field.

#![no_main]

use std::sync::LazyLock;

use causal_bounds::Error;
use causal_bounds::analysis::Plan;
use causal_bounds::spec::{Request, from_json};
use causal_bounds::table::{Column, Summary, Table};

/// Columns `a`, `b` and `c` have few levels; `x`, `y` and `z` have many.
static SUMMARY: LazyLock<Summary> = LazyLock::new(|| {
    let levels = [("a", 2), ("b", 3), ("c", 5), ("x", 101), ("y", 211), ("z", 307)];
    let column = |(name, levels)| {
        Column::numbers(name, (0..1000).map(|row| f64::from(row % levels)).collect())
    };
    Summary::of(&Table {
        columns: levels.map(column).into(),
    })
});

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    match from_json::<Request>(json).and_then(|request| Plan::new(&request, &SUMMARY)) {
        Ok(plan) => assert!(plan.cost() >= 0.0),
        Err(error) => assert!(matches!(error, Error::Field { .. }), "{error}"),
    }
});
