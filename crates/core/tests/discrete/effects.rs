//! Effects in any graph, and their intervals.

use causal_bounds_core::control::Control;
use causal_bounds_core::data::table::Summary;
use causal_bounds_core::plan::{Plan, Stage};
use causal_bounds_core::random::stream;
use causal_bounds_core::spec::{Effect, Status};
use itertools::Itertools;
use rand::RngExt;
use serde_json::{Map, Value, json};

use crate::jobs::{assert_bounds, contrast, counted, exact, label, report, request, table};
use crate::model::{Model, random_graph, random_query};

const BACK_DOOR: &str = "W -> X -> Y; W -> Y";

fn width(effect: &Effect) -> f64 {
    let (lower, upper) = effect.interval.unwrap().ends();
    upper - lower
}

#[test]
fn identified_effects_are_exact_and_the_others_are_contained() {
    let (mut points, mut ranges, mut subgroups) = (0, 0, 0);
    for case in 0..600 {
        let rng = &mut stream(0, "effects", &[case]);
        let text = random_graph(rng, 4 + case % 3, 1 + case % 4);
        let model = Model::random(rng, &text, 2 + case % 2);
        let graph = &model.graph;
        let (treatments, outcomes) = random_query(rng, graph);
        let (y, x) = (outcomes[0], graph.set(treatments.clone()));
        let given = outcomes
            .get(1)
            .filter(|&&node| !graph.descendants(&x).contains(node));
        let given = given.into_iter().copied().collect_vec();
        let levels = |nodes: &[usize], level: usize| -> Map<String, Value> {
            nodes
                .iter()
                .map(|&n| (graph.name(n).into(), level.into()))
                .collect()
        };
        let mean = |level: usize| {
            let law = model.law(&treatments.iter().map(|&n| (n, level)).collect_vec());
            let inside = law
                .0
                .iter()
                .filter(|(state, _)| given.iter().all(|&n| state[n] == 1));
            inside.map(|(state, p)| state[y] as f64 * p).sum::<f64>() / law.of(&given, &[1; 9])
        };
        let is_contrast = rng.random_bool(0.5);
        let changes = json!({
            "treatments": treatments.iter().map(|&n| graph.name(n)).collect_vec(),
            "outcome": graph.name(y),
            "at": [levels(&treatments, 1)],
            "versus": is_contrast.then(|| levels(&treatments, 0)),
            "given": levels(&given, 1),
            "method": {"type": "discrete"},
        });
        let truth = mean(1) - f64::from(is_contrast) * mean(0);
        let effect = contrast(&text, changes.clone(), &exact(&model));
        let (lower, upper) = effect
            .bounds
            .unwrap_or_else(|| panic!("{text} {changes}"))
            .ends();
        assert!(
            lower - 1e-6 < truth && truth < upper + 1e-6,
            "{text} {changes} {effect:?}"
        );
        if given.is_empty() && graph.hedge(&x, &graph.set([y]), "").unwrap().is_none() {
            assert_bounds(&effect, (truth, truth));
            assert_eq!(effect.sharp, Some(true));
            points += 1;
        }
        ranges += usize::from(upper > lower);
        subgroups += given.len();
    }
    assert!(points > 200 && ranges > 50 && subgroups > 50);
}

#[test]
fn a_graph_with_no_linear_program_is_marked_as_relaxed() {
    let text = "X -> M -> Y; X <-> M; T -> Y; T <-> Y";
    let model = Model::random(&mut stream(0, "bows", &[]), text, 2);
    let changes = json!({"treatments": ["X", "T"], "at": [{"X": 1, "T": 1}], "versus": null});
    assert_eq!(contrast(text, changes, &exact(&model)).sharp, Some(false));
}

#[test]
fn the_interval_of_two_proportions_is_the_textbook_one() {
    let data = table(
        "X Y n",
        &[
            [0, 0, 70_000],
            [0, 1, 30_000],
            [1, 0, 25_000],
            [1, 1, 25_000],
        ],
    );
    let effect = contrast("X -> Y", json!({}), &data);
    assert_bounds(&effect, (0.2, 0.2));
    let error = (0.21_f64 / 1e5 + 0.25 / 5e4).sqrt();
    assert!((width(&effect) / (2.0 * 1.96 * error) - 1.0).abs() < 0.01);
}

#[test]
fn no_event_is_not_certainty() {
    let data = table("X Y n", &[[0, 0, 50], [0, 1, 50], [1, 0, 100]]);
    let effect = contrast("X -> Y", json!({"versus": null}), &data);
    // Clopper and Pearson's limit is 0.036.
    assert!((0.035..0.05).contains(&width(&effect)), "{effect:?}");
}

