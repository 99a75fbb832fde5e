use causal_bounds_core::algebra::cholesky::{Cholesky, large_inverse};
use causal_bounds_core::algebra::matrix::Matrix;
use causal_bounds_core::control::Control;
use causal_bounds_core::data::table::{Column, Table};
use rand::RngExt;
use serde_json::{Value, json};

use crate::support::*;
use crate::{compliers, labelled, refused};

#[test]
fn estimates_and_errors_match_pyfixest() {
    let saved: Value = serde_json::from_str(include_str!("fixtures/pyfixest.json")).unwrap();
    let columns = saved["table"].as_object().unwrap().iter();
    let columns = columns
        .map(|(name, cells)| Column::numbers(name, serde_json::from_value(cells.clone()).unwrap()));
    let data = Table::new(columns).unwrap();
    for case in saved["cases"].as_array().unwrap() {
        let mut request = case["request"].clone();
        request["covariates"] = json!(["w"]);
        let report = compliers(&data, request);
        assert_eq!(
            (report.rows_used, report.rows_used + report.rows_dropped),
            (case["rows"].as_u64().unwrap(), 400)
        );
        for (name, ours) in [
            ("ols", report.comparisons.ols),
            ("two_stage", report.comparisons.two_stage),
        ] {
            let (ours, theirs) = (
                ours.unwrap()["x"],
                serde_json::from_value(case[name].clone()).unwrap(),
            );
            assert_near((ours.estimate, ours.std_error), theirs, 1e-6);
        }
    }
}

/// Judges `g` who each sit in a few neighbouring courts.
pub fn courts(rows: usize, judges: u32, seed: u64) -> Table {
    table(["g", "court", "w", "z", "x", "y"], rows, seed, |draws| {
        let g = draws.0.random_range(0..judges);
        let (court, g) = (
            f64::from((g + draws.0.random_range(0..12)) / 8),
            f64::from(g),
        );
        let (w, hidden, z) = (draws.normal(), draws.normal(), draws.normal());
        let x = (7.0 * g).sin() / 2.0 + z / 4.0 + court.cos() + w + hidden;
        [
            g,
            court,
            w,
            z,
            x,
            x + court.sin() + w + hidden + draws.normal(),
        ]
    })
}

/// With the indicators of all but the first of `count` values of a column, and their names.
pub fn with_indicators(mut data: Table, name: &str, count: u32) -> (Table, Vec<String>) {
    let values = numbers(&data, name).to_vec();
    let names: Vec<String> = (1..count).map(|value| format!("{name}{value}")).collect();
    for (name, value) in names.iter().zip(1..) {
        let indicator = values.iter().map(|&own| f64::from(own == f64::from(value)));
        data.columns
            .push(Column::numbers(name, indicator.collect()));
    }
    (data, names)
}

#[test]
fn absorbed_instruments_give_what_their_indicators_give() {
    let (data, indicators) = with_indicators(courts(3_000, 210, 1), "g", 210);
    let data = labelled(data, &["g"]);
    let [absorbed, written] = [json!(["g"]), json!(indicators)].map(|instruments| {
        let design = json!({"type": "instrument", "instruments": instruments});
        let found = compliers(&data, json!({"design": design, "fixed_effects": ["court"]}));
        let (linear, (lower, upper)) = (found.comparisons, interval(&found.effects[0]));
        let (fit, f) = (
            linear.two_stage.unwrap()["x"],
            linear.first_stage_f.unwrap()["x"],
        );
        [
            (fit.estimate, fit.std_error),
            (f.classical.unwrap(), linear.sargan_p.unwrap()),
            (lower, upper),
        ]
    });
    (absorbed.into_iter().zip(written))
        .for_each(|(absorbed, written)| assert_near(absorbed, written, 1e-6));
}

