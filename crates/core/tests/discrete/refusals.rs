//! What is refused before any row is read.

use causal_bounds_core::random::stream;
use itertools::Itertools;
use rand::RngExt;
use serde_json::json;

use crate::jobs::{label, plan, request, table};

#[test]
fn each_refusal_names_its_field_and_cause() {
    let rng = &mut stream(0, "refusals", &[]);
    let wide = (0..30).map(|node| format!("C{node}")).collect_vec();
    let mut row = |id: usize| {
        (0..36)
            .map(|_| rng.random_range(0..2))
            .chain([id, 1])
            .collect_vec()
    };
    let header = format!("L Z X M Y W {} id n", wide.join(" "));
    let mut data = table(&header, &(0..200).map(&mut row).collect_vec());
    label(&mut data, 0, &["a", "b"]);
    let district = format!(
        "X -> Y; {}; {{{}}} -> Y",
        wide.join(" <-> "),
        wide.join(" ")
    );
    let bow = "X -> Y; X <-> Y";
    let distribution = json!({"outcome": null, "estimand": {"type": "distribution"}});
    let mut with_at = distribution.clone();
    with_at["at"] = json!([{"X": 1}]);
    for (graph, mut changes, expected) in [
        (
            &district[..],
            json!({}),
            "design.graph: the district {C0, C1, C2",
        ),
        (
            &district,
            distribution.clone(),
            "design.graph: the district {C0, C1, C2",
        ),
        (bow, distribution, "estimand: the graph does not identify"),
        (
            "X -> Y",
            with_at,
            "at[0]: a distribution is learned for every",
        ),
        (
            "X -> M",
            json!({}),
            "outcome: the graph has no observed node `Y`",
        ),
        (
            "X -> Y; x -> M",
            json!({}),
            "design.graph: `X` and `x` are two nodes",
        ),
        (
            "id -> X -> Y",
            json!({}),
            "dataset: column `id` has too many values",
        ),
        (
            "X -> L",
            json!({"outcome": "L"}),
            "estimand: column `L` holds labels",
        ),
        (
            bow,
            json!({"at": [{"X": 0.5}]}),
            "at[0].X: `0.5` does not occur",
        ),
        (
            "{X W} -> Y",
            json!({"treatments": ["X", "W"], "at": [{"X": 1}]}),
            "at[0].W: a treatment of categories cannot stay",
        ),
        (
            bow,
            json!({"estimand": {"type": "probability", "value": 2}}),
            "estimand.value: `2`",
        ),
        (
            bow,
            json!({"assume": {"max_confounding": 1}}),
            "assume.max_confounding: ",
        ),
        (
            bow,
            json!({"assume": {"no_defiers": true}}),
            "assume.no_defiers: this needs an instrument",
        ),
        (
            "Z <-> X; X -> Y; X <-> Y",
            json!({"assume": {"no_defiers": true}}),
            "assume.no_defiers: this needs",
        ),
        (
            "L -> X -> Y; X <-> Y",
            json!({"assume": {"no_defiers": true}}),
            "assume.no_defiers: the labels of `L`",
        ),
        (
            "W -> X -> Y",
            json!({"assume": {"monotone": {"W": "increasing"}}}),
            "assume.monotone.W: name only",
        ),
        (
            "X -> M -> Y",
            json!({"given": {"M": 1}}),
            "given.M: a subgroup must be fixed before",
        ),
        (
            "X -> Y",
            json!({"given": {"W": 1}}),
            "given.W: the graph has no observed node",
        ),
        (
            "W -> X -> Y",
            json!({"covariates": ["W"]}),
            "covariates[0]: this is a node",
        ),
    ] {
        changes["method"] = json!({"type": "discrete"});
        let error = plan(&request(graph, changes), &data)
            .err()
            .expect(expected)
            .to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}
