//! Instruments and adjustment sets against enumeration, and the jobs next to a job.

use causal_bounds_core::graph::{Finder, Instruments, NodeSet, Question};
use causal_bounds_core::random::stream;
use causal_bounds_core::spec::{Request, Status};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::jobs::{assert_bounds, exact, report, request, table};
use crate::model::{Model, random_graph, random_query};

fn listed(graph: &str) -> Value {
    let question = json!({"graph": graph, "treatments": ["X"], "outcomes": ["Y"]});
    json!(
        serde_json::from_value::<Question>(question)
            .unwrap()
            .answer()
            .unwrap()
    )
}

#[test]
fn identify_lists_the_textbook_answers() {
    let m_bias = listed("A -> {X W}; B -> {W Y}; X -> Y");
    assert_eq!(m_bias["adjustment_sets"], json!([[]]));
    let butterfly = listed("A -> {X W}; B -> {W Y}; W -> {X Y}; X -> Y");
    assert_eq!(
        butterfly["adjustment_sets"],
        json!([["A", "W"], ["B", "W"]])
    );
    let conditional = listed("W -> {Z Y}; Z -> X -> Y; X <-> Y; V -> Y");
    assert_eq!(
        conditional["instruments"],
        json!([{"name": "Z", "given": ["W"]}])
    );
    assert_eq!(conditional["adjustment_sets"], json!([]));
    let through_a_collider = listed("Z -> W -> X -> Y; W <-> Y");
    assert_eq!(
        through_a_collider["instruments"],
        json!([{"name": "Z", "given": []}])
    );
}

#[test]
fn every_minimal_adjustment_set_is_listed_and_gives_the_effect() {
    let (mut several, mut instruments) = (0, 0);
    for case in 0..400 {
        let rng = &mut stream(0, "designs", &[case]);
        let text = random_graph(rng, 6, case % 3);
        let model = Model::random(rng, &text, 2);
        let graph = &model.graph;
        let (treatments, outcomes) = random_query(rng, graph);
        let (x, y) = (treatments[0], outcomes[0]);
        let [xs, ys] = [x, y].map(|node| graph.set([node]));
        let finder = Finder::new(graph, xs.clone(), ys.clone());
        let back_doors = graph.without_edges_from(&xs);
        if !graph.descendants(&xs).contains(y) {
            continue;
        }
        let subsets = finder
            .earlier
            .ones()
            .powerset()
            .map(|set| graph.set(set))
            .collect_vec();
        let valid = subsets
            .iter()
            .filter(|set| back_doors.separated(&xs, &ys, set))
            .collect_vec();
        let is_minimal = |set: &&&NodeSet| {
            valid
                .iter()
                .all(|other| other == *set || !other.is_subset(set))
        };
        let minimal = valid
            .iter()
            .filter(is_minimal)
            .map(|&set| set.clone())
            .collect_vec();
        assert_eq!(finder.adjustment_sets(), minimal, "{text}: {x} on {y}");
        several += usize::from(minimal.len() > 1);
        let (law, truth) = (model.law(&[]), model.law(&[(x, 1)]).of(&[y], &[1; 9]));
        for set in minimal {
            let set = set.ones().collect_vec();
            let with = |more: &[usize], state: &[usize]| {
                let mut state = state.to_vec();
                (state[x], state[y]) = (1, 1);
                law.of(&[&set, more].concat(), &state)
            };
            let parts = law
                .0
                .iter()
                .map(|(state, p)| p * with(&[x, y], state) / with(&[x], state));
            assert!((parts.sum::<f64>() - truth).abs() < 1e-9, "{text}");
        }

        let holds = |z: &NodeSet, given: &NodeSet| {
            z.is_disjoint(given)
                && back_doors.separated(z, &ys, given)
                && !graph.separated(z, &xs, given)
        };
        for (node, given) in finder.single_instruments() {
            assert!(holds(&graph.set([node]), &given), "{text}");
            instruments += 1;
        }
        for kind in [Instruments::Excluded, Instruments::Randomised] {
            for found in finder
                .instruments(kind)
                .iter()
                .filter(|found| !found.nodes.is_clear())
            {
                assert!(holds(&found.nodes, &found.covariates), "{text}");
            }
        }
    }
    assert!(several > 3 && instruments > 20, "{several} {instruments}");
}

#[test]
fn what_is_true_of_every_model_changes_nothing() {
    let rows = [
        [0, 0, 0, 2300],
        [0, 1, 0, 1000],
        [0, 1, 1, 700],
        [1, 1, 1, 2300],
        [1, 0, 1, 1000],
        [1, 0, 0, 700],
    ];
    let data = table("Z X Y n", &rows);
    let run = |assume| {
        let job = json!({"design": {"type": "instrument", "instruments": ["Z"]}, "assume": assume});
        report(&request("", job), &data).effects
    };
    for assume in [
        json!({"outcome_range": [0, 1]}),
        json!({"outcome_range": [-3, null], "tolerance": 0}),
        json!({"direct_effect": {"Z": 0}, "max_slope": {"X": 1}}),
        json!({"response": {"type": "polynomial", "degree": 1}, "curvature": {"X": "convex"}}),
    ] {
        assert_eq!(run(assume), run(json!({})));
    }
}

#[test]
fn a_mediator_leads_to_the_front_door_in_either_spelling() {
    let model = Model::random(&mut stream(0, "rung", &[]), "X -> M -> Y; X <-> Y", 2);
    let [x, y] = ["X", "Y"].map(|name| model.graph.find(name).unwrap());
    let (data, truth) = (exact(&model), model.law(&[(x, 1)]).of(&[y], &[1; 9]));
    for design in [
        json!({"type": "mediator", "mediators": ["M"]}),
        json!({"type": "graph", "graph": "X -> M -> Y; X <-> Y; M <-> Y"}),
    ] {
        let asked = request("", json!({"design": design, "at": [{"X": 1}]}));
        let ladder = report(&asked, &data).ladder;
        let rung = ladder
            .iter()
            .find(|rung| rung.title.contains("front door"))
            .unwrap();
        assert_bounds(&rung.effects[0], (truth, truth));
        let mut changed = json!(asked);
        changed.as_object_mut().unwrap().extend(rung.change.clone());
        let changed: Request = serde_json::from_value(changed).unwrap();
        assert_eq!(report(&changed, &data).effects, rung.effects);
    }
}

#[test]
fn a_rejection_shows_which_assumption_to_drop() {
    let rows = [
        [0, 0, 1, 700],
        [0, 0, 0, 300],
        [1, 1, 0, 700],
        [1, 1, 1, 300],
    ];
    let assume = json!({"assume": {"monotone": {"X": "increasing"}, "no_defiers": true}});
    let found = report(
        &request("Z -> X -> Y; X <-> Y", assume),
        &table("Z X Y n", &rows),
    );
    assert_eq!(found.effects[0].status, Status::Rejected);
    let status = |title| {
        found
            .ladder
            .iter()
            .find(|rung| rung.title == title)
            .unwrap()
            .effects[0]
            .status
    };
    assert_eq!(status("Without `monotone`"), Status::Bounded);
    assert_eq!(status("Without `no_defiers`"), Status::Rejected);
}
