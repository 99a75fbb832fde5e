use causal_bounds_core::algebra::cholesky::Cholesky;
use causal_bounds_core::algebra::matrix::{Matrix, dot};
use causal_bounds_core::data::table::{Column, Table};
use rand::RngExt;
use serde_json::{Value, json};

use crate::fixed_effects::{courts, with_indicators};
use crate::support::*;
use crate::{compliers, labelled, refused, try_compliers};

fn estimate(data: &Table, changes: Value) -> f64 {
    bounds(&compliers(data, changes).effects[0]).0
}

/// How many of 200 simulated tables give an interval that holds the truth.
fn covered(truth: f64, changes: Value, sample: impl Fn(u64) -> Table) -> usize {
    let intervals = (0..200).map(|seed| {
        compliers(&sample(seed), changes.clone()).effects[0]
            .interval
            .unwrap()
    });
    intervals
        .filter(|interval| interval.contains(truth))
        .count()
}

/// Half of the population complies, with risks of 0.2 untreated and 0.6 treated. A tenth always takes it.
fn exact_trial() -> Table {
    let cells = [
        [0, 0, 0, 720],
        [0, 0, 1, 180],
        [0, 1, 0, 10],
        [0, 1, 1, 90],
        [1, 0, 0, 320],
        [1, 0, 1, 80],
        [1, 1, 0, 210],
        [1, 1, 1, 390],
    ];
    let column =
        |(at, name)| Column::numbers(name, cells.iter().map(|cell| f64::from(cell[at])).collect());
    Table::new(["z", "x", "y", "n"].into_iter().enumerate().map(column)).unwrap()
}

#[test]
fn an_exact_table_gives_the_compliers_risks() {
    let data = exact_trial();
    let levels = compliers(&data, json!({"count": "n", "at": null, "versus": null}));
    assert_near(
        (bounds(&levels.effects[0]).0, bounds(&levels.effects[1]).0),
        (0.2, 0.6),
        1e-9,
    );
    assert_eq!(levels.diagnostics["compliers"]["observations"], 1_000);
    let of = |estimand| estimate(&data, json!({"count": "n", "estimand": estimand}));
    let ratio = of(json!({"type": "mean", "population": "compliers", "scale": "ratio"}));
    let of_none = of(json!({"type": "probability", "value": 0, "population": "compliers"}));
    assert_near((ratio, of_none), (3.0, -0.4), 1e-9);
}

#[test]
fn a_trial_shows_its_compliers_unasked() {
    for design in [
        json!({"type": "instrument", "instruments": ["z"]}),
        json!({"type": "graph", "graph": "z -> x; x -> y; x <-> y"}),
    ] {
        let request = json!({"design": design, "count": "n", "method": {"type": "auto"}});
        let report = job(&exact_trial(), request.clone());
        let (ladder, two_stage) = (report.ladder, report.comparisons.two_stage.unwrap());
        assert!((two_stage["x"].estimate - 0.4).abs() < 1e-9);
        let rung = ladder
            .iter()
            .find(|rung| rung.title.contains("compliers"))
            .unwrap();
        assert_near(bounds(&rung.effects[0]), (0.4, 0.4), 1e-9);
        assert_eq!(rung.effects, compliers(&exact_trial(), request).effects);
    }
}

#[test]
fn strata_count_by_their_compliers_and_not_by_the_instruments_spread() {
    let data = table(["w", "z", "x", "y"], 60_000, 1, |draws| {
        let (w, rank) = (draws.coin(), draws.0.random::<f64>());
        let z = f64::from(draws.0.random_bool(0.5 - 0.45 * w));
        let x = f64::from(rank < 0.2 + 0.6 * z);
        [w, z, x, 2.0 * w * x + w + rank + draws.normal() / 2.0]
    });
    let weighted = 2.0 * 0.0475 / (0.0475 + 0.25);
    let found = [
        json!({"covariates": ["w"]}),
        json!({"fixed_effects": ["w"]}),
    ]
    .map(|changes| estimate(&data, changes));
    assert_near(found.into(), (1.0, weighted), 0.06);
}

#[test]
fn one_instrument_gives_two_stage_least_squares_and_anderson_and_rubins_set() {
    let data = instrumented(2_000, 2, |x, c| x + c);
    let report = compliers(
        &data,
        json!({"estimand": {"type": "slope", "population": "compliers"}, "at": null, "versus": null}),
    );
    let (effect, linear) = (&report.effects[0], report.comparisons);
    let slope = linear.two_stage.unwrap()["x"].estimate;
    assert_near(
        (bounds(effect).0, effect.two_stage.unwrap()),
        (slope, slope),
        1e-9,
    );
    assert_near(
        interval(effect),
        linear.anderson_rubin.unwrap().robust.unwrap()[0].ends(),
        5e-4,
    );
}

/// Each row's prediction of `target` from a regression on `columns` that is fitted to the rows of other units.
fn predicted_by_others(
    columns: &Matrix,
    target: &[f64],
    weights: &[f64],
    unit: &[f64],
) -> Vec<f64> {
    let predict = |row: usize| {
        let kept: Vec<f64> = (0..unit.len())
            .map(|other| weights[other] * f64::from(unit[other] != unit[row]))
            .collect();
        let weighted = columns.to_weighted(&kept);
        let slopes = Cholesky::of(&weighted.cross(columns))
            .inverse()
            .apply(&weighted.apply(target));
        dot(&slopes, &columns.column(row))
    };
    (0..unit.len()).map(predict).collect()
}

