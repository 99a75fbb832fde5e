//! Scratch databases, processes and a client.

mod client;
mod database;
mod process;
mod proxy;

use std::time::{Duration, Instant};

use causal_bounds::report::write_table;
use causal_bounds::simulate::Scenario;
use serde_json::{Value, json};

pub use client::{Client, Reply, id, read_until_closed};
pub use database::Database;
pub use process::Process;
pub use proxy::Proxy;

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        pause(10);
    }
}

pub fn pause(milliseconds: u64) {
    std::thread::sleep(Duration::from_millis(milliseconds));
}

/// Runs `work` on `count` threads at once.
pub fn together<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let start = std::sync::Barrier::new(count);
    let run = |index| {
        start.wait();
        work(index)
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|i| scope.spawn(move || run(i))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    })
}

pub fn scenario() -> Scenario {
    Scenario::named("iv-lin-1d-weak-add").unwrap()
}

/// Columns `z1`, `x1` and `y`.
pub fn csv(rows: usize) -> Vec<u8> {
    let mut text = Vec::new();
    write_table(&scenario().sample(rows, 0), &mut text).unwrap();
    text
}

/// A job of one task and a few milliseconds.
pub fn small_job(dataset: &str) -> Value {
    json!({
        "dataset": dataset,
        "design": {"type": "instrument", "instruments": ["z1"]},
        "treatments": ["x1"],
        "outcome": "y",
        "at": [{"x1": 0.0}, {"x1": 1.0}],
    })
}

/// A job of several tasks, whose time grows with `rounds`.
pub fn split_job(dataset: &str, rounds: u32) -> Value {
    let mut job = small_job(dataset);
    job["method"] =
        json!({"type": "neural", "first_stage": "gaussian", "restarts": 1, "rounds": rounds});
    job
}

/// A job that outlasts any test.
pub fn endless_job(dataset: &str) -> Value {
    let mut job = split_job(dataset, 10_000);
    job["method"]["steps_per_round"] = json!(1000);
    job["method"]["restarts"] = json!(100);
    job
}
