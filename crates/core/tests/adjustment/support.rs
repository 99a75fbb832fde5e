//! Simulated tables, and jobs on them.

use causal_bounds_core::data::table::{Table, Values};
use causal_bounds_core::random::Stream;
use causal_bounds_core::spec::{Request, from_json};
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
        "design": {"type": "confounded"}, "treatments": ["x"], "outcome": "y", "at": [{"x": 1}], "versus": {"x": 0},
    });
    let fields = request.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    from_json(request.to_string().as_bytes()).unwrap()
}