#[test]
fn counts_weights_and_clusters_are_honoured() {
    for text in [BACK_DOOR, "W -> X -> Y; X <-> Y"] {
        let model = Model::random(&mut stream(1, "weights", &[]), text, 2);
        let law = model.law(&[]);
        let by_count = contrast(text, json!({}), &counted(model.graph.names(), &law, 4000.0));
        let people = law
            .0
            .iter()
            .flat_map(|(state, p)| vec![state; (p * 4000.0).round() as usize]);
        let rows = people
            .enumerate()
            .map(|(id, state)| [&state[..], &[id, 7, 1 + 3 * state[2]]].concat());
        let rows = rows.collect_vec();
        let run = |mut changes: Value, rows: &[Vec<usize>]| {
            changes["count"] = Value::Null;
            contrast(text, changes, &table("W X Y id flat tilted", rows))
        };
        for same in [run(json!({}), &rows), run(json!({"weight": "flat"}), &rows)] {
            assert_bounds(&same, by_count.bounds.unwrap().ends());
            assert!((width(&same) - width(&by_count)).abs() < 1e-6);
        }
        let noise = |effect: &Effect| {
            let (lower, upper) = effect.bounds.unwrap().ends();
            width(effect) - (upper - lower)
        };
        // Four copies of each person add no information, and clustering knows it.
        let copies = [&rows[..]; 4].concat();
        let clustered = noise(&run(json!({"cluster": "id"}), &copies));
        assert!((clustered / noise(&by_count) - 1.0).abs() < 0.15, "{text}");
        assert!(noise(&run(json!({}), &copies)) < 0.6 * clustered);
        // A weight moves the estimate as copies do, but does not shrink the error as they do.
        let weighted = run(json!({"weight": "tilted"}), &rows);
        let repeated = rows.iter().flat_map(|row| vec![row.clone(); row[5]]);
        let repeated = run(json!({}), &repeated.collect_vec());
        assert_bounds(&weighted, repeated.bounds.unwrap().ends());
        assert!(noise(&weighted) > 1.2 * noise(&repeated));
    }
}

#[test]
fn a_positivity_gap_widens_the_answer() {
    let rows = [
        [0, 0, 0, 20],
        [0, 0, 1, 20],
        [0, 1, 0, 10],
        [0, 1, 1, 30],
        [1, 0, 0, 15],
        [1, 0, 1, 5],
    ];
    let found = report(&request(BACK_DOOR, json!({})), &table("W X Y n", &rows));
    assert_bounds(&found.effects[0], (0.45, 0.45));
    assert_bounds(&found.effects[1], (0.6, 0.8));
    assert_eq!(
        found.diagnostics["positivity_gaps"][0]["example"],
        json!({"W": 1.0, "X": 1.0})
    );
    assert!(found.warnings.iter().any(|warning| warning.contains("20%")));
}

#[test]
fn a_missing_edge_is_rejected() {
    let model = Model::random(&mut stream(0, "edge", &[]), "X -> M -> Y; X -> Y", 2);
    let found = report(&request("X -> M -> Y", json!({})), &exact(&model));
    assert_eq!(found.effects[0].status, Status::Rejected);
    assert!(found.warnings[0].contains("X and Y independent given M"));
    let untested = json!({"method": {"type": "discrete", "test_independences": false}});
    assert_eq!(
        contrast("X -> M -> Y", untested, &exact(&model)).status,
        Status::Bounded
    );
}

#[test]
fn a_refuted_graph_learns_no_distribution() {
    let model = Model::random(&mut stream(0, "edge", &[]), "X -> M -> Y; X -> Y", 2);
    let data = exact(&model);
    for is_tested in [true, false] {
        let job = json!({
            "design": {"type": "graph", "graph": "X -> M -> Y"}, "treatments": ["X"], "count": "n",
            "estimand": {"type": "distribution"},
            "method": {"type": "discrete", "test_independences": is_tested},
        });
        let plan = Plan::new(
            &serde_json::from_value(job).unwrap(),
            &Summary::of(&data),
            None,
        )
        .unwrap();
        let Ok(Stage::Done { report, model }) = plan.prepare(data.clone(), &Control::default())
        else {
            panic!("the job did not end");
        };
        assert_eq!(model.is_none(), is_tested);
        assert_eq!(
            report.warnings.concat().contains("No distribution"),
            is_tested
        );
    }
}

#[test]
fn labels_work_like_numbers() {
    let mut data = table("X Y n", &[[0, 0, 30], [0, 1, 10], [1, 0, 20], [1, 1, 40]]);
    label(&mut data, 0, &["control", "drug"]);
    label(&mut data, 1, &["ill", "well"]);
    let changes = json!({
        "at": [{"X": "Drug"}], "versus": {"X": "control"},
        "estimand": {"type": "probability", "value": "ill"},
    });
    assert_bounds(&contrast("X -> Y; X <-> Y", changes, &data), (-0.7, 0.3));
}

#[test]
fn a_node_may_stand_for_several_columns() {
    let text = "A -> B; {A B} -> {X Y}; X -> Y";
    let data = exact(&Model::random(&mut stream(0, "clusters", &[]), text, 2));
    let design =
        json!({"design": {"type": "graph", "graph": BACK_DOOR, "clusters": {"W": ["A", "B"]}}});
    let expected = contrast(text, json!({}), &data).bounds.unwrap().ends();
    assert_bounds(&contrast("", design, &data), expected);
    assert_bounds(
        &contrast("X -> Y", json!({"covariates": ["A", "B"]}), &data),
        expected,
    );
}
