//! An instrument's two models, the curvature budget and the ladder.

use causal_bounds_core::data::table::{Column, Table};
use causal_bounds_core::spec::Status;
use serde_json::{Value, json};

use crate::support::*;

fn textbook() -> Value {
    json!({"assume": linear(json!({"homogeneous_effects": true}))})
}

#[test]
fn the_textbook_job_is_the_wald_ratio_with_anderson_and_rubins_set() {
    let data = table(["z", "x", "y"], 5_000, 1, |draws| {
        let (z, c) = (draws.coin(), draws.normal());
        let x = 0.2 * z + c + draws.normal();
        [z, x, x + 2.0 * c + draws.normal()]
    });
    let [z, x, y] = ["z", "x", "y"].map(|name| numbers(&data, name));
    let (report, ratio) = (job(&data, textbook()), covariance(z, y) / covariance(z, x));
    assert_near(bounds(&report.effects[0]), (ratio, ratio), 1e-9);
    // Ours is that set, lengthened on its short side to Wald's interval.
    let set = report.comparisons.anderson_rubin.unwrap().robust.unwrap()[0].ends();
    let wald = ratio + 1.96 * report.comparisons.two_stage.unwrap()["x"].std_error;
    assert_near(
        interval(&report.effects[0]),
        (set.0, set.1.max(wald)),
        0.01 * (set.1 - set.0),
    );
}

#[test]
fn the_default_covers_whichever_model_holds() {
    let sample = |compliance: f64, differing: f64, seed| {
        table(["z", "x", "y"], 3_000, seed, |draws| {
            let (z, c) = (draws.normal(), draws.normal());
            let x = (1.0 + compliance * draws.normal()) * z + c + draws.normal() / 2.0;
            [z, x, x * (1.0 + differing * c) + 2.0 * c + draws.normal()]
        })
    };
    for (compliance, differing) in [(0.5, 0.0), (0.0, 0.5)] {
        assert!(
            coverage(20, (1.0, 1.2), &json!({}), |seed| sample(
                compliance, differing, seed
            )) >= 0.9
        );
    }
}

/// With g = b·x + c·x²/2 and |c| ≤ M, a two-valued instrument shows b + c·m alone, where m is the dose midway
/// between its arms. So the slope at x is open by at least M·|x − m| either way, and more for other curves.
#[test]
fn a_two_valued_instrument_gives_a_range_in_proportion_to_the_budget() {
    let data = table(["z", "x", "y"], 20_000, 2, |draws| {
        let (z, c) = (draws.coin(), draws.normal());
        let x = 2.0 * z - 1.0 + c;
        [z, x, x + c + draws.normal()]
    });
    let half_width = |budget: f64| {
        let assume = json!({"homogeneous_effects": true, "max_curvature": {"x": budget}});
        let (lower, upper) = bounds(&effect(
            &data,
            json!({"at": [{"x": 2}], "versus": {"x": 1}, "assume": assume}),
        ));
        (upper - lower) / 2.0
    };
    assert!(half_width(0.0) < 1e-4);
    assert!(
        (0.15..0.3).contains(&half_width(0.1)),
        "{}",
        half_width(0.1)
    );
    assert!((half_width(0.2) / half_width(0.1) - 2.0).abs() < 0.02);
}

#[test]
fn a_curvature_that_the_instrument_refutes_is_rejected() {
    let data = instrumented(5_000, 3, |x, c| x * x / 2.0 + c);
    let with = |budget: f64| effect(&data, json!({"assume": {"max_curvature": {"x": budget}}}));
    assert_eq!(with(0.3).status, Status::Rejected);
    assert!(with(1.2).interval.unwrap().contains(0.5));
}

