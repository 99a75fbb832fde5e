//! Searches against closed forms and known truths.

use causal_bounds_core::simulate::Scenario;
use causal_bounds_core::spec::Status;
use serde_json::json;

use crate::{assert_holds, assert_near, bounds, linear, run, simulate, warns};

/// The tolerance in the units of [`linear`]'s outcome.
fn room() -> f64 {
    0.2 * 6.0_f64.sqrt()
}

#[test]
fn the_two_norm_over_all_rows_reaches_the_known_optimum() {
    let method = json!({"norm": "l2", "support_points": 5000});
    let report = run(
        &linear(5000),
        json!({"at": [{"x": 0}, {"x": 2}], "method": method}),
    );
    for (effect, x) in [0.0_f64, 2.0].into_iter().enumerate() {
        let half = room() * (2.0 + x * x).sqrt();
        assert_near(bounds(&report, effect), (x - half, x + half), 0.1 * half);
        assert_eq!(report.effects[effect].status, Status::Attained);
        assert!(report.effects[effect].search.unwrap().constraint_gap <= 0.0);
    }
}

#[test]
fn a_contrast_is_bounded_as_one_quantity() {
    let method = json!({"norm": "l2", "support_points": 5000});
    let job = json!({"at": [{"x": 3}], "versus": {"x": 2}, "method": method});
    let expected = (1.0 - room(), 1.0 + room());
    assert_near(bounds(&run(&linear(5000), job), 0), expected, 0.06);
}

#[test]
fn without_the_audit_models_miss_most_rows_and_the_result_says_so() {
    let table = linear(3000);
    let report = |audit| {
        run(
            &table,
            json!({"method": {"audit": audit, "support_points": 10}}),
        )
    };
    let (audited, published) = (report(true), report(false));
    let gap = |report: &causal_bounds_core::spec::Report| {
        report.diagnostics["search"]["all_rows_gap"]
            .as_f64()
            .unwrap()
    };
    assert!(gap(&audited) < 0.21 && gap(&published) > 1.0);
    assert!(!warns(&audited, "not bounds"));
    assert!(warns(&published, "not bounds") && warns(&published, "The audit is off"));
}

#[test]
fn every_response_holds_a_curved_truth() {
    let table = simulate(["z", "x", "y"], 3000, |[z, c, e, ..]| {
        let x = 2.0 * z + c;
        [z, x, 0.3 * x * x + x + 2.0 * c + e]
    });
    for kind in [
        "auto",
        "polynomial",
        "spline",
        "neural",
        "adaptive",
        "gaussian_process",
    ] {
        let job = json!({"assume": {"response": {"type": kind}}, "method": {"rounds": 12}});
        assert_holds(bounds(&run(&table, job), 0), 1.3, 8.0);
    }
}

#[test]
fn auto_moves_to_a_network_when_a_quadratic_misses() {
    let table = simulate(["z", "x", "y"], 5000, |[z, c, e, ..]| {
        let x = 2.0 * z + c / 2.0;
        [z, x, 2.0 * x.sin() + c + e / 2.0]
    });
    let report = run(&table, json!({"assume": {"response": {"type": "auto"}}}));
    assert_eq!(report.settings["response"]["type"], "neural");
    assert_holds(bounds(&report, 0), 2.0 * 1.0_f64.sin(), 3.0);
}

#[test]
fn a_curved_covariate_does_not_pass_for_the_response() {
    let table = simulate(["z", "w", "x", "y"], 5000, |[z, c, e, w, _]| {
        let x = z + w + c;
        [z, w, x, 10.0 + x + c + 2.0 * w * w + e]
    });
    let job = json!({"covariates": ["w"], "assume": {"tolerance": 0.03}, "method": {"first_stage": "flow"}});
    assert_holds(bounds(&run(&table, job), 0), 13.0, 1.0);
}

#[test]
fn weights_choose_the_population() {
    let table = simulate(["z", "x", "y", "weight"], 5000, |[z, c, e, group, _]| {
        let (slope, weight) = if group > 0.0 { (3.0, 9.0) } else { (-1.0, 1.0) };
        [z, z + c, slope * (z + c) + c + e, weight]
    });
    let job = json!({"weight": "weight", "versus": {"x": 0}, "assume": {"tolerance": 0.05}});
    assert_holds(bounds(&run(&table, job), 0), 2.6, 1.0);
}

