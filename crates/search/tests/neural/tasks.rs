//! Splitting, stopping and refusing.

use causal_bounds_core::Error;
use causal_bounds_core::control::Control;
use causal_bounds_core::data::table::{Summary, Table};
use causal_bounds_core::plan::{Plan, Stage};
use serde_json::{Value, json};

use crate::{job, linear, run, simulate};

fn prepared(table: &Table, changes: Value) -> (Plan, Vec<u8>, usize) {
    let plan = crate::plan(&job(changes), &Summary::of(table)).unwrap();
    let columns = plan
        .columns()
        .iter()
        .map(|&c| table.columns[c].clone())
        .collect();
    match plan
        .prepare(Table { columns }, &Control::default())
        .unwrap()
    {
        Stage::Split { model, tasks } => (plan, model, tasks),
        Stage::Done { .. } => panic!("the job was not split"),
    }
}

#[test]
fn tasks_give_the_same_numbers_in_any_order_on_any_thread() {
    let table = linear(500);
    let changes =
        json!({"at": null, "method": {"restarts": 4, "rounds": 2, "first_stage": "flow"}});
    let (plan, model, tasks) = prepared(&table, changes.clone());
    assert_eq!(tasks, 4);
    let solve = |task| plan.solve(&model, task, &Control::default()).unwrap();
    let mut parts: Vec<_> = (0..tasks).rev().map(solve).collect();
    parts.reverse();
    assert_eq!(plan.assemble(&model, &parts).unwrap(), run(&table, changes));
}

#[test]
fn a_running_task_shows_progress_and_stops_when_asked() {
    let changes = json!({"method": {"rounds": 10_000, "restarts": 25}});
    let (plan, model, _) = prepared(&linear(500), changes);
    let control = Control::default();
    std::thread::scope(|scope| {
        let task = scope.spawn(|| plan.solve(&model, 0, &control));
        while control.progress() == 0.0 && !task.is_finished() {
            std::thread::yield_now();
        }
        control.stop();
        assert_eq!(task.join().unwrap(), Err(Error::Stopped));
    });
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let table = simulate(["z", "x", "x2", "flag", "y"], 200, |[z, x, x2, flag, y]| {
        [z, x, x2, flag.signum(), y]
    });
    let response =
        |response: Value| json!({"treatments": ["x", "x2"], "assume": {"response": response}});
    let cases = [
        (json!({"method": {"restarts": 0}}), "method.restarts"),
        (json!({"method": {"rounds": 10_001}}), "method.rounds"),
        (json!({"assume": {"tolerance": 0}}), "assume.tolerance"),
        (
            json!({"assume": {"direct_effect": {"z": 1}}}),
            "assume.direct_effect",
        ),
        (json!({"treatments": ["flag"], "at": null}), "treatments"),
        (
            json!({"outcome": "flag", "estimand": {"type": "probability", "value": 1}}),
            "estimand",
        ),
        (
            response(json!({"type": "gaussian_process"})),
            "assume.response",
        ),
        (
            response(json!({"type": "neural", "size": 0})),
            "assume.response.size",
        ),
        (
            response(json!({"type": "adaptive", "size": usize::MAX})),
            "assume.response",
        ),
    ];
    for (changes, expected) in cases {
        match crate::plan(&job(changes), &Summary::of(&table)) {
            Err(Error::Field { field, .. }) => assert_eq!(field, expected),
            _ => panic!("{expected} was not refused"),
        }
    }
}
