//! Hidden causes and missing outcomes.

use causal_bounds_core::data::table::Table;
use causal_bounds_core::report::{Chart, PlotOptions, plot, reading};
use causal_bounds_core::{Error, bounds as answer};
use serde_json::json;

use crate::support::*;

fn shifted(rows: usize) -> Table {
    table(["w", "v", "x", "y"], rows, 1, |draws| {
        let w = draws.normal();
        let x = draws.coin(logistic(w / 2.0));
        [w, draws.normal(), x, x + 2.0 * w + draws.normal()]
    })
}

#[test]
fn shares_of_variance_bound_the_bias_of_a_confounder_that_has_them() {
    // u explains a fifth of x and, given x, 4/9 of y. Leaving it out adds 0.4 to a slope of 1.
    let table = table(["x", "y"], 20_000, 2, |draws| {
        let u = draws.normal();
        let x = u / 2.0 + draws.normal();
        [x, x + u + draws.normal()]
    });
    let assume = json!({"confounder_r2": {"treatment": 0.2, "outcome": 4.0 / 9.0}, "response": {"type": "polynomial", "degree": 1}});
    let report = job(&table, json!({"assume": assume}));
    assert_ends(bounds(&report.effects[0]), (1.0, 1.8), 0.03);
    let of_regression = report.comparisons.ols.unwrap()["x"]
        .robustness_value
        .unwrap();
    assert!((report.robustness.unwrap().value - of_regression).abs() < 1e-3);
}

#[test]
fn robustness_values_are_where_bounds_and_interval_reach_zero() {
    let (table, changes) = (shifted(1_000), json!({"covariates": ["v", "w"]}));
    let report = job(&table, changes.clone());
    let robustness = report.robustness.clone().unwrap();
    let at = |share| {
        effect(
            &table,
            json!({"covariates": ["v", "w"], "assume": {"confounder_r2": {"treatment": share, "outcome": share}}}),
        )
    };
    assert!(bounds(&at(robustness.value)).0.abs() < 1e-6);
    assert!(interval(&at(robustness.interval_value)).0.abs() < 1e-6);
    assert_eq!(robustness.benchmarks.keys().collect::<Vec<_>>(), ["w", "v"]);
    assert!(reading(&request(changes.clone()), &report).contains("as strong as w"));
    for (chart, text) in [
        (Chart::Contour, "explained away"),
        (Chart::Overlap, "Balance"),
    ] {
        let svg = plot(
            &request(changes.clone()),
            &report,
            &PlotOptions {
                chart,
                ..PlotOptions::default()
            },
        )
        .unwrap();
        assert!(svg.contains(text) && !svg.contains("NaN"));
    }
}

#[test]
fn the_confounded_design_climbs_to_adjustment_and_the_strongest_covariate() {
    let (table, changes) = (
        shifted(600),
        json!({"covariates": ["v", "w"], "design": {"type": "confounded"}}),
    );
    let report = job(&table, changes.clone());
    assert_eq!(report.ladder.len(), 2);
    assert!(report.robustness.is_some());
    assert_rungs_are_their_own_jobs(&table, &changes);
}

#[test]
fn odds_ratio_bounds_match_their_closed_forms() {
    let with = |ratio: f64| json!({"covariates": ["w"], "assume": {"max_odds_ratio": ratio}});
    assert_ends(
        bounds(&effect(&shifted(10_000), with(2.0))),
        (0.4546, 1.5454),
        0.06,
    );
    assert_ends(
        bounds(&effect(&shifted(500), with(1.0))),
        bounds(&effect(&shifted(500), json!({"covariates": ["w"]}))),
        1e-9,
    );
    // The untreated half's risk may be from half to twice the treated half's 0.2.
    let table = counted(
        ["x", "y", "n"],
        &[[0., 0., 500.], [1., 0., 400.], [1., 1., 100.]],
    );
    let level = effect(
        &table,
        json!({"count": "n", "versus": null, "assume": {"max_odds_ratio": 2}}),
    );
    assert_ends(bounds(&level), (0.15, 0.3), 1e-9);
}

