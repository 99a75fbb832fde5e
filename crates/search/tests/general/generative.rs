//! The search against known effects.

use causal_bounds_core::spec::Status;
use serde_json::{Value, json};

use crate::*;

fn forced(mut changes: Value) -> Value {
    changes["method"] = json!({"type": "generative"});
    changes
}

#[test]
fn a_front_door_search_stays_away_from_the_regression() {
    // The contrast is 2, and a regression of y on x gives -1.2.
    let table = simulate(["x", "m", "y"], 5000, 0, |[u, a, b, c, ..]| {
        let x = 0.8 * u + 0.6 * a;
        [x, x + b, x + b - 2.0 * u + 0.5 * c]
    });
    let report = run(&table, FRONT_DOOR, forced(json!({"versus": {"x": -1}})));
    assert_eq!(report.effects[0].status, Status::Attained);
    assert!(report.effects[0].search.unwrap().constraint_gap <= 0.0);
    assert_holds(&report, 2.0, 2.5);
    assert!(range(&report).0 > 0.0);
}

#[test]
fn a_binary_outcome_stays_within_the_bounds_of_manski() {
    // x is 1 for half, and y is then 1 for 80%: the bounds are 0.4 and 0.9.
    let mut table = simulate(["x", "y"], 5000, 1, |[a, b, ..]| {
        [f64::from(a > 0.0), f64::from(b < 0.8416 * a.signum())]
    });
    label(&mut table, 1);
    let job = json!({"estimand": {"type": "probability", "value": "b"}});
    let (lower, upper) = range(&run(&table, "x -> y; x <-> y", forced(job)));
    assert!(
        (0.34..0.55).contains(&lower) && (0.82..0.94).contains(&upper),
        "{lower} {upper}"
    );
}

#[test]
fn a_graph_that_the_data_contradict_is_unconverged() {
    let table = simulate(["z", "x", "y"], 3000, 2, |[z, a, b, ..]| {
        [z, z + a, 3.0 * z + b]
    });
    let report = run(&table, "z -> x; x -> y", forced(json!({})));
    assert_eq!(report.effects[0].status, Status::Unconverged);
    assert_eq!(report.effects[0].bounds, None);
    assert_eq!(report.diagnostics["fit"]["reproduces_data"], false);
}

#[test]
fn limits_are_refused() {
    let table = simulate(["w", "x", "y"], 200, 3, |[w, x, y, ..]| [w, x, y]);
    let field = |job| refused_field(&table, BACK_DOOR, job);
    assert_eq!(
        field(json!({"method": {"type": "generative", "rounds": 0}})),
        "method.rounds"
    );
    assert_eq!(
        field(forced(json!({"at": vec![json!({"x": 0}); 101]}))),
        "at"
    );
    assert_eq!(
        field(forced(json!({"assume": {"tolerance": 0.1}}))),
        "assume.tolerance"
    );
}
