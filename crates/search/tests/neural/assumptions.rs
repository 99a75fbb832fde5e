//! Assumptions against closed forms. Unless a test says otherwise, the effect is the mean slope,
//! which the data and the tolerance alone put at 1 ± 0.49.

use causal_bounds_core::simulate::Scenario;
use causal_bounds_core::spec::{Report, Status};
use serde_json::{Value, json};

use crate::{assert_holds, assert_near, bounds, linear, run, warns};

fn slope(assume: Value) -> Report {
    let method = json!({"norm": "l2", "support_points": 4000});
    run(
        &linear(4000),
        json!({"versus": {"x": 0}, "assume": assume, "method": method}),
    )
}

#[test]
fn a_slope_limit_cuts_one_side() {
    assert_near(
        bounds(&slope(json!({"max_slope": {"x": 1.2}})), 0),
        (0.51, 1.2),
        0.06,
    );
}

#[test]
fn a_slope_limit_that_excludes_the_best_fit_is_still_reached() {
    assert_near(
        bounds(&slope(json!({"max_slope": {"x": 0.7}})), 0),
        (0.51, 0.7),
        0.06,
    );
}

#[test]
fn a_small_tolerance_still_finds_its_way_inside_the_assumptions() {
    let free = bounds(&slope(json!({"tolerance": 0.02})), 0);
    let limit = free.0 + 0.03;
    let limited = slope(json!({"tolerance": 0.02, "max_slope": {"x": limit}}));
    assert_near(bounds(&limited, 0), (free.0, limit), 0.015);
}

#[test]
fn monotonicity_stops_the_effect_at_zero() {
    let report = slope(json!({"tolerance": 0.6, "monotone": {"x": "increasing"}}));
    assert_near(bounds(&report, 0), (0.0, 2.47), 0.1);
}

#[test]
fn a_false_assumption_gives_no_numbers() {
    let report = slope(json!({"monotone": {"x": "decreasing"}}));
    assert_eq!(report.effects[0].status, Status::Unconverged);
    assert!(report.effects[0].bounds.is_none() && warns(&report, "No model was found"));
}

#[test]
fn convexity_orders_the_slopes_on_either_side() {
    let job = |curvature: Value| {
        let assume = json!({"response": {"type": "polynomial"}, "curvature": curvature});
        bounds(
            &run(
                &linear(4000),
                json!({"at": [{"x": 3}], "versus": {"x": 2}, "assume": assume}),
            ),
            0,
        )
    };
    let (free, convex) = (job(json!({})), job(json!({"x": "convex"})));
    assert!(free.0 < 0.3 && convex.0 > 0.45, "{free:?} {convex:?}");
    assert_holds(convex, 1.0, free.1 - free.0);
}

#[test]
fn an_outcome_range_limits_a_confounded_effect() {
    let table = crate::simulate(["x", "y"], 3000, |[x, e, ..]| [x, 5.0 + e.tanh()]);
    let job = json!({"design": {"type": "confounded"}, "at": [{"x": 2}], "assume": {"outcome_range": [4, 6]}});
    let report = run(&table, job);
    let (lower, upper) = bounds(&report, 0);
    assert!(
        (3.99..4.5).contains(&lower) && (5.5..6.01).contains(&upper),
        "{lower} {upper}"
    );
    assert!(!warns(&report, "not bounds"));
}

#[test]
fn no_confounding_leaves_the_regression_slope() {
    let job = json!({
        "design": {"type": "confounded"},
        "versus": {"x": 0},
        "assume": {"max_confounding": 0},
        "method": {"norm": "l2", "support_points": 4000},
    });
    let half = 0.2 * (6.0_f64 / 2.0).sqrt();
    assert_near(
        bounds(&run(&linear(4000), job), 0),
        (1.5 - half, 1.5 + half),
        0.06,
    );
}

#[test]
fn a_confounding_budget_makes_a_mediator_finite() {
    let scenario = Scenario::named("lm-lin2-2d").unwrap();
    let job = json!({
        "design": {"type": "mediator", "mediators": ["m1", "m2"]},
        "treatments": ["x1", "x2"],
        "at": [{"x1": 1, "x2": 0}],
        "assume": {"max_confounding": 0.3},
    });
    let report = run(&scenario.sample(4000, 1), job);
    assert_holds(bounds(&report, 0), scenario.truth(&[1.0, 0.0]), 20.0);
    assert!(!warns(&report, "not bounds") && !report.effects[0].search.unwrap().still_moving);
}
