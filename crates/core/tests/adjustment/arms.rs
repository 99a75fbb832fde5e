use causal_bounds_core::data::table::{Column, Table};
use causal_bounds_core::spec::Status;
use serde_json::json;

use crate::support::*;

/// The effect is 1 + w, and the treated have larger w.
fn selected(rows: usize, seed: u64) -> Table {
    table(["w", "x", "y"], rows, seed, |draws| {
        let w = draws.normal();
        let x = draws.coin(logistic(w - 1.0));
        [w, x, x * (1.0 + w) + w + draws.normal()]
    })
}

#[test]
fn full_cells_give_the_stratified_means_in_every_population() {
    let table = counted(
        ["w", "x", "y", "n"],
        &[
            [0., 0., 0., 240.],
            [0., 0., 1., 60.],
            [0., 1., 0., 50.],
            [0., 1., 1., 50.],
            [1., 0., 0., 120.],
            [1., 0., 1., 80.],
            [1., 1., 0., 40.],
            [1., 1., 1., 360.],
        ],
    );
    // The cells' effects are 0.3 and 0.5, and their risks under x = 0 are 0.2 and 0.4.
    let average = |first: f64, second: f64| (0.3 * first + 0.5 * second) / (first + second);
    for (estimand, truth) in [
        (json!({"type": "mean"}), average(400.0, 600.0)),
        (
            json!({"type": "mean", "population": "treated"}),
            average(100.0, 400.0),
        ),
        (
            json!({"type": "mean", "population": "untreated"}),
            average(300.0, 200.0),
        ),
        (
            json!({"type": "mean", "population": "overlap"}),
            average(400.0 * 3.0 / 16.0, 600.0 * 2.0 / 9.0),
        ),
        (
            json!({"type": "probability", "value": 1, "scale": "ratio"}),
            0.74 / 0.32,
        ),
    ] {
        let effect = effect(
            &table,
            json!({"covariates": ["w"], "count": "n", "estimand": estimand}),
        );
        assert_ends(bounds(&effect), (truth, truth), 1e-7);
        assert!(effect.drift_allowance.is_none());
    }
}

#[test]
fn a_trial_gets_the_textbook_error_ratio_and_e_value() {
    let table = counted(
        ["x", "y", "n"],
        &[
            [0., 0., 8000.],
            [0., 1., 2000.],
            [1., 0., 6000.],
            [1., 1., 4000.],
        ],
    );
    let margin = 1.96 * (0.4_f64 / 1e4).sqrt();
    assert_ends(
        interval(&effect(&table, json!({"count": "n"}))),
        (0.2 - margin, 0.2 + margin),
        2e-4,
    );
    let report = job(
        &table,
        json!({"count": "n", "estimand": {"type": "mean", "scale": "ratio"}}),
    );
    let factor = (1.96 * (0.6_f64 / 4000.0 + 0.8 / 2000.0).sqrt()).exp();
    assert_ends(
        interval(&report.effects[0]),
        (2.0 / factor, 2.0 * factor),
        5e-3,
    );

    assert!((report.robustness.unwrap().e_value.unwrap() - (2.0 + 2_f64.sqrt())).abs() < 1e-6);
}

#[test]
fn no_events_give_wilsons_limit_and_never_a_point() {
    let table = counted(
        ["x", "y", "n"],
        &[[0., 0., 990.], [0., 1., 10.], [1., 0., 1000.]],
    );
    let level = effect(&table, json!({"count": "n", "versus": null}));
    assert_ends(interval(&level), (0.0, 3.84 / 1003.84), 5e-5);
    let reversed = json!({"count": "n", "at": [{"x": 0}], "versus": {"x": 1}, "estimand": {"type": "mean", "scale": "ratio"}});
    let ratio = effect(&table, reversed);
    assert_eq!(
        (ratio.status, ratio.interval.unwrap().upper),
        (Status::Unbounded, None)
    );
}

#[test]
fn intervals_cover_each_population() {
    let grid = || (-600..=600).map(|step| f64::from(step) / 100.0);
    let mean = |tilt: &dyn Fn(f64) -> f64| {
        let weight = |w: f64| (-w * w / 2.0).exp() * tilt(logistic(w - 1.0));
        grid().map(|w| weight(w) * (1.0 + w)).sum::<f64>() / grid().map(weight).sum::<f64>()
    };
    for (population, truth) in [
        ("all", 1.0),
        ("treated", mean(&|e| e)),
        ("untreated", mean(&|e| 1.0 - e)),
        ("overlap", mean(&|e| e * (1.0 - e))),
    ] {
        let changes = json!({"covariates": ["w"], "sensitivity": false, "estimand": {"type": "mean", "population": population}});
        let (share, width) = coverage(20, truth, |seed| {
            effect(&selected(1_000, seed), changes.clone())
        });
        assert!(
            share >= 0.85 && width < 0.9,
            "{population}: {share}, {width}"
        );
    }
}