#[test]
fn several_instruments_give_what_refitting_without_each_unit_gives() {
    const ROWS: usize = 240;
    let (data, judges) = with_indicators(courts(ROWS, 12, 3), "g", 12);
    let (mut data, courts) = with_indicators(data, "court", 3);
    let counted = |name, value: fn(usize) -> usize| {
        Column::numbers(name, (0..ROWS).map(|row| value(row) as f64).collect())
    };
    data.columns.extend([
        counted("one", |_| 1),
        counted("row", |row| row),
        counted("day", |row| row % 15),
        counted("size", |row| 1 + row % 7),
    ]);
    let matrix =
        |names: &[String]| Matrix::from_rows(ROWS, names.iter().map(|name| numbers(&data, name)));
    let controls = matrix(&[&courts[..], &["one".into()]].concat());
    let all = Matrix::stack(&[&controls, &matrix(&judges), &matrix(&["z".into()])]);
    let [x, y, weights] = ["x", "y", "size"].map(|name| numbers(&data, name));
    for (unit, cluster) in [("row", None), ("day", Some("day"))] {
        let [with, without] = [&all, &controls]
            .map(|columns| predicted_by_others(columns, x, weights, numbers(&data, unit)));
        let index: Vec<f64> = with.iter().zip(without).map(|(a, b)| a - b).collect();
        let weighted = controls.to_weighted(weights);
        let fitted = controls.combine(
            &Cholesky::of(&weighted.cross(&controls))
                .inverse()
                .apply(&weighted.apply(&index)),
        );
        let k: Vec<f64> = (0..ROWS)
            .map(|row| weights[row] * (index[row] - fitted[row]))
            .collect();
        let design = json!({"type": "instrument", "instruments": ["g", "z"]});
        let request = json!({"design": design, "fixed_effects": ["court"], "weight": "size", "cluster": cluster});
        let found = estimate(&labelled(data.clone(), &["g"]), request);
        assert!(
            (found - dot(&k, y) / dot(&k, x)).abs() < 1e-5,
            "{unit}: {found}"
        );
    }
}

#[test]
fn many_weak_judges_are_covered() {
    for pull in [0.0, 0.3] {
        let sample = |seed| {
            let data = table(["z", "x", "y"], 600, seed, |draws| {
                let (judge, hidden) = (f64::from(draws.0.random_range(0..100)), draws.normal());
                let x = pull * 2.0 * (7.0 * judge).sin() + hidden;
                [judge, x, x + hidden + draws.normal() / 2.0]
            });
            labelled(data, &["z"])
        };
        assert!(covered(1.0, json!({}), sample) >= 184, "{pull}");
    }
}

#[test]
fn an_event_that_one_arm_never_saw_still_has_an_error() {
    let sample = |seed| {
        let mut row = 0;
        table(["z", "x", "y"], 600, seed, |draws| {
            row += 1;
            let z = draws.coin();
            let x = z * f64::from(draws.0.random_bool(0.8));
            [z, x, f64::from(row == 1 || draws.0.random_bool(0.012 * x))]
        })
    };
    assert!(covered(0.012, json!({}), sample) >= 188);
}

#[test]
fn what_has_no_compliers_is_refused() {
    let data = labelled(courts(300, 10, 4), &["g"]);
    let judges = json!({"type": "instrument", "instruments": ["g"]});
    for (changes, field) in [
        (
            json!({"design": {"type": "confounded"}}),
            "estimand.population",
        ),
        (json!({"treatments": ["x", "w"]}), "treatments"),
        (json!({"versus": null}), "versus"),
        (
            json!({"estimand": {"type": "mean", "population": "compliers", "scale": "ratio"}}),
            "estimand.scale",
        ),
        (
            json!({"assume": {"max_confounding": 1}}),
            "assume.max_confounding",
        ),
        (json!({"method": {"type": "convex"}}), "method.type"),
        (json!({"design": judges, "cluster": "g"}), "cluster"),
    ] {
        assert_eq!(refused(try_compliers(&data, changes)), field);
    }
}

#[test]
fn an_impossible_effect_is_rejected() {
    let data = table(["z", "x", "y"], 4_000, 5, |draws| {
        let z = draws.coin();
        let x = f64::from(draws.0.random_bool(0.1 + 0.2 * z));
        [z, x, f64::from(draws.0.random_bool(0.05 + 0.9 * z))]
    });
    let report = compliers(&data, json!({}));
    assert!(
        report.effects[0].interval.is_none() && report.warning_details[0].code == "design_refuted"
    );
    let ladder = job(&data, json!({"method": {"type": "auto"}})).ladder;
    assert!(ladder.iter().all(|rung| !rung.title.contains("compliers")));
}

#[test]
fn a_small_panel_with_nothing_to_learn_stays_near_two_stage_least_squares() {
    let distance = |seed| {
        let mut row = 0;
        let data = table(["state", "w", "z", "x", "y"], 96, seed, |draws| {
            let (w, z, hidden) = (draws.normal(), draws.normal(), draws.normal());
            let x = 2.0 * z + w + hidden;
            row += 1;
            [
                f64::from((row - 1) / 2),
                w,
                z,
                x,
                x + w + hidden + draws.normal(),
            ]
        });
        let request = json!({"covariates": ["w"], "fixed_effects": ["state"], "cluster": "state"});
        let report = compliers(&data, request);
        let fit = report.comparisons.two_stage.unwrap()["x"];
        (bounds(&report.effects[0]).0 - fit.estimate).abs() / fit.std_error
    };
    assert!((0..20).map(distance).sum::<f64>() / 20.0 < 0.5);
}