#[test]
fn each_rung_and_each_curvature_is_its_own_job_and_the_headline_their_hull() {
    let data = table(["w", "z", "x", "y"], 1_000, 4, |draws| {
        let (w, z, c) = (draws.normal(), draws.normal(), draws.normal());
        let x = z + w + c;
        [w, z, x, x.tanh() + w.abs() + c + draws.normal()]
    });
    let report = job(&data, json!({"covariates": ["w"]}));
    let rungs: Vec<_> = report
        .ladder
        .iter()
        .map(|rung| interval(&rung.effects[0]))
        .collect();
    assert_eq!(
        interval(&report.effects[0]),
        (rungs[0].0.min(rungs[1].0), rungs[0].1.max(rungs[1].1))
    );
    assert_eq!(rungs.len(), 3);
    for (rung, shown) in report.ladder.iter().zip(rungs) {
        let mut changes = json!(rung.change);
        changes["covariates"] = json!(["w"]);
        assert_near(interval(&effect(&data, changes)), shown, 1e-9);
    }
    let tables = job(&data, json!({})).sensitivity;
    let step = tables
        .iter()
        .find(|table| table.budget == "max_curvature")
        .unwrap()
        .steps[6];
    let alone = effect(
        &data,
        json!({"assume": {"max_curvature": {"x": step.value}}}),
    );
    assert_near(interval(&alone), step.interval.unwrap().ends(), 1e-9);
}

#[test]
fn many_weak_instruments_do_not_pull_the_answer_to_least_squares() {
    const MARKERS: usize = 30;
    let names: [String; MARKERS + 2] = std::array::from_fn(|at| {
        ["x", "y"]
            .get(at)
            .map_or(format!("g{at}"), |name| name.to_string())
    });
    let sample = |seed| {
        table(names.each_ref().map(String::as_str), 2_000, seed, |draws| {
            let mut row: [f64; MARKERS + 2] = std::array::from_fn(|_| draws.coin());
            let c = draws.normal();
            row[0] = 0.1 * row[2..].iter().sum::<f64>() + c + draws.normal() / 2.0;
            row[1] = row[0] + 2.0 * c + draws.normal();
            row
        })
    };
    // Two-stage least squares is off by about two of its standard errors here.
    for model in ["homogeneous_effects", "rank_invariance"] {
        let request = json!({"design": {"type": "instrument", "instruments": names[2..]}, "assume": linear(json!({model: true}))});
        assert!(
            coverage(40, (1.0, 3.0), &request, sample) >= 0.875,
            "{model}"
        );
    }
}

#[test]
fn a_cluster_with_most_of_the_rows_does_not_hide_its_error() {
    let sample = |seed| {
        let mut data = instrumented(1_000, seed, |x, c| x + c);
        let site = (0..1_000).map(|row| f64::from(if row < 900 { 20 } else { row % 20 }));
        data.columns.push(Column::numbers("site", site.collect()));
        data
    };
    let request = json!({"cluster": "site", "assume": textbook()["assume"], "confidence": 0.9});
    assert!(coverage(60, (1.0, 4.0), &request, sample) >= 0.85);
}

#[test]
fn a_slope_is_the_average_derivative() {
    // x has mean 0, so the mean slope of x + x²/4 is 1.
    let sample = |seed| instrumented(3_000, seed, |x, c| x + x * x / 4.0 + c);
    let request = json!({"estimand": {"type": "slope"}, "at": null, "versus": null});
    assert!(coverage(20, (1.0, 0.5), &request, sample) >= 0.9);
}

#[test]
fn a_slope_under_a_shape_follows_the_treatments_units() {
    let ends = |unit: f64| {
        let data = table(["z", "x", "y"], 1_000, 1, |draws| {
            let (z, c) = (draws.normal(), draws.normal());
            let x = z + c + draws.normal();
            [z, unit * x, x + c + draws.normal()]
        });
        let request = json!({
            "estimand": {"type": "slope"}, "at": null, "versus": null,
            "assume": {"monotone": {"x": "increasing"}}, "sensitivity": false,
        });
        let (lower, upper) = interval(&effect(&data, request));
        (lower * unit, upper * unit)
    };
    let (lower, upper) = ends(1.0);
    assert!(lower < 1.0 && 1.0 < upper);
    assert_near(ends(1e7), (lower, upper), 1e-4);
}

