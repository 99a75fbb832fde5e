//! Which method a graph leads to.

use causal_bounds_core::data::table::Table;
use causal_bounds_core::spec::Report;
use serde_json::{Value, json};

use crate::*;

fn table() -> Table {
    simulate(["w", "z", "x", "m", "y"], 400, 0, |[w, z, u, a, b, c]| {
        let x = z + w + u + a;
        [w, z + w, x, x + b, x + b + w + u + c]
    })
}

fn route(graph: &str, changes: Value) -> String {
    run(&table(), graph, changes).route.unwrap()
}

#[test]
fn a_graph_reduces_to_the_design_that_it_implies() {
    let confounded = "x -> y; x <-> y; ";
    let cases = [
        ("z -> x", "instrument design with z;"),
        (
            "z -> x; w -> z; w -> y",
            "instrument design with z, adjusting for w;",
        ),
        // Adjusting for w would open the path from z to y.
        ("z -> x; z <-> w; w <-> y", "instrument design with z;"),
        ("z -> x; w -> x", "instrument design with "),
        ("x -> m; m -> y", "confounded design;"),
        ("z -> x; z -> y", "confounded design, adjusting for z;"),
        ("z -> x; z <-> y", "confounded design, adjusting for z;"),
    ];
    for (rest, expected) in cases {
        let route = route(&format!("{confounded}{rest}"), json!({}));
        assert!(route.contains(expected), "{rest}: {route}");
    }
    let leaky = route(
        "x -> m; m -> y; x <-> y; m <-> y; w -> x; w -> m",
        json!({}),
    );
    assert!(
        leaky.contains("mediator design with m, adjusting for w;"),
        "{leaky}"
    );
}

#[test]
fn a_reduced_graph_gives_the_answer_of_its_design() {
    let graph = "z -> x; x -> y; x <-> y; w -> z; w -> y";
    let assume = json!({"tolerance": 0.1});
    let reduced = run(&table(), graph, json!({"assume": assume}));
    let design = json!({"type": "instrument", "instruments": ["z"]});
    let direct = run(
        &table(),
        "",
        json!({"design": design, "covariates": ["w"], "assume": assume}),
    );
    // A graph's rungs also state the design that it reduces to.
    let answers = |mut report: Report| {
        report.route = None;
        (report.ladder.iter_mut()).for_each(|rung| rung.change = Default::default());
        report
    };
    assert_eq!(answers(reduced), answers(direct));
}

#[test]
fn assumptions_choose_among_designs() {
    let graph = "z -> x; x -> m; m -> y; x <-> y; m <-> y";
    assert!(route(graph, json!({})).contains("instrument design"));
    let on_mediator = json!({"assume": {"monotone": {"m": "increasing"}}});
    assert!(route(graph, on_mediator).contains("mediator design"));
    let limited = json!({"assume": {"direct_effect": {"z": 0.1}}});
    assert!(route("z -> x; z -> y; x -> y; x <-> y", limited).contains("instrument design"));
}

#[test]
fn only_what_is_left_is_searched() {
    // z is tied to x by a hidden cause, which the instrument design does not allow.
    let table = simulate(["z", "x", "y"], 300, 1, |[u, v, a, b, ..]| {
        [v + a, u + v, v + b]
    });
    let report = run(&table, "z <-> x; x -> y; x <-> y", json!({}));
    assert_eq!(report.method, "generative");
    assert!(report.route.unwrap().contains("not identified"));
}

#[test]
fn few_valued_graphs_stay_discrete() {
    let table = simulate(["w", "x", "y"], 300, 2, |[w, a, b, ..]| {
        [w, w + a, w + a + b].map(|value| f64::from(value > 0.0))
    });
    assert_eq!(run(&table, BACK_DOOR, json!({})).method, "discrete");
}
