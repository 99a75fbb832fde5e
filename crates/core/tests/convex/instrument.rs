use causal_bounds_core::data::table::{Column, Table, Values};
use causal_bounds_core::simulate::SCENARIOS;
use causal_bounds_core::spec::Status;
use serde_json::json;

use crate::support::*;

#[test]
fn tolerance_reaches_the_optimum_over_all_functions() {
    let data = table(["z", "x", "y"], 40_000, 1, |draws| {
        let (z, c) = (draws.normal(), draws.normal());
        [z, 0.8 * z + 1.2 * c, 0.8 * z + 2.2 * c + draws.normal()]
    });
    let y = numbers(&data, "y");
    let report = job(
        &data,
        json!({"at": [{"x": 0}, {"x": 1.5}], "versus": null, "assume": linear(json!({"tolerance": 0.05, "rank_invariance": true}))}),
    );
    for (effect, x) in report.effects.iter().zip([0.0, 1.5]) {
        let exact = 0.05 * covariance(y, y).sqrt() * f64::sqrt(1.0 + (x * x + 1.44) / 0.64);
        let (lower, upper) = bounds(effect);
        assert!(
            ((upper - lower) / 2.0 / exact - 1.0).abs() < 0.04,
            "{lower} {upper} {exact}"
        );
    }
}

#[test]
fn the_papers_scenarios_lie_inside_their_intervals() {
    for scenario in SCENARIOS
        .iter()
        .filter(|scenario| scenario.name.starts_with("iv"))
    {
        let mut request = serde_json::to_value(scenario.request()).unwrap();
        (request["at"], request["versus"], request["confidence"]) =
            (json!(null), json!(null), json!(0.999));
        for effect in job(&scenario.sample(3_000, 2), request).effects {
            let point: Vec<f64> = effect
                .at
                .values()
                .map(|level| level.number().unwrap())
                .collect();
            assert!(
                effect.interval.unwrap().contains(scenario.truth(&point)),
                "{}: {effect:?}",
                scenario.name
            );
        }
    }
}

#[test]
fn intervals_cover_without_being_wasteful() {
    let sample = |seed| instrumented(1_000, seed, |x, c| x * (1.0 + c / 2.0) + 2.0 * c);
    let share = coverage(
        150,
        (1.0, 0.6),
        &json!({"confidence": 0.8, "assume": linear(json!({"rank_invariance": true}))}),
        sample,
    );
    assert!((0.75..0.9).contains(&share), "{share}");
}

#[test]
fn weak_instruments_cover_and_useless_ones_say_nothing() {
    let sample = |strength: f64, seed| {
        table(["z", "x", "y"], 600, seed, |draws| {
            let (z, c) = (draws.normal(), draws.normal());
            let x = strength * z + c + 0.2 * draws.normal();
            [z, x, x + 4.0 * c + draws.normal()]
        })
    };
    let request = json!({"assume": linear(json!({}))});
    assert!(coverage(80, (1.0, 15.0), &request, |seed| sample(0.25, seed)) >= 0.9);
    let is_open = |seed: &u64| {
        interval(&effect(&sample(0.0, *seed), request.clone()))
            .1
            .is_infinite()
    };
    assert!((0..40).filter(is_open).count() >= 35);
}

#[test]
fn a_heaped_treatment_does_not_bias_the_answer() {
    let sample = |seed| {
        table(["z", "x", "y"], 3_000, seed, |draws| {
            let (z, c) = (draws.normal(), draws.normal());
            let x = (z + c + draws.normal() / 2.0).max(0.0);
            [z, x, x + 2.0 * c + draws.normal()]
        })
    };
    assert!(
        coverage(
            30,
            (1.0, 1.5),
            &json!({"assume": {"rank_invariance": true}}),
            sample
        ) >= 0.9
    );
}

#[test]
fn a_two_valued_instrument_leaves_the_bend_to_the_budget() {
    let data = table(["z", "x", "y"], 4_000, 3, |draws| {
        let (z, c) = (draws.coin(), draws.normal());
        let x = z + (1.0 + z / 2.0) * (c + draws.normal());
        [z, x, x + c + draws.normal()]
    });
    let report = job(&data, json!({}));
    assert_eq!(report.effects[0].status, Status::Bounded);
    let (lower, upper) = bounds(&report.effects[0]);
    assert!(upper - lower > 0.01, "{lower} {upper}");
    assert!(
        report
            .assumptions
            .iter()
            .any(|text| text.contains("`assume.max_curvature`"))
    );
    for response in [
        json!({"type": "polynomial", "degree": 2}),
        json!({"type": "spline"}),
    ] {
        let effect = effect(&data, json!({"assume": {"response": response}}));
        assert_eq!(
            (effect.status, bounds(&effect)),
            (Status::Unbounded, (f64::NEG_INFINITY, f64::INFINITY))
        );
    }
}

