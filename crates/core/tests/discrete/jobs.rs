//! Tables and jobs for the tests, run in this process.

use causal_bounds_core::Result;
use causal_bounds_core::control::Control;
use causal_bounds_core::data::table::{Column, Summary, Table, Values};
use causal_bounds_core::methods::discrete::Distribution;
use causal_bounds_core::methods::unpack;
use causal_bounds_core::plan::{Plan, Stage};
use causal_bounds_core::spec::{Effect, Report, Request};
use serde_json::{Value, json};

use crate::model::{Law, Model};

/// Columns named by `header`, from rows of whole numbers.
pub fn table(header: &str, rows: &[impl AsRef<[usize]>]) -> Table {
    let column = |(place, name)| {
        let values = rows.iter().map(|row| row.as_ref()[place] as f64);
        Column::numbers(name, values.collect())
    };
    let columns = header.split_whitespace().enumerate().map(column).collect();
    Table { columns }
}

/// The law as counts in a column `n`, out of so many observations.
pub fn counted(names: &[String], law: &Law, observations: f64) -> Table {
    let row = |(state, chance): &(Vec<usize>, f64)| {
        [&state[..], &[(chance * observations).round() as usize]].concat()
    };
    let rows: Vec<_> = law.0.iter().map(row).collect();
    table(&(names.join(" ") + " n"), &rows)
}

/// The model's observed law, with counts so large that there is no sampling error.
pub fn exact(model: &Model) -> Table {
    counted(model.graph.names(), &model.law(&[]), 1e13)
}

/// Turns a column of 0, 1, … into these labels, which are sorted.
pub fn label(table: &mut Table, place: usize, labels: &[&str]) {
    let values = &mut table.columns[place].values;
    let Values::Numbers(numbers) = values else {
        panic!("already labels")
    };
    *values = Values::Labels {
        codes: numbers.iter().map(|&number| number as u32).collect(),
        labels: labels.iter().map(|&label| label.into()).collect(),
    };
}

/// The effect of X on Y in a graph, from counts in `n`. `changes` replace fields; null removes one.
pub fn request(graph: &str, changes: Value) -> Request {
    let mut request = json!({
        "design": {"type": "graph", "graph": graph},
        "treatments": ["X"], "outcome": "Y", "count": "n",
    });
    for (field, value) in changes.as_object().unwrap() {
        request[field] = value.clone();
    }
    serde_json::from_value(request).unwrap()
}

pub fn plan(request: &Request, table: &Table) -> Result<Plan> {
    Plan::new(request, &Summary::of(table), None)
}

fn finish(request: &Request, table: &Table) -> (Report, Option<Vec<u8>>) {
    let plan = plan(request, table).unwrap();
    let columns = plan.columns().iter().map(|&at| table.columns[at].clone());
    let columns = columns.collect();
    match plan
        .prepare(Table { columns }, &Control::default())
        .unwrap()
    {
        Stage::Done { report, model } if report.method == "discrete" => (*report, model),
        _ => panic!("another method took the job"),
    }
}

pub fn report(request: &Request, table: &Table) -> Report {
    finish(request, table).0
}

pub fn learn(request: &Request, table: &Table) -> (Report, Distribution) {
    let (report, model) = finish(request, table);
    (report, unpack(&model.unwrap()).unwrap())
}

/// The effect of X = 1 against X = 0, unless `changes` say otherwise.
pub fn contrast(graph: &str, mut changes: Value, table: &Table) -> Effect {
    let fields = changes.as_object_mut().unwrap();
    fields.entry("at").or_insert(json!([{"X": 1}]));
    fields.entry("versus").or_insert(json!({"X": 0}));
    report(&request(graph, changes), table).effects.remove(0)
}

#[track_caller]
pub fn assert_bounds(effect: &Effect, (lower, upper): (f64, f64)) {
    let (low, high) = effect.bounds.unwrap().ends();
    let error = (low - lower).abs().max((high - upper).abs());
    assert!(error < 1e-6, "{effect:?} should be [{lower}, {upper}]");
    let interval = effect.interval.unwrap();
    assert!(interval.contains(low) && interval.contains(high));
}
