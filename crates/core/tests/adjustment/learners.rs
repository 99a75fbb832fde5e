use causal_bounds_core::control::Control;
use causal_bounds_core::data::study::Study;
use causal_bounds_core::data::table::{Column, Table};
use causal_bounds_core::regression::crossfit::{Crossfit, Predictions};
use serde_json::{Value, json};

use crate::support::*;

fn predict(table: &Table, target: &str, changes: Value) -> Predictions {
    let (request, control) = (request(changes), Control::default());
    let study = Study::new(&request, table.clone()).unwrap();
    let learners = Crossfit::new(&study, &request.covariates, &control).unwrap();
    learners
        .predict(study.numbers(target).unwrap(), None, &control)
        .unwrap()
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    (a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / a.len() as f64).sqrt()
}

fn stepped(rows: usize) -> Table {
    table(
        ["a", "b", "g", "mean", "chance", "x", "y"],
        rows,
        1,
        |draws| {
            let (a, b, g) = (draws.normal(), draws.normal(), draws.below(50));
            let mean = 2.0 * f64::from(a > 0.5 && b < 0.0) + b.sin() + (g % 3.0) / 2.0;
            let chance = logistic(mean - 1.0);
            [
                a,
                b,
                g,
                mean,
                chance,
                draws.coin(chance),
                mean + draws.normal(),
            ]
        },
    )
}

fn with_labels(table: &Table, name: impl Fn(f64) -> String) -> Table {
    let labels: Vec<String> = numbers(table, "g").iter().map(|&g| name(g)).collect();
    let mut table = table.clone();
    table.columns[2] = Column::labels("g", &labels);
    table
}

#[test]
fn steps_curves_and_labels_are_learned_and_better_from_more_rows() {
    let table = with_labels(&stepped(4_000), |g| format!("g{g}"));
    for (target, truth, most) in [("y", "mean", 0.27), ("x", "chance", 0.095)] {
        let predictions = predict(&table, target, json!({"covariates": ["a", "b", "g"]}));
        let error = distance(&predictions.full, numbers(&table, truth));
        assert!(error < most, "{target}: {error}");
        assert_eq!(predictions.quarters.len(), 4);
        for quarter in &predictions.quarters {
            assert!(distance(quarter, numbers(&table, truth)) > error);
        }
    }
}

#[test]
fn no_row_predicts_itself() {
    let table = table(["a", "b", "x", "y"], 1_000, 2, |draws| {
        [(); 4].map(|()| draws.normal())
    });
    let predictions = predict(&table, "y", json!({"covariates": ["a", "b"]}));
    assert!(distance(&predictions.full, &[0.0; 1_000]) < 0.12);
}

#[test]
fn order_units_and_spelling_change_nothing() {
    let plain = stepped(800);
    let first = predict(
        &with_labels(&plain, |g| format!("g{g}")),
        "y",
        json!({"covariates": ["a", "b", "g"]}),
    );
    let mut other = with_labels(&plain, |g| format!("h{}", 100.0 - g));
    other.columns[0] = Column::numbers(
        "a",
        numbers(&plain, "a").iter().map(|a| 1e3 * a + 7.0).collect(),
    );
    let other = other.select_rows(&(0..800).rev().collect::<Vec<_>>());
    let mut second = predict(&other, "y", json!({"covariates": ["g", "b", "a"]}));
    second.full.reverse();
    assert!(distance(&first.full, &second.full) < 1e-5);
}

#[test]
fn one_wild_value_costs_the_other_rows_little() {
    let mut table = table(["w", "x", "y"], 2_000, 3, |draws| {
        let w = draws.normal();
        [w, draws.normal(), w + draws.normal()]
    });
    let truth = numbers(&table, "w").to_vec();
    table.columns[0] = Column::numbers("w", [&[999_999_999.0], &truth[1..]].concat());
    let predictions = predict(&table, "y", json!({"covariates": ["w"]}));
    let error = distance(&predictions.full[1..], &truth[1..]);
    // A line through the raw values would be flat, and err by 1.
    assert!(error < 0.15, "{error}");
    assert!(predictions.full[0].abs() < 6.0);
}

#[test]
fn full_cells_give_their_own_means() {
    let table = table(["w", "x", "y"], 200, 4, |draws| {
        [draws.coin(0.5), draws.normal(), draws.normal()]
    });
    let predictions = predict(&table, "y", json!({"covariates": ["w"]}));
    let (w, y) = (numbers(&table, "w"), numbers(&table, "y"));
    let cell: Vec<f64> = (0..200)
        .filter(|&row| w[row] == w[0])
        .map(|row| y[row])
        .collect();
    assert!((predictions.full[0] - cell.iter().sum::<f64>() / cell.len() as f64).abs() < 1e-12);
    assert!(predictions.quarters.is_empty());
}

/// Neither factor shows a trend, and 800 rows cannot afford all 300 products.
#[test]
fn one_product_among_many_covariates_is_learned() {
    let names: [String; 27] = std::array::from_fn(|column| match column {
        25 => "x".into(),
        26 => "y".into(),
        _ => format!("w{column}"),
    });
    let (share, width) = coverage(10, 1.0, |seed| {
        let table = table(names.each_ref().map(String::as_str), 800, seed, |draws| {
            let mut row = [(); 27].map(|()| draws.normal());
            row[25] = draws.coin(logistic(row[3] * row[11] / 2.0));
            row[26] += row[25] + 2.0 * row[3] * row[11];
            row
        });
        effect(
            &table,
            json!({"covariates": &names[..25], "sensitivity": false}),
        )
    });
    assert!(share >= 0.9 && width < 0.7, "{share}, {width}");
}