#[test]
fn three_spellings_and_any_order_give_one_answer() {
    let table = selected(600, 1);
    let first = interval(&effect(&table, json!({"covariates": ["w"]})));
    for changes in [
        json!({"covariates": ["w"], "design": {"type": "confounded"}, "assume": {"max_confounding": 0}}),
        json!({"covariates": ["w"], "design": {"type": "graph", "graph": "x -> y"}}),
        json!({"design": {"type": "graph", "graph": "w -> x; w -> y; x -> y"}}),
    ] {
        assert_eq!(interval(&effect(&table, changes)), first);
    }
    let reversed = table.select_rows(&(0..600).rev().collect::<Vec<_>>());
    assert_ends(
        interval(&effect(&reversed, json!({"covariates": ["w"]}))),
        first,
        1e-5,
    );
}

#[test]
fn a_group_that_is_never_treated_is_bounded_and_the_ladder_leaves_it_out() {
    let table = counted(
        ["w", "x", "y", "n"],
        &[
            [0., 0., 0., 150.],
            [0., 0., 1., 150.],
            [0., 1., 0., 60.],
            [0., 1., 1., 240.],
            [1., 0., 0., 300.],
            [1., 0., 1., 100.],
        ],
    );
    let changes = json!({"covariates": ["w"], "count": "n"});
    let report = job(&table, changes.clone());
    assert_ends(bounds(&report.effects[0]), (0.18 - 0.1, 0.18 + 0.3), 1e-9);
    assert!((report.overlap().unwrap().unsupported[0] - 0.4).abs() < 1e-9);
    let treated = report
        .ladder
        .iter()
        .find(|rung| rung.title == "Among the treated")
        .unwrap();
    assert_ends(bounds(&treated.effects[0]), (0.3, 0.3), 1e-9);
    assert_rungs_are_their_own_jobs(&table, &changes);
}

#[test]
fn weighting_balances_the_covariates() {
    let balance = job(&selected(3_000, 2), json!({"covariates": ["w"]}))
        .balance()
        .unwrap();
    assert!(
        balance[0].before > 0.8 && balance[0].after < 0.1,
        "{balance:?}"
    );
}

#[test]
fn labelled_arms_are_compared_in_pairs() {
    let mut table = table(["x", "y"], 900, 3, |draws| {
        let arm = draws.below(3);
        [arm, arm * arm + draws.normal()]
    });
    let (x, y) = (numbers(&table, "x").to_vec(), numbers(&table, "y").to_vec());
    let mean = |arm: f64| {
        let rows: Vec<usize> = (0..900).filter(|&row| x[row] == arm).collect();
        rows.iter().map(|&row| y[row]).sum::<f64>() / rows.len() as f64
    };
    table.columns[0] = Column::labels(
        "x",
        &x.iter()
            .map(|&arm| ["A", "B", "C"][arm as usize])
            .collect::<Vec<_>>(),
    );
    let report = job(&table, json!({"at": null, "versus": {"x": "A"}}));
    for (effect, arm) in report.effects.iter().zip([1.0, 2.0]) {
        assert!((bounds(effect).0 - (mean(arm) - mean(0.0))).abs() < 1e-9);
    }
}

#[test]
fn a_count_is_as_good_as_its_rows() {
    let patterns = table(["w", "x", "y", "n"], 300, 4, |draws| {
        let w = draws.below(40);
        let x = draws.coin(logistic(w / 20.0 - 1.0));
        [
            w,
            x,
            (x + w / 10.0 + draws.normal()).round(),
            1.0 + draws.below(6),
        ]
    });
    let rows: Vec<usize> = (0..300)
        .flat_map(|row| vec![row; numbers(&patterns, "n")[row] as usize])
        .collect();
    let counted = effect(&patterns, json!({"covariates": ["w"], "count": "n"}));
    let expanded = effect(&patterns.select_rows(&rows), json!({"covariates": ["w"]}));
    assert_ends(bounds(&counted), bounds(&expanded), 0.06);
    assert_ends(interval(&counted), interval(&expanded), 0.12);
}

#[test]
fn sparse_discrete_tables_are_learned_and_full_ones_stratified() {
    let table = table(["a", "b", "c", "d", "x", "y"], 2_000, 5, |draws| {
        let [a, b, c, d] = [(); 4].map(|()| draws.below(6));
        let x = draws.coin(logistic((a - b) / 4.0));
        [a, b, c, d, x, draws.coin(0.2 + 0.3 * x + a / 20.0)]
    });
    let graph = |covariates| {
        job(
            &table,
            json!({"design": {"type": "graph", "graph": "x -> y"}, "covariates": covariates}),
        )
    };
    let sparse = graph(json!(["a", "b", "c", "d"]));
    assert_eq!(
        (&*sparse.method, &*graph(json!(["a"])).method),
        ("adjustment", "discrete")
    );
    let (lower, upper) = interval(&sparse.effects[0]);
    assert!(lower < 0.3 && 0.3 < upper && upper - lower < 0.15);
}
