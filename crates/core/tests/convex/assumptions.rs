use causal_bounds_core::simulate::Scenario;
use causal_bounds_core::spec::Status;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::*;

fn confounded(assume: Value) -> Value {
    json!({"design": {"type": "confounded"}, "assume": assume})
}

#[test]
fn a_confounding_budget_reaches_the_optimum_over_all_functions() {
    // With x standard normal and a line for each type, the cheapest way to shift the mean slope by 1
    // has a squared spread of 1 / E[1 / (1 + x²)] − 1, and that expectation is 0.65568.
    let data = table(["x", "y"], 20_000, 1, |draws| {
        let x = draws.normal();
        [x, 0.6 * x + 0.8 * draws.normal()]
    });
    let reach = 0.3 / f64::sqrt(1.0 / 0.65568 - 1.0);
    assert_near(
        bounds(&effect(
            &data,
            confounded(linear(json!({"max_confounding": 0.3}))),
        )),
        (0.6 - reach, 0.6 + reach),
        0.025,
    );
}

#[test]
fn no_confounding_is_regression_on_the_covariates() {
    let data = table(["w", "x", "y"], 5_000, 2, |draws| {
        let w = draws.normal();
        let x = w + draws.normal();
        [w, x, x.tanh() + w * w + draws.normal()]
    });
    let mut request = confounded(json!({"max_confounding": 0}));
    request["covariates"] = json!(["w"]);
    let found = effect(&data, request);
    assert_near(bounds(&found), (1.0_f64.tanh(), 1.0_f64.tanh()), 0.1);
    assert_near(interval(&found), bounds(&found), 0.15);
}

#[test]
fn a_mediator_is_unbounded_until_confounding_is_limited() {
    let scenario = Scenario::named("lm-lin1-2d").unwrap();
    let data = scenario.sample(5_000, 3);
    let run = |assume: Value| {
        let design = json!({"type": "mediator", "mediators": ["m1", "m2"]});
        job(
            &data,
            json!({"design": design, "treatments": ["x1", "x2"], "at": [{"x1": 2, "x2": 0}], "versus": null, "assume": linear(assume)}),
        )
    };
    let open = run(json!({}));
    assert_eq!(open.effects[0].status, Status::Unbounded);
    assert!(open.warnings[0].contains("max_confounding"));
    // The model's own confounding is 0.57, and the data cannot ask for more than the truth.
    let least = open.sensitivity[0].least.unwrap();
    assert!((0.3..0.57).contains(&least), "{least}");
    assert_eq!(
        run(json!({"max_confounding": least / 3.0})).effects[0].status,
        Status::Rejected
    );
    assert!(
        run(json!({"max_confounding": 0.6})).effects[0]
            .bounds
            .unwrap()
            .contains(scenario.truth(&[2.0, 0.0]))
    );
}

#[test]
fn a_direct_path_past_the_mediator_is_allowed_for() {
    let data = table(["x", "m", "y"], 5_000, 4, |draws| {
        let x = draws.normal();
        let m = x + draws.normal();
        [x, m, m + 0.5 * x + draws.normal()]
    });
    let run = |direct: f64| {
        let assume = linear(json!({"max_confounding": 0, "direct_effect": {"x": direct}}));
        effect(
            &data,
            json!({"design": {"type": "mediator", "mediators": ["m"]}, "assume": assume}),
        )
    };
    assert_eq!(run(0.0).status, Status::Rejected);
    assert_near(interval(&run(1.0)), (1.5, 1.5), 0.15);
}

#[test]
fn shapes_alone_give_what_they_say() {
    let data = instrumented(2_000, 5, |x, c| x + c);
    assert_near(
        bounds(&effect(&data, confounded(json!({"max_slope": {"x": 2}})))),
        (-2.0, 2.0),
        1e-4,
    );
    let rising = effect(&data, confounded(json!({"monotone": {"x": "increasing"}})));
    assert_eq!(rising.status, Status::Unbounded);
    assert!(bounds(&rising).0.abs() < 1e-4 && bounds(&rising).1.is_infinite());
}

#[test]
fn a_huge_limit_is_met_exactly_or_changes_nothing() {
    let data = instrumented(2_000, 5, |x, c| x + c);
    assert_near(
        bounds(&effect(&data, confounded(json!({"max_slope": {"x": 1e7}})))),
        (-1e7, 1e7),
        1e3,
    );
    let binary = table(["x", "y"], 2_000, 5, |draws| [draws.coin(), draws.normal()]);
    let within = |end: f64| {
        bounds(&effect(
            &binary,
            confounded(json!({"max_confounding": 0.2, "outcome_range": [-end, end]})),
        ))
    };
    assert_near(within(1e8), within(10.0), 1e-4);
}

#[test]
fn false_shapes_are_rejected() {
    let data = instrumented(5_000, 6, |x, c| 2.0 * x + x * x / 4.0 + c);
    for assume in [
        json!({"monotone": {"x": "decreasing"}}),
        json!({"curvature": {"x": "concave"}}),
        json!({"max_slope": {"x": 1}}),
        json!({"outcome_range": [-1, 1]}),
        json!({"max_confounding": 0.01}),
    ] {
        let found = effect(&data, json!({"assume": assume}));
        assert_eq!(
            (found.status, found.bounds, found.interval),
            (Status::Rejected, None, None),
            "{assume}"
        );
    }
}

