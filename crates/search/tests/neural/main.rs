//! The neural method and the learning code beneath it.

mod assumptions;
mod learning;
mod plain;
mod search;
#[path = "../../../core/tests/support/tables.rs"]
mod tables;
mod tasks;

use causal_bounds_core::control::Control;
use causal_bounds_core::data::table::{Summary, Table};
use causal_bounds_core::plan::Plan;
use causal_bounds_core::spec::{Report, Request, from_json};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::{Value, json};

/// Rows made by `row` from five independent standard normals.
pub fn simulate<const N: usize>(
    names: [&str; N],
    rows: usize,
    row: impl Fn([f64; 5]) -> [f64; N],
) -> Table {
    tables::drawn(names, rows, (7, "test data"), |rng| {
        row(std::array::from_fn(|_| rng.sample(StandardNormal)))
    })
}

/// X = Z + C and Y = X + C + noise, so the outcome's variance is 6 and the true slope is 1.
pub fn linear(rows: usize) -> Table {
    simulate(["z", "x", "y"], rows, |[z, c, e, ..]| {
        [z, z + c, z + 2.0 * c + e]
    })
}

/// A one-restart job on `z`, `x` and `y` with a straight-line response, with `changes` merged in.
pub fn job(changes: Value) -> Request {
    let mut job = json!({
        "design": {"type": "instrument", "instruments": ["z"]},
        "treatments": ["x"],
        "outcome": "y",
        "at": [{"x": 1.0}],
        "assume": {"response": {"type": "polynomial", "degree": 1}},
        "method": {"type": "neural", "restarts": 1, "first_stage": "gaussian"},
    });
    for (name, change) in changes.as_object().unwrap().clone() {
        match (name.as_str(), change) {
            ("assume" | "method", Value::Object(fields)) => {
                job[&name].as_object_mut().unwrap().extend(fields);
            }
            (_, change) => job[&name] = change,
        }
    }
    from_json(job.to_string().as_bytes()).unwrap()
}

pub fn run(table: &Table, changes: Value) -> Report {
    let plan = plan(&job(changes), &Summary::of(table)).unwrap();
    plan.run(table, &Control::default()).unwrap().report
}

pub fn plan(request: &Request, summary: &Summary) -> causal_bounds_core::Result<Plan> {
    Plan::new(request, summary, Some(&causal_bounds_search::LIBTORCH))
}

pub fn bounds(report: &Report, effect: usize) -> (f64, f64) {
    let bounds = report.effects[effect].bounds;
    bounds
        .unwrap_or_else(|| panic!("{:?}", report.warnings))
        .ends()
}

pub fn warns(report: &Report, words: &str) -> bool {
    report
        .warnings
        .iter()
        .any(|warning| warning.contains(words))
}

#[track_caller]
pub fn assert_near(found: (f64, f64), expected: (f64, f64), within: f64) {
    let error = (found.0 - expected.0)
        .abs()
        .max((found.1 - expected.1).abs());
    assert!(error <= within, "{found:?} against {expected:?}");
}

#[track_caller]
pub fn assert_holds((lower, upper): (f64, f64), truth: f64, widest: f64) {
    assert!(
        lower < truth && truth < upper && upper - lower < widest,
        "{truth} and [{lower}, {upper}]"
    );
}
