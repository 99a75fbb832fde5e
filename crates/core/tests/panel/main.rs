//! Fixed effects, clusters, compliers and subgroups, against pyfixest, plain slow twins and known truths.

mod compliers;
mod errors;
mod fixed_effects;
mod groups;
#[allow(dead_code)]
#[path = "../convex/support.rs"]
mod support;
#[path = "../support/tables.rs"]
mod tables;

use causal_bounds_core::Result;
use causal_bounds_core::data::table::{Column, Table};
use causal_bounds_core::spec::Report;
use serde_json::{Value, json};

/// The compliers' contrast of x = 1 with x = 0, by the instrument z, with `changes` laid over that request.
fn try_compliers(table: &Table, changes: Value) -> Result<Report> {
    let mut request = json!({"method": {"type": "auto"}, "estimand": {"type": "mean", "population": "compliers"}});
    (request.as_object_mut().unwrap()).extend(changes.as_object().unwrap().clone());
    support::try_job(table, request)
}

fn compliers(table: &Table, changes: Value) -> Report {
    try_compliers(table, changes).unwrap()
}

/// The table with these columns of numbers as labels.
fn labelled(mut table: Table, names: &[&str]) -> Table {
    for name in names {
        let cells: Vec<String> = (support::numbers(&table, name).iter())
            .map(|number| format!("n{number}"))
            .collect();
        *table
            .columns
            .iter_mut()
            .find(|column| column.name == *name)
            .unwrap() = Column::labels(*name, &cells);
    }
    table
}

#[track_caller]
fn refused(result: Result<Report>) -> String {
    match result {
        Err(causal_bounds_core::Error::Field { field, .. }) => field,
        other => panic!("not refused: {other:?}"),
    }
}