#[test]
fn the_variance_of_a_random_slope_is_recovered() {
    // The slope varies by 0.36 between hidden types and by 0.64 within them.
    let table = simulate(["z", "x", "y"], 10_000, |[z, c, e, own, _]| {
        let x = 2.0 * z + c;
        [z, x, x * (1.0 + 0.6 * c + 0.8 * own) + e]
    });
    let job = json!({
        "estimand": {"type": "effect_variance"},
        "at": [{"x": 2}],
        "versus": {"x": 0},
        "assume": {"tolerance": 0.05},
    });
    assert_holds(bounds(&run(&table, job), 0), 4.0, 4.0);
}

/// Everyone's slope is the same. Slopes of variance 0.03 fit too: with x² under 20 at every support point, they move
/// the outcome's variance over a range of 0.6, which is twice the tolerance.
#[test]
fn the_variance_of_a_far_effect_reaches_models_that_are_known_to_fit() {
    let job = json!({
        "estimand": {"type": "effect_variance"},
        "at": [{"x": 4}],
        "versus": {"x": 0},
        "assume": {"tolerance": 0.05},
    });
    let (lower, upper) = bounds(&run(&linear(5000), job), 0);
    assert!(lower < 0.01 && upper > 16.0 * 0.03, "{lower} to {upper}");
}

#[test]
fn a_mediator_with_nothing_assumed_is_flagged_as_unbounded() {
    let scenario = Scenario::named("lm-lin2-2d").unwrap();
    let report = run(
        &scenario.sample(2000, 1),
        json!({
            "design": {"type": "mediator", "mediators": ["m1", "m2"]},
            "treatments": ["x1", "x2"],
            "at": [{"x1": 1, "x2": 0}],
            "method": {"rounds": 9},
        }),
    );
    assert!(report.warnings[0].starts_with("These numbers are not bounds"));
    assert!(report.effects[0].search.unwrap().still_moving);
    assert_holds(bounds(&report, 0), scenario.truth(&[1.0, 0.0]), f64::MAX);
}

#[test]
fn a_two_valued_instrument_gets_a_line_and_cannot_limit_a_curve() {
    let table = simulate(["z", "x", "y"], 3000, |[z, c, e, ..]| {
        let x = 2.0 * z.signum() + c;
        [z.signum(), x, x + c + e]
    });
    let report = |kind| {
        run(
            &table,
            json!({"assume": {"response": {"type": kind}}, "method": {"rounds": 3}}),
        )
    };
    let auto = report("auto");
    assert_eq!(auto.settings["response"]["degree"], 1);
    assert!(!warns(&auto, "not bounds") && warns(&report("polynomial"), "not bounds"));
}

#[test]
fn a_large_study_is_thinned_and_says_so() {
    let report = run(&linear(60_000), json!({"method": {"rounds": 6}}));
    assert_holds(bounds(&report, 0), 1.0, 2.0);
    assert_eq!(report.rows_used, 60_000);
    assert!(
        report
            .assumptions
            .iter()
            .any(|text| text.contains("50000 rows"))
    );
}

#[test]
fn a_useless_instrument_is_flagged_and_a_strong_one_is_not() {
    let useless = simulate(["z", "x", "y"], 2000, |[z, c, e, ..]| [z, c, 2.0 * c + e]);
    let is_flagged = |table| warns(&run(&table, json!({"method": {"rounds": 1}})), "are weak");
    assert!(is_flagged(useless) && !is_flagged(linear(2000)));
}

#[test]
fn an_intervention_that_would_overflow_is_refused() {
    let request = crate::job(json!({"at": [{"x": 1}, {"x": 1e300}]}));
    let summary = causal_bounds_core::data::table::Summary::of(&linear(2000));
    let refusal = crate::plan(&request, &summary).err();
    assert!(refusal.unwrap().to_string().starts_with("at[1].x"));
}
