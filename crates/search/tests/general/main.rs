//! Graphs with continuous columns: routing, identified effects and the generative search.

mod generative;
mod identified;
mod random_graphs;
mod routing;
#[path = "../../../core/tests/support/tables.rs"]
mod tables;

use causal_bounds_core::control::Control;
use causal_bounds_core::data::table::{Summary, Table, Values};
use causal_bounds_core::plan::Plan;
use causal_bounds_core::spec::{Report, from_json};
use causal_bounds_core::{Error, Result};
use causal_bounds_search::LIBTORCH;
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::{Value, json};

pub const BACK_DOOR: &str = "w -> x; w -> y; x -> y";
pub const FRONT_DOOR: &str = "x -> m; m -> y; x <-> y";

/// Rows made by `row` from six independent standard normals.
pub fn simulate<const N: usize>(
    names: [&str; N],
    rows: usize,
    seed: u64,
    mut row: impl FnMut([f64; 6]) -> [f64; N],
) -> Table {
    tables::drawn(names, rows, (seed, "test data"), |rng| {
        row(std::array::from_fn(|_| rng.sample(StandardNormal)))
    })
}

/// Turns a column of 0, 1 and 2 into the labels a, b and c.
pub fn label(table: &mut Table, column: usize) {
    let Values::Numbers(numbers) = &table.columns[column].values else {
        panic!("already labels");
    };
    table.columns[column].values = Values::Labels {
        codes: numbers.iter().map(|&number| number as u32).collect(),
        labels: ["a", "b", "c"].map(String::from).to_vec(),
    };
}

/// The mean of `y` with `x` set to 1, with `changes` merged in.
pub fn try_run(table: &Table, graph: &str, changes: Value) -> Result<Report> {
    let mut job = json!({
        "design": {"type": "graph", "graph": graph},
        "treatments": ["x"],
        "outcome": "y",
        "at": [{"x": 1.0}],
    });
    (job.as_object_mut().unwrap()).extend(changes.as_object().unwrap().clone());
    let request = from_json(job.to_string().as_bytes())?;
    let plan = Plan::new(&request, &Summary::of(table), Some(&LIBTORCH))?;
    Ok(plan.run(table, &Control::default())?.report)
}

pub fn run(table: &Table, graph: &str, changes: Value) -> Report {
    try_run(table, graph, changes).unwrap()
}

pub fn refused_field(table: &Table, graph: &str, changes: Value) -> String {
    match try_run(table, graph, changes) {
        Err(Error::Field { field, .. }) => field,
        other => panic!("{other:?}"),
    }
}

/// The first effect's interval, or its bounds when it has none.
pub fn range(report: &Report) -> (f64, f64) {
    let effect = &report.effects[0];
    let range = effect.interval.or(effect.bounds);
    range
        .unwrap_or_else(|| panic!("{:?}", report.warnings))
        .ends()
}

#[track_caller]
pub fn assert_holds(report: &Report, truth: f64, widest: f64) {
    let (lower, upper) = range(report);
    assert!(
        lower < truth && truth < upper && upper - lower < widest,
        "{truth} and [{lower}, {upper}]"
    );
}
