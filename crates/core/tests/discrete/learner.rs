//! The learned distribution's evaluator and generator.

use causal_bounds_core::graph::Node;
use causal_bounds_core::random::stream;
use causal_bounds_core::spec::{Assignment, Level, Request};
use itertools::Itertools;
use serde_json::json;

use crate::jobs::{counted, exact, learn, request, table};
use crate::model::{Model, random_graph, random_query};

fn distribution(text: &str, treatments: &[&str], over: Option<Vec<&str>>) -> Request {
    let estimand = json!({"type": "distribution", "over": over});
    request(
        text,
        json!({"treatments": treatments, "outcome": null, "estimand": estimand}),
    )
}

fn assignment(model: &Model, nodes: &[Node], state: &[usize]) -> Assignment {
    let entry = |&node: &Node| {
        (
            model.graph.name(node).into(),
            Level::Number(state[node] as f64),
        )
    };
    nodes.iter().map(entry).collect()
}

/// Compares whole events, partial events and generated rows with enumeration.
fn assert_learned(text: &str, model: &Model, treatments: &[Node], over: &[Node]) {
    let names = |nodes: &[Node]| nodes.iter().map(|&n| model.graph.name(n)).collect_vec();
    let (_, learned) = learn(
        &distribution(text, &names(treatments), Some(names(over))),
        &exact(model),
    );
    let law = model.law(&treatments.iter().map(|&node| (node, 1)).collect_vec());
    let intervention = assignment(model, treatments, &[1; 9]);
    let mut generator = learned.generator(&intervention, 0).unwrap();
    let rows = generator.block(4000);
    for state in model.states().step_by(7) {
        for first in 0..=over.len() {
            let nodes = &over[first..];
            let event = [assignment(model, nodes, &state)];
            let truth = law.of(nodes, &state);
            let found = learned.probabilities(&intervention, &event).unwrap()[0];
            assert!((found - truth).abs() < 1e-6, "{text}: {found} {truth}");
            let matches = |&row: &usize| {
                (first..over.len()).all(|i| usize::from(rows[i][row]) == state[over[i]])
            };
            let drawn = (0..4000).filter(matches).count() as f64 / 4000.0;
            assert!((drawn - truth).abs() < 0.04, "{text}: {drawn} {truth}");
        }
    }
}

#[test]
fn the_exact_law_goes_in_and_the_exact_interventional_law_comes_out() {
    let mut compared = 0;
    for case in 0..400 {
        let rng = &mut stream(0, "learner", &[case]);
        let text = random_graph(rng, 4 + case % 3, 1 + case % 4);
        let model = Model::random(rng, &text, if case % 3 == 0 { 3 } else { 2 });
        let graph = &model.graph;
        let (treatments, mut over) = random_query(rng, graph);
        let x = graph.set(treatments.clone());
        if case % 2 == 0 {
            over = graph.all_but(&x).ones().collect();
        }
        if graph
            .hedge(&x, &graph.set(over.clone()), "")
            .unwrap()
            .is_none()
        {
            assert_learned(&text, &model, &treatments, &over);
            compared += 1;
        }
    }
    assert!(compared > 150);
}

#[test]
fn the_papers_examples() {
    let first = "X -> Z1; X -> Y; Z1 -> Z2; Z1 -> Y; Z2 -> Y; X <-> Z2; Z1 <-> Y";
    let second = "W -> R -> X -> Y; W <-> X; W <-> Y";
    for (text, treated) in [(first, 1), (second, 3)] {
        let model = Model::random(&mut stream(0, "examples", &[]), text, 3);
        let nodes = model.graph.nodes().collect_vec();
        assert_learned(text, &model, &nodes[..treated], &nodes[treated..]);
    }
}

#[test]
fn the_reported_error_is_that_of_a_proportion() {
    let data = table(
        "X Y n",
        &[[0, 0, 5000], [0, 1, 5000], [1, 0, 50], [1, 1, 50]],
    );
    let (report, _) = learn(&distribution("X -> Y", &["X"], None), &data);
    // The worse arm has a standard error of 0.05, and so a mean absolute error of 0.04.
    let error = report.diagnostics["total_variation"].as_f64().unwrap();
    assert!((0.02..0.07).contains(&error), "{error}");
    assert_eq!(report.diagnostics["positivity_gaps"], json!([]));
}

#[test]
fn smoothing_does_not_hide_a_gap() {
    let text = "W -> X -> Y; W -> Y";
    let model = Model::random(&mut stream(0, "gap", &[]), text, 2);
    let mut law = model.law(&[]);
    law.0.retain(|(state, _)| state[..2] != [1, 1]);
    let share = law.of(&[0], &[1]) / law.of(&[], &[]);
    let data = counted(model.graph.names(), &law, 1e9);
    let (report, _) = learn(&distribution(text, &["X"], None), &data);
    let unsupported = report.diagnostics["unsupported_probability"]
        .as_f64()
        .unwrap();
    assert!((unsupported - share).abs() < 1e-6);
    assert_eq!(report.diagnostics["positivity_gaps"][0]["variable"], "Y");
}

#[test]
fn a_long_chain_is_learned_and_summed() {
    use rand::RngExt;

    let rng = &mut stream(0, "chain", &[]);
    let names = (0..200).map(|node| format!("V{node}")).collect_vec();
    let mut row = |_| {
        let mut level = rng.random_range(0..2);
        let mut next = |_| {
            level ^= usize::from(rng.random_bool(0.01));
            level
        };
        (0..200).map(&mut next).chain([1]).collect_vec()
    };
    let data = table(
        &(names.join(" ") + " n"),
        &(0..5000).map(&mut row).collect_vec(),
    );
    let (report, learned) = learn(&distribution(&names.join(" -> "), &["V150"], None), &data);
    let one = |name: &str| Assignment::from([(name.into(), Level::Number(1.0))]);
    let found = learned.probabilities(&one("V150"), &[one("V199")]).unwrap()[0];
    assert!((found - (1.0 + 0.98_f64.powi(49)) / 2.0).abs() < 0.03);
    let error = report.diagnostics["total_variation"].as_f64().unwrap();
    assert!(
        (0.02..0.2).contains(&error) && report.warnings.len() <= 1,
        "{report:?}"
    );
    for (intervention, event, field) in [
        (Assignment::new(), one("V0"), "do.V150"),
        (one("V0"), one("V0"), "do.V0"),
        (one("V150"), one("V150"), "events[0].V150"),
    ] {
        let error = learned.probabilities(&intervention, &[event]).unwrap_err();
        assert!(error.to_string().starts_with(field), "{error}");
    }
}
