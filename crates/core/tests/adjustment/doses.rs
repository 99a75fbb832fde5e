use causal_bounds_core::data::table::{Column, Table};
use itertools::Itertools;
use serde_json::json;

use crate::support::*;

fn dosed(rows: usize, seed: u64, outcome: impl Fn(f64, f64) -> f64) -> Table {
    table(["w", "x", "y"], rows, seed, |draws| {
        let w = draws.normal();
        let x = w / 2.0 + draws.normal();
        [w, x, outcome(x, w) + draws.normal()]
    })
}

fn assert_holds(table: &Table, changes: serde_json::Value, truth: f64, widest: f64) {
    let mut changes = changes;
    changes["confidence"] = json!(0.999);
    let (lower, upper) = interval(&effect(table, changes));
    assert!(
        lower < truth && truth < upper && upper - lower < widest,
        "{lower} to {upper}, not {truth}"
    );
}

#[test]
fn a_curve_that_varies_with_a_covariate_is_covered() {
    let outcome = |x: f64, w: f64| x * (1.0 + w) + x * x / 2.0 + 2.0 * f64::from(w > 0.5);
    let changes = json!({"covariates": ["w"], "sensitivity": false});
    let (share, width) = coverage(20, 1.5, |seed| {
        effect(&dosed(1_500, seed, outcome), changes.clone())
    });
    assert!(share >= 0.85 && width < 0.7, "{share}, {width}");
    assert_holds(
        &dosed(4_000, 0, outcome),
        json!({"covariates": ["w"], "versus": null}),
        1.5 + 2.0 * 0.3085,
        0.7,
    );
}

#[test]
fn a_response_with_many_bends_gets_more_knots() {
    for (frequency, widest) in [(1.5, 0.5), (4.0, 0.8)] {
        let wave = move |x: f64| 2.0 * (frequency * x).sin();
        let waves = |seed| {
            table(["x", "y"], 5_000, seed, |draws| {
                let x = draws.normal();
                [x, wave(x) + draws.normal()]
            })
        };
        let (share, width) = coverage(60, wave(1.0), |seed| {
            effect(&waves(seed), json!({"sensitivity": false}))
        });
        assert!(
            share >= 0.85 && width < widest,
            "{frequency}: {share}, {width}"
        );
    }
}

#[test]
fn the_slope_is_averaged_over_everyone_unless_overlap_is_asked_for() {
    // The dose varies four times as much in variance where its effect is 3 as where it is 1.
    let table = table(["w", "x", "y"], 4_000, 1, |draws| {
        let w = draws.normal();
        let high = f64::from(w > 0.0);
        let x = (1.0 + high) * draws.normal();
        [w, x, (1.0 + 2.0 * high) * x + w + draws.normal()]
    });
    for (population, truth) in [("all", 2.0), ("overlap", 13.0 / 5.0)] {
        let estimand = json!({"type": "slope", "population": population});
        assert_holds(
            &table,
            json!({"covariates": ["w"], "at": null, "versus": null, "estimand": estimand}),
            truth,
            0.35,
        );
    }
}

#[test]
fn the_response_may_jump_at_a_heap() {
    let table = table(["w", "x", "y"], 4_000, 2, |draws| {
        let w = draws.normal();
        let x = (w / 2.0 + draws.normal() + 0.5).max(0.0);
        [w, x, 2.0 * f64::from(x > 0.0) + x + w + draws.normal()]
    });
    assert_holds(
        &table,
        json!({"covariates": ["w"], "at": [{"x": 0.2}]}),
        2.2,
        0.8,
    );
}

#[test]
fn one_wild_dose_or_covariate_changes_little() {
    for column in [0, 1] {
        let mut table = dosed(3_000, 3, |x, w| x + w);
        let name = table.columns[column].name.clone();
        table.columns[column] = Column::numbers(
            &name,
            [&[999_999_999.0], &numbers(&table, &name)[1..]].concat(),
        );
        assert_holds(&table, json!({"covariates": ["w"]}), 1.0, 0.45);
    }
}