#[test]
fn the_sensitivity_table_agrees_with_separate_jobs() {
    let data = instrumented(3_000, 7, |x, c| x + c / 4.0);
    for design in [
        json!({"type": "confounded"}),
        json!({"type": "instrument", "instruments": ["z"]}),
    ] {
        for table in job(
            &data,
            json!({"design": design, "assume": linear(json!({}))}),
        )
        .sensitivity
        {
            let with = |value: f64| {
                let setting = if table.budget == "direct_effect" {
                    json!({"z": value})
                } else {
                    json!(value)
                };
                effect(
                    &data,
                    json!({"design": design, "assume": linear(json!({&table.budget: setting}))}),
                )
            };
            assert_near(
                interval(&with(table.steps[4].value)),
                table.steps[4].interval.unwrap().ends(),
                1e-4,
            );
            let ends = (
                bounds(&with(table.bounds_reach_zero.unwrap())).0,
                interval(&with(table.interval_reaches_zero.unwrap())).0,
            );
            assert_near(ends, (0.0, 0.0), 0.01);
        }
    }
}

#[test]
fn a_covariates_benchmark_is_the_confounding_it_would_cause() {
    let data = table(["w", "x", "y"], 20_000, 8, |draws| {
        let w = draws.normal();
        let x = w + draws.normal();
        [w, x, x + 2.0 * w + draws.normal()]
    });
    let mut request = confounded(linear(json!({})));
    request["covariates"] = json!(["w"]);
    // E[2w | x] = x has variance 2, and y has variance 11.
    assert!(
        (job(&data, request).sensitivity[0].benchmarks["w"] - f64::sqrt(2.0 / 11.0)).abs() < 0.015
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn true_assumptions_tighten_and_budgets_loosen(seed in 0..1000_u64, slope in 0.5..2.0, pull in -1.0..1.0, has_instrument: bool) {
        let data = instrumented(2_000, seed, |x, c| slope * x + pull * c);
        let design = if has_instrument { json!({"type": "instrument", "instruments": ["z"]}) } else { json!({"type": "confounded"}) };
        let run = |assume: &Value| bounds(&effect(&data, json!({"design": design, "assume": assume, "sensitivity": false})));
        let holds = |outer: (f64, f64), inner: (f64, f64)| outer.0 <= inner.0 + 1e-4 && inner.1 <= outer.1 + 1e-4;

        let mut assume = json!({"tolerance": 0.15});
        let mut before = run(&assume);
        for (name, value) in [
            ("max_confounding", json!(0.8)),
            ("monotone", json!({"x": "increasing"})),
            ("curvature", json!({"x": "concave"})),
            ("max_slope", json!({"x": slope + 0.3})),
            ("outcome_range", json!([-15, 15])),
        ] {
            assume[name] = value;
            let after = run(&assume);
            prop_assert!(holds(before, after) && holds(after, (slope, slope)), "{name}: {before:?} to {after:?}");
            before = after;
        }
        for (name, value) in [("tolerance", 0.3), ("max_confounding", 1.5)] {
            assume[name] = json!(value);
            let after = run(&assume);
            prop_assert!(holds(after, before), "{name}: {before:?} to {after:?}");
            before = after;
        }
    }
}

#[test]
fn an_outcome_without_noise_is_solved_like_any_other() {
    let data = table(["z", "x", "y"], 600, 3, |draws| {
        let z = draws.normal();
        let x = z + draws.normal();
        [z, x, 2.0 * x + 1.0]
    });
    let assume =
        json!({"tolerance": 0.1, "curvature": {"x": "concave"}, "direct_effect": {"z": 0.1}});
    let effect = effect(&data, json!({"assume": assume}));
    let ((lower, upper), (below, above)) = (bounds(&effect), interval(&effect));
    assert!(lower < 2.0 && 2.0 < upper, "{effect:?}");
    assert!(above - below < 1.3 * (upper - lower), "{effect:?}");
}

/// A few rows on many variables are solved in the span of those rows.
#[test]
fn a_slope_limit_that_binds_gives_its_own_ends_with_several_treatments() {
    let data = table(["z", "v", "x", "t", "y"], 3_000, 4, |draws| {
        let (z, v, c) = (draws.normal(), draws.normal(), draws.normal());
        let (x, t) = (z + c + draws.normal(), v + draws.normal());
        [z, v, x, t, t + c + draws.normal()]
    });
    let changes = json!({
        "design": {"type": "instrument", "instruments": ["z", "v"]}, "treatments": ["x", "t"],
        "assume": {"tolerance": 0.5, "max_slope": {"x": 0.05}},
    });
    assert_near(bounds(&effect(&data, changes)), (-0.05, 0.05), 1e-4);
}

#[test]
fn a_limit_below_the_solvers_precision_is_not_taken_for_zero() {
    let data = instrumented(500, 0, |x, noise| x + 1e7 * noise);
    let (lower, upper) = interval(&effect(&data, json!({"assume": {"max_slope": {"x": 1}}})));
    assert!(
        lower <= -0.99 && upper >= 0.99 && upper - lower < 100.0,
        "{lower} to {upper}"
    );
}