#[test]
fn attrition_bounds_match_sums_done_by_hand() {
    let gap = f64::NAN;
    let table = counted(
        ["x", "y", "n"],
        &[
            [0., 1., 300.],
            [0., 3., 300.],
            [0., gap, 400.],
            [1., 1., 100.],
            [1., 2., 200.],
            [1., 4., 400.],
            [1., 5., 100.],
            [1., gap, 200.],
        ],
    );
    let under = |rule| {
        bounds(&effect(
            &table,
            json!({"count": "n", "assume": {"missing_outcomes": rule}}),
        ))
    };
    // Lee keeps 600 of the 800 treated outcomes.
    assert_ends(
        under("monotone"),
        (1700.0 / 600.0 - 2.0, 2300.0 / 600.0 - 2.0),
        1e-9,
    );
    assert_ends(under("anything"), (2.8 - 3.2, 3.6 - 1.6), 1e-9);
    let report = job(&table, json!({"count": "n"}));
    assert_eq!(
        report.diagnostics["missing_outcomes"][1],
        json!({"arm": {"x": 1.0}, "rows": 1000, "missing": 200})
    );
    assert_eq!(report.ladder.len(), 2);
    assert_rungs_are_their_own_jobs(&table, &json!({"count": "n"}));
}

#[test]
fn an_outcome_seen_in_one_arm_is_refused_or_bounded() {
    let table = counted(
        ["z", "x", "y", "n"],
        &[
            [0., 0., f64::NAN, 300.],
            [0., 1., 1., 100.],
            [1., 0., f64::NAN, 200.],
            [1., 1., 0., 100.],
            [1., 1., 1., 300.],
        ],
    );
    for design in [
        json!({"type": "adjustment"}),
        json!({"type": "confounded"}),
        json!({"type": "instrument", "instruments": ["z"]}),
    ] {
        let refusal = answer(
            &request(json!({"count": "n", "design": design, "versus": null})),
            &table,
        )
        .unwrap_err();
        assert!(
            refusal
                .to_string()
                .contains("missing for all but one value of `x`"),
            "{refusal}"
        );
    }
    let bounded = effect(
        &table,
        json!({"count": "n", "assume": {"missing_outcomes": "anything"}}),
    );
    assert_ends(bounds(&bounded), (-0.2, 0.8), 1e-9);
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let table = shifted(200);
    let dose = |mut changes: serde_json::Value| {
        (changes["treatments"], changes["at"], changes["versus"]) =
            (json!(["w"]), json!([{"w": 1}]), json!({"w": 0}));
        changes
    };
    for (changes, wanted) in [
        (
            dose(json!({"assume": {"max_odds_ratio": 2}})),
            "assume.max_odds_ratio",
        ),
        (
            dose(json!({"assume": {"missing_outcomes": "monotone"}})),
            "assume.missing_outcomes",
        ),
        (
            dose(json!({"estimand": {"type": "mean", "population": "treated"}})),
            "estimand.population",
        ),
        (
            json!({"assume": {"max_odds_ratio": 0.5}}),
            "assume.max_odds_ratio",
        ),
        (
            json!({"assume": {"confounder_r2": {"treatment": 1, "outcome": 0.1}}}),
            "assume.confounder_r2",
        ),
        (
            json!({"assume": {"max_confounding": 0.3}}),
            "assume.max_confounding",
        ),
        (
            json!({"estimand": {"type": "mean", "scale": "ratio"}}),
            "estimand.scale",
        ),
        (
            json!({"estimand": {"type": "mean", "population": "compliers"}}),
            "estimand.population",
        ),
        (
            json!({"design": {"type": "instrument", "instruments": ["v"]}, "assume": {"max_odds_ratio": 2}}),
            "assume.max_odds_ratio",
        ),
    ] {
        match answer(&request(changes.clone()), &table) {
            Err(Error::Field { field, .. }) => assert_eq!(field, wanted, "{changes}"),
            other => panic!("{changes}: {other:?}"),
        }
    }
}

#[test]
fn shapes_still_work_with_no_confounding() {
    let table = shifted(500);
    let spellings = [("adjustment", json!(null)), ("confounded", json!(0))].map(|(design, budget)| {
        let assume = json!({"monotone": {"w": "increasing"}, "max_confounding": budget});
        interval(&effect(&table, json!({"design": {"type": design}, "treatments": ["w"], "at": [{"w": 1}], "versus": {"w": 0}, "assume": assume})))
    });
    assert_eq!(spellings[0], spellings[1]);
    assert!(spellings[0].0 > 1.5 && spellings[0].1 < 2.8);
}