#[test]
fn a_covariate_that_is_the_cluster_is_read_as_labels() {
    let data = courts(500, 60, 2);
    let ols =
        |report: causal_bounds_core::spec::Report| report.comparisons.ols.unwrap()["x"].estimate;
    let meant = ols(compliers(
        &data,
        json!({"fixed_effects": ["court"], "cluster": "court"}),
    ));
    let request = json!({"covariates": ["court"], "cluster": "court"});
    assert_near(
        (
            ols(compliers(&data, request.clone())),
            ols(job(&data, request)),
        ),
        (meant, meant),
        1e-8,
    );
}

#[test]
fn a_covariate_that_the_labels_fix_changes_nothing() {
    let mut data = courts(500, 60, 3);
    let fixed = numbers(&data, "g")
        .iter()
        .zip(numbers(&data, "court"))
        .map(|(g, court)| g.sin() + court * court);
    data.columns.push(Column::numbers("fixed", fixed.collect()));
    let [without, with] = [json!(["w"]), json!(["w", "fixed"])].map(|covariates| {
        let report = compliers(
            &data,
            json!({"covariates": covariates, "fixed_effects": ["g", "court"]}),
        );
        let fit = report.comparisons.two_stage.unwrap()["x"];
        (fit.estimate, fit.std_error)
    });
    assert_near(with, without, 1e-8);
}

#[test]
fn singletons_are_left_out_until_none_is_left() {
    let mut data = courts(200, 10, 4);
    // The first row is alone in its court, and its going leaves the second alone with its judge.
    for (column, cells) in [(0, [50.0, 50.0]), (1, [60.0, 1.0])] {
        let mut values = numbers(&data, &data.columns[column].name).to_vec();
        values[..2].copy_from_slice(&cells);
        data.columns[column] = Column::numbers(data.columns[column].name.clone(), values);
    }
    let report = compliers(&data, json!({"fixed_effects": ["g", "court"]}));
    assert_eq!((report.rows_used, report.rows_dropped), (198, 2));
}

#[test]
fn the_robustness_value_solves_its_equation() {
    let data = instrumented(300, 5, |x, c| x / 4.0 + c);
    let (x, y) = (numbers(&data, "x"), numbers(&data, "y"));
    let explained = covariance(x, y).powi(2) / covariance(x, x) / covariance(y, y);
    let value = compliers(&data, json!({})).comparisons.ols.unwrap()["x"]
        .robustness_value
        .unwrap();
    assert!((value * value / (1.0 - value) - explained / (1.0 - explained)).abs() < 1e-9);
}

#[test]
fn what_cannot_be_honoured_is_refused() {
    let data = courts(200, 10, 6);
    for (changes, field) in [
        (json!({"fixed_effects": ["w"]}), "fixed_effects"),
        (json!({"fixed_effects": ["x"]}), "fixed_effects[0]"),
        (json!({"fixed_effects": ["judge"]}), "fixed_effects[0]"),
        (json!({"cluster": []}), "cluster"),
        (json!({"cluster": ["g", "G"]}), "cluster"),
        (json!({"cluster": ["g", "court", "w"]}), "cluster"),
    ] {
        assert_eq!(refused(crate::try_compliers(&data, changes)), field);
    }
}

#[test]
fn a_large_inverse_sets_aside_the_same_columns() {
    let data = table(["a", "b"], 600, 7, |draws| {
        [0; 2].map(|_| f64::from(draws.0.random_range(0..150)))
    });
    let indicator = |term: usize, row: usize| {
        f64::from(numbers(&data, ["a", "b"][term % 2])[row] == (term / 2) as f64)
    };
    let terms = Matrix::from_fn(300, 600, indicator);
    let gram = terms.cross(&terms);
    let large = large_inverse(gram.clone(), &gram.diagonal(), &Control::default()).unwrap();
    let gaps = large.plus(-1.0, &Cholesky::of(&gram).inverse());
    assert!(Cholesky::of(&gram).rank() < 300 && gaps.entries().iter().all(|gap| gap.abs() < 1e-7));
}
