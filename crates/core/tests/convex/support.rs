//! Simulated tables, and jobs on them.

use causal_bounds_core::Result;
use causal_bounds_core::data::table::{Table, Values};
use causal_bounds_core::random::Stream;
use causal_bounds_core::spec::{Effect, Range, Report, from_json};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::{Value, json};

pub struct Draws<'a>(pub &'a mut Stream);

impl Draws<'_> {
    pub fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    pub fn coin(&mut self) -> f64 {
        f64::from(self.0.random_bool(0.5))
    }
}

pub fn table<const N: usize>(
    names: [&str; N],
    rows: usize,
    seed: u64,
    mut row: impl FnMut(&mut Draws) -> [f64; N],
) -> Table {
    crate::tables::drawn(names, rows, (seed, "test"), |rng| row(&mut Draws(rng)))
}

/// x = z + c + noise, and y = outcome(x, c) + noise.
pub fn instrumented(rows: usize, seed: u64, outcome: impl Fn(f64, f64) -> f64) -> Table {
    table(["z", "x", "y"], rows, seed, |draws| {
        let (z, c) = (draws.normal(), draws.normal());
        let x = z + c + draws.normal();
        [z, x, outcome(x, c) + draws.normal()]
    })
}

pub fn numbers<'a>(table: &'a Table, name: &str) -> &'a [f64] {
    match &table.column(name).unwrap().values {
        Values::Numbers(numbers) => numbers,
        Values::Labels { .. } => panic!("{name} holds labels"),
    }
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn covariance(a: &[f64], b: &[f64]) -> f64 {
    mean(&a.iter().zip(b).map(|(a, b)| a * b).collect::<Vec<_>>()) - mean(a) * mean(b)
}

/// The contrast of x = 1 with x = 0, by the instrument z, with `changes` laid over that request.
pub fn try_job(table: &Table, changes: Value) -> Result<Report> {
    let mut request = json!({
        "design": {"type": "instrument", "instruments": ["z"]}, "treatments": ["x"], "outcome": "y",
        "at": [{"x": 1}], "versus": {"x": 0}, "method": {"type": "convex"},
    });
    request
        .as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    let request = from_json(request.to_string().as_bytes())?;
    Ok(causal_bounds_core::bounds(&request, table)?.report)
}

pub fn job(table: &Table, changes: Value) -> Report {
    try_job(table, changes).unwrap()
}

pub fn effect(table: &Table, changes: Value) -> Effect {
    job(table, changes).effects.remove(0)
}

/// Assumptions with a straight-line response added.
pub fn linear(mut assume: Value) -> Value {
    assume["response"] = json!({"type": "polynomial", "degree": 1});
    assume
}

pub fn bounds(effect: &Effect) -> (f64, f64) {
    effect
        .bounds
        .unwrap_or_else(|| panic!("no bounds: {effect:?}"))
        .ends()
}

pub fn interval(effect: &Effect) -> (f64, f64) {
    effect
        .interval
        .unwrap_or_else(|| panic!("no interval: {effect:?}"))
        .ends()
}

#[track_caller]
pub fn assert_near(found: (f64, f64), expected: (f64, f64), within: f64) {
    assert!(
        (found.0 - expected.0).abs() <= within && (found.1 - expected.1).abs() <= within,
        "{found:?} is not {expected:?}"
    );
}

/// The share of simulated tables whose first interval holds the truth and is no wider than `widest`.
pub fn coverage(
    repeats: u64,
    (truth, widest): (f64, f64),
    changes: &Value,
    sample: impl Fn(u64) -> Table,
) -> f64 {
    let mut changes = changes.clone();
    changes["sensitivity"] = json!(false);
    let holds = |seed: &u64| {
        let ends = effect(&sample(*seed), changes.clone())
            .interval
            .map(Range::ends);
        ends.is_some_and(|(lower, upper)| {
            lower <= truth && truth <= upper && upper - lower <= widest
        })
    };
    (0..repeats).filter(holds).count() as f64 / repeats as f64
}
