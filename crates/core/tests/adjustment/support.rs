//! Simulated tables, and jobs on them.

use causal_bounds_core::data::table::{Column, Table, Values};
use causal_bounds_core::random::Stream;
use causal_bounds_core::spec::{Effect, Report, Request, from_json};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::{Value, json};

pub struct Draws<'a>(&'a mut Stream);

impl Draws<'_> {
    pub fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    pub fn coin(&mut self, chance: f64) -> f64 {
        f64::from(self.0.random_bool(chance))
    }

    pub fn below(&mut self, count: u32) -> f64 {
        self.0.random_range(0..count).into()
    }
}

pub fn logistic(score: f64) -> f64 {
    1.0 / (1.0 + (-score).exp())
}

pub fn table<const N: usize>(
    names: [&str; N],
    rows: usize,
    seed: u64,
    mut row: impl FnMut(&mut Draws) -> [f64; N],
) -> Table {
    crate::tables::drawn(names, rows, (seed, "test"), |rng| row(&mut Draws(rng)))
}

pub fn numbers<'a>(table: &'a Table, name: &str) -> &'a [f64] {
    match &table.column(name).unwrap().values {
        Values::Numbers(numbers) => numbers,
        Values::Labels { .. } => panic!("{name} holds labels"),
    }
}

/// The contrast of x = 1 with x = 0 on y, with `changes` laid over that request. A null removes a field.
pub fn request(changes: Value) -> Request {
    let mut request = json!({
        "design": {"type": "adjustment"}, "treatments": ["x"], "outcome": "y", "at": [{"x": 1}], "versus": {"x": 0},
    });
    let fields = request.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    from_json(request.to_string().as_bytes()).unwrap()
}

pub fn counted<const N: usize>(names: [&str; N], rows: &[[f64; N]]) -> Table {
    let column = |(index, name)| Column::numbers(name, rows.iter().map(|row| row[index]).collect());
    Table {
        columns: names.into_iter().enumerate().map(column).collect(),
    }
}

pub fn job(table: &Table, changes: Value) -> Report {
    causal_bounds_core::bounds(&request(changes), table)
        .unwrap()
        .report
}

pub fn effect(table: &Table, changes: Value) -> Effect {
    job(table, changes).effects.remove(0)
}

pub fn bounds(effect: &Effect) -> (f64, f64) {
    effect.bounds.unwrap().ends()
}

pub fn interval(effect: &Effect) -> (f64, f64) {
    effect.interval.unwrap().ends()
}

#[track_caller]
pub fn assert_ends(found: (f64, f64), wanted: (f64, f64), within: f64) {
    let is_near = (found.0 - wanted.0).abs() <= within && (found.1 - wanted.1).abs() <= within;
    assert!(is_near, "{found:?}, not {wanted:?}");
}

/// The share of intervals that hold the truth, and their median width.
pub fn coverage(seeds: u64, truth: f64, effect: impl Fn(u64) -> Effect) -> (f64, f64) {
    let intervals: Vec<(f64, f64)> = (0..seeds).map(|seed| interval(&effect(seed))).collect();
    let held = intervals
        .iter()
        .filter(|(lower, upper)| (*lower..=*upper).contains(&truth));
    let mut widths: Vec<f64> = intervals
        .iter()
        .map(|(lower, upper)| upper - lower)
        .collect();
    widths.sort_by(f64::total_cmp);
    (held.count() as f64 / seeds as f64, widths[widths.len() / 2])
}

#[track_caller]
pub fn assert_rungs_are_their_own_jobs(table: &Table, changes: &Value) {
    let ladder = job(table, changes.clone()).ladder;
    assert!(!ladder.is_empty());
    for rung in ladder {
        let mut changes = changes.clone();
        changes.as_object_mut().unwrap().extend(rung.change);
        assert_ends(
            interval(&effect(table, changes)),
            interval(&rung.effects[0]),
            1e-9,
        );
    }
}
