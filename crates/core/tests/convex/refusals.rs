use causal_bounds_core::Error;
use causal_bounds_core::data::table::{Column, Values};
use serde_json::json;

use crate::support::*;

#[test]
fn bad_requests_name_the_field_and_the_cause() {
    let mut data = instrumented(200, 1, |x, c| x + c);
    let column =
        |name, value: &dyn Fn(usize) -> f64| Column::numbers(name, (0..200).map(value).collect());
    let copy = Column::numbers("copy", numbers(&data, "x").to_vec());
    data.columns.extend([
        copy,
        column("constant", &|_| 3.0),
        column("binary", &|row| (row % 2) as f64),
        column("negative", &|row| row as f64 - 5.0),
        column("fraction", &|row| row as f64 + 0.5),
        column("sparse", &|row| if row < 5 { row as f64 } else { f64::NAN }),
        column("huge", &|row| (row as f64 + 1.0) * 8e305),
        Column {
            name: "town".into(),
            values: Values::Labels {
                codes: (0..200).map(|row| row % 3).collect(),
                labels: ["a", "b", "c"].map(String::from).into(),
            },
        },
    ]);
    for (changes, field, cause) in [
        (
            json!({"covariates": ["binery"]}),
            "covariates[0]",
            "`binary`",
        ),
        (
            json!({"covariates": ["constant"]}),
            "covariates[0]",
            "constant",
        ),
        (
            json!({"covariates": ["copy"]}),
            "covariates[0]",
            "duplicates",
        ),
        (
            json!({"covariates": ["X"]}),
            "covariates[0]",
            "treatments[0]",
        ),
        (json!({"covariates": ["sparse"]}), "dataset", "too few rows"),
        (json!({"outcome": "town"}), "outcome", "text"),
        (json!({"outcome": null}), "outcome", "name the column"),
        (json!({"weight": "negative"}), "weight", "negative"),
        (json!({"count": "fraction"}), "count", "whole"),
        (
            json!({"at": [{"z": 1}]}),
            "at[0].z",
            "not among the treatments",
        ),
        (json!({"at": [{"x": "high"}]}), "at[0].x", "not a number"),
        (json!({"at": [{"x": 1e300}]}), "at[0].x", "too far"),
        (json!({"given": {"town": "a"}}), "given.town", "covariates"),
        (json!({"confidence": 95}), "confidence", "0.95"),
        (json!({"tolerance": 1}), "tolerance", "unknown field"),
        (
            json!({"assume": {"monotone": {"z": "increasing"}}}),
            "assume.monotone.z",
            "not among",
        ),
        (
            json!({"assume": {"outcome_range": [1, 0]}}),
            "assume.outcome_range",
            "below",
        ),
        (
            json!({"assume": {"no_defiers": true}}),
            "assume.no_defiers",
            "few-valued",
        ),
        (
            json!({"assume": {"response": {"type": "polynomial", "degree": 40}}}),
            "assume.response.degree",
            "1 to 6",
        ),
        (
            json!({"assume": {"response": {"type": "neural"}}}),
            "assume.response.type",
            "neural",
        ),
        (
            json!({"treatments": ["binary"], "at": [{"binary": 0.5}], "versus": null}),
            "at[0].binary",
            "does not occur",
        ),
        (
            json!({"assume": {"max_curvature": {"x": -1}}}),
            "assume.max_curvature.x",
            "negative",
        ),
        (
            json!({"assume": linear(json!({"max_curvature": {"x": 1}}))}),
            "assume.max_curvature",
            "replaces",
        ),
        (
            json!({"design": {"type": "confounded"}, "assume": {"rank_invariance": true}}),
            "assume.rank_invariance",
            "needs an instrument",
        ),
    ] {
        match try_job(&data, changes.clone()) {
            Err(Error::Field {
                field: named,
                message,
            }) => assert!(
                named == field && message.contains(cause),
                "{changes}: {named}: {message}"
            ),
            other => panic!("{changes}: {other:?}"),
        }
    }
    let extreme = try_job(&data, json!({"outcome": "huge"}));
    assert!(
        matches!(&extreme, Err(Error::Field { message, .. }) if message.contains("too large")),
        "{extreme:?}"
    );
}