#[test]
fn a_line_that_leaves_what_a_probability_allows_is_rejected() {
    let data = table(["z", "x", "y"], 2_000, 1, |draws| {
        let (z, c) = (draws.normal(), draws.normal());
        [z, z + c, f64::from(z + draws.normal() > 0.0)]
    });
    let assume =
        json!({"homogeneous_effects": true, "response": {"type": "polynomial", "degree": 1}});
    let report = job(
        &data,
        json!({"at": [{"x": 0}, {"x": 4}], "versus": null, "assume": assume}),
    );
    assert_eq!(report.effects[0].status, Status::Bounded);
    assert_eq!(report.effects[1].status, Status::Rejected);
}

#[test]
fn a_treatment_of_three_labels_is_answered() {
    let drawn = table(["z", "x", "y"], 4_000, 5, |draws| {
        let (offer, c) = (draws.coin() + draws.coin(), draws.normal());
        let taken = if c > -0.5 { offer } else { 0.0 };
        [
            offer,
            taken,
            2.0 * f64::from(taken == 1.0) - f64::from(taken == 2.0) + c + draws.normal(),
        ]
    });
    let labelled = |name| {
        let cells = numbers(&drawn, name)
            .iter()
            .map(|&code| ["none", "pill", "diet"][code as usize]);
        Column::labels(name, &cells.collect::<Vec<_>>())
    };
    let data = Table::new([labelled("z"), labelled("x"), drawn.columns[2].clone()]).unwrap();
    let report = job(
        &data,
        json!({"at": [{"x": "pill"}], "versus": {"x": "none"}, "confidence": 0.99}),
    );
    assert!(report.effects[0].interval.unwrap().contains(2.0));
    let (lower, upper) = interval(&report.ladder[1].effects[0]);
    assert!(
        lower < 2.0 && 2.0 < upper && upper - lower < 0.6,
        "{lower} {upper}"
    );
    let design = json!({"type": "confounded"});
    let manski = effect(
        &data,
        json!({"design": design, "at": [{"x": "pill"}], "versus": {"x": "none"}}),
    );
    let design = json!({"type": "mediator", "mediators": ["m"]});
    let m = numbers(&drawn, "y")
        .iter()
        .zip(0..)
        .map(|(y, row)| y + f64::from(row).sin());
    let mut mediated = data.clone();
    mediated.columns.push(Column::numbers("m", m.collect()));
    let through = effect(
        &mediated,
        json!({"design": design, "at": [{"x": "pill"}], "versus": {"x": "none"}, "assume": {"max_confounding": 1}}),
    );
    assert!(through.status == Status::Bounded && through.bounds.unwrap().contains(2.0));
    assert!(manski.bounds.unwrap().contains(2.0) && manski.status == Status::Bounded);
}

#[test]
fn fixed_effects_are_absorbed_in_every_design() {
    let mut row = 0.0_f64;
    let data = table(["firm", "z", "x", "y"], 2_000, 6, |draws| {
        let firm = (row / 4.0).floor();
        row += 1.0;
        let (level, z) = ((7.0 * firm).sin(), draws.normal());
        let x = z + 2.0 * level + draws.normal();
        [firm, z + level, x, x + 3.0 * level + draws.normal()]
    });
    for mut request in [
        textbook(),
        json!({"design": {"type": "confounded"}, "assume": linear(json!({"max_confounding": 0}))}),
    ] {
        request["fixed_effects"] = json!(["firm"]);
        let report = job(&data, request);
        let within = report
            .comparisons
            .two_stage
            .or(report.comparisons.ols)
            .unwrap()["x"];
        assert_near(
            bounds(&report.effects[0]),
            (within.estimate, within.estimate),
            within.std_error,
        );
        assert_near(interval(&report.effects[0]), (1.0, 1.0), 0.12);
    }
}

#[test]
fn covariates_that_fix_the_treatment_are_named_as_the_cause() {
    let data = table(["w", "z", "x", "y"], 500, 7, |draws| {
        let w = draws.normal();
        [w, draws.normal(), 2.0 * w + 1.0, w + draws.normal()]
    });
    let report = job(&data, json!({"covariates": ["w"]}));
    let codes: Vec<_> = report
        .warning_details
        .iter()
        .map(|warning| warning.code.as_str())
        .collect();
    assert!(
        codes.contains(&"covariates_fix_treatment") && !codes.contains(&"weak_instruments"),
        "{codes:?}"
    );
    assert_eq!(report.effects[0].status, Status::Unbounded);
}