#[test]
fn a_dose_beyond_the_data_is_bounded_unless_the_response_is_stated() {
    let table = dosed(1_000, 4, |x, w| x + w);
    let far = json!({"covariates": ["w"], "at": [{"x": 9}], "versus": null, "assume": {"outcome_range": [-20, 20]}});
    let report = job(&table, far.clone());
    assert_ends(bounds(&report.effects[0]), (-20.0, 20.0), 1e-9);
    assert!((bounds(&report.ladder[0].effects[0]).0 - 9.0).abs() < 1.0);
    assert_rungs_are_their_own_jobs(&table, &far);
}

#[test]
fn several_treatments_may_interact() {
    let table = table(["w", "x", "t", "y"], 3_000, 5, |draws| {
        let w = draws.normal();
        let (x, t) = (w / 2.0 + draws.normal(), draws.coin(logistic(w / 2.0)));
        [w, x, t, x + 2.0 * t + x * t + w + draws.normal()]
    });
    let changes = json!({"covariates": ["w"], "treatments": ["x", "t"], "at": [{"x": 1, "t": 1}], "versus": {"x": 0, "t": 0}});
    assert_holds(&table, changes, 4.0, 0.8);
}

#[test]
fn fixed_effects_are_absorbed_beside_a_learned_covariate() {
    let table = table(["firm", "w", "x", "y"], 4_000, 6, |draws| {
        let firm = draws.below(500);
        let level = (firm * 12.9898).sin() * 2.0;
        let w = level + draws.normal();
        let step = 2.0 * f64::from(w.abs() > 1.0);
        let x = level + step + draws.normal();
        [firm, w, x, x + 3.0 * level + step + draws.normal()]
    });
    assert_holds(
        &table,
        json!({"covariates": ["w"], "fixed_effects": ["firm"], "cluster": "firm"}),
        1.0,
        0.5,
    );
    let line = json!({"fixed_effects": ["firm"], "assume": {"response": {"type": "polynomial", "degree": 1}}});
    let report = job(&table, line);
    let within = report.comparisons.ols.unwrap()["x"].estimate;
    assert_ends(bounds(&report.effects[0]), (within, within), 1e-8);
}

#[test]
fn a_treatment_that_the_fixed_effects_determine_has_no_estimate() {
    let table = table(["firm", "x", "y"], 400, 7, |draws| {
        let firm = draws.below(40);
        [firm, firm % 2.0, draws.coin(0.5)]
    });
    assert_ends(
        bounds(&effect(&table, json!({"fixed_effects": ["firm"]}))),
        (-1.0, 1.0),
        1e-9,
    );
}

#[test]
fn a_jump_between_the_doses_and_a_kink_at_one_are_covered() {
    let responses: [fn(f64) -> f64; 2] = [|x| 2.0 * f64::from(x > 0.5), |x| 2.0 * x.abs()];
    let sequence = json!({
        "design": {"type": "graph", "graph": "x -> {l y}; l -> {v y}; v -> y; l <-> y"},
        "treatments": ["x", "v"], "at": [{"x": 1, "v": 1}], "versus": {"x": 0, "v": 1},
    });
    for (response, mut changes) in responses
        .into_iter()
        .cartesian_product([json!({}), sequence])
    {
        changes["sensitivity"] = json!(false);
        let (share, width) = coverage(30, 2.0, |seed| {
            let table = table(["x", "l", "v", "y"], 2_000, seed, |draws| {
                let (x, hidden) = (draws.normal(), draws.normal());
                let l = x / 2.0 + hidden + draws.normal();
                let v = draws.coin(logistic(l / 2.0));
                [x, l, v, response(x) + hidden / 2.0 + draws.normal()]
            });
            effect(&table, changes.clone())
        });
        assert!(share >= 0.85 && width < 1.2, "{changes}: {share}, {width}");
    }
}