#[test]
fn one_instrument_cannot_identify_two_treatments() {
    let data = table(["z", "x", "x2", "y"], 4_000, 4, |draws| {
        let (z, c) = (draws.normal(), draws.normal());
        let (x, x2) = (z + c + draws.normal(), z + draws.normal());
        [z, x, x2, x + x2 + c]
    });
    assert_eq!(
        effect(&data, json!({"treatments": ["x", "x2"]})).status,
        Status::Unbounded
    );
}

#[test]
fn instruments_that_disagree_are_rejected_until_one_may_act_directly() {
    let data = table(["z", "z2", "x", "y"], 4_000, 5, |draws| {
        let (z, z2, c) = (draws.normal(), draws.normal(), draws.normal());
        let x = z + z2 + c + draws.normal();
        [z, z2, x, x + z2 + c + draws.normal()]
    });
    let design = json!({"type": "instrument", "instruments": ["z", "z2"]});
    let refuted = effect(&data, json!({"design": design}));
    assert_eq!(
        (refuted.status, refuted.bounds, refuted.interval),
        (Status::Rejected, None, None)
    );
    let allowed = effect(
        &data,
        json!({"design": design, "assume": {"direct_effect": {"z2": [0, 1.5]}}}),
    );
    assert!(allowed.bounds.unwrap().contains(1.0));
}

#[test]
fn counts_are_repeated_rows_and_order_and_units_do_not_matter() {
    let mut data = instrumented(600, 6, |x, c| x.tanh() + c);
    let counts: Vec<f64> = (0..600).map(|row| (1 + row % 3) as f64).collect();
    let repeated = |(name, factor): (&str, f64)| {
        let values = numbers(&data, name).iter().zip(&counts).rev();
        Column::numbers(
            name,
            values
                .flat_map(|(value, &count)| vec![factor * value; count as usize])
                .collect(),
        )
    };
    let long = Table {
        columns: [("z", -3.0), ("x", 1.0), ("y", 1e-6)].map(repeated).into(),
    };
    data.columns.push(Column::numbers("n", counts));
    let (lower, upper) = interval(&effect(&long, json!({})));
    assert_near(
        interval(&effect(&data, json!({"count": "n"}))),
        (1e6 * lower, 1e6 * upper),
        1e-6,
    );
}

#[test]
fn copies_within_a_cluster_add_no_precision() {
    let data = instrumented(500, 7, |x, c| x + c);
    let copied = |name| Column::numbers(name, numbers(&data, name).repeat(8));
    let mut long = Table {
        columns: ["z", "x", "y"].map(copied).into(),
    };
    long.columns.push(Column::numbers(
        "id",
        (0..4_000).map(|row| f64::from(row % 500)).collect(),
    ));
    let width = |table, cluster: Option<&str>| {
        let (lower, upper) = interval(&effect(
            table,
            json!({"cluster": cluster, "assume": linear(json!({}))}),
        ));
        upper - lower
    };
    assert!((width(&long, Some("id")) / width(&data, None) - 1.0).abs() < 0.1);
    assert!(width(&long, None) < 0.5 * width(&data, None));
}

#[test]
fn labels_are_adjusted_for_and_define_subgroups() {
    let mut data = table(["g", "z", "x", "y"], 6_000, 8, |draws| {
        let (g, c) = (draws.coin() + draws.coin(), draws.normal());
        let z = g + draws.normal();
        let x = z + c + draws.normal();
        [
            g,
            z,
            x,
            x * if g == 2.0 { 3.0 } else { 1.0 } + 5.0 * f64::from(g == 1.0) + c + draws.normal(),
        ]
    });
    let codes = numbers(&data, "g").iter().map(|&g| g as u32).collect();
    data.columns[0].values = Values::Labels {
        codes,
        labels: ["east", "north", "south"].map(String::from).into(),
    };
    for (given, truth) in [
        (json!({}), 1.5),
        (json!({"g": "South"}), 3.0),
        (json!({"g": "east"}), 1.0),
    ] {
        let effect = effect(
            &data,
            json!({"covariates": ["g"], "given": given, "assume": linear(json!({})), "confidence": 0.99}),
        );
        let (lower, upper) = interval(&effect);
        assert!(
            lower < truth && truth < upper && upper - lower < 0.5,
            "{effect:?}"
        );
    }
}

#[test]
fn a_heaped_treatment_may_have_differing_effects() {
    let sample = |seed| {
        table(["z", "x", "y"], 3_000, seed, |draws| {
            let (z, c) = (draws.normal(), draws.normal());
            let x = (z + c + draws.normal() / 2.0 + 1.0).max(0.0);
            [z, x, x * (1.0 + c / 2.0) + 2.0 * c + draws.normal()]
        })
    };
    // Two-stage least squares misses this mean by several of its standard errors.
    assert!(
        coverage(
            20,
            (3.0, 5.0),
            &json!({"at": [{"x": 3}], "versus": null}),
            sample
        ) >= 0.9
    );
}
