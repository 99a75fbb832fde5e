//! Identified effects against closed forms.

use causal_bounds_core::data::table::Table;
use causal_bounds_core::spec::{Report, Status};
use serde_json::{Value, json};

use crate::*;

/// A single run should almost never miss.
fn surely(mut changes: Value) -> Value {
    changes["confidence"] = json!(0.999);
    changes
}

/// The mean of y is 1 + x + x².
fn front_door(rows: usize, seed: u64) -> Table {
    simulate(["x", "m", "y"], rows, seed, |[u, a, b, c, ..]| {
        let x = 0.8 * u + 0.6 * a;
        let m = x + b;
        [x, m, m + m * m - 3.0 * u + c]
    })
}

#[test]
fn adjustment_follows_curves_and_products() {
    let table = simulate(["w", "x", "y"], 4000, 1, |[w, a, b, ..]| {
        let x = 0.7 * w + a;
        [w, x, (2.0 * x).sin() + x * w + 2.0 * w + w * w + 0.5 * b]
    });
    let report = run(&table, BACK_DOOR, surely(json!({})));
    assert_eq!(report.method, "identified");
    assert!(report.route.as_ref().unwrap().contains("adjusting for w"));
    assert_holds(&report, 2.0_f64.sin() + 1.0, 0.6);
    let contrast = run(&table, BACK_DOOR, surely(json!({"versus": {"x": 0}})));
    assert_holds(&contrast, 2.0_f64.sin(), 0.4);
}

#[test]
fn a_slope_that_bends_with_the_treatment_is_followed() {
    let table = simulate(["w", "x", "y"], 20_000, 10, |[w, a, b, ..]| {
        let x = w + a;
        [w, x, w * (2.0 * x).tanh() + 0.3 * b]
    });
    assert_holds(&run(&table, BACK_DOOR, surely(json!({}))), 0.0, 0.1);
}

#[test]
fn front_door_intervals_cover_at_their_level() {
    let holds = |&seed: &u64| {
        let report = run(
            &front_door(600, seed),
            FRONT_DOOR,
            json!({"confidence": 0.8}),
        );
        report.effects[0].interval.unwrap().contains(3.0)
    };
    let held = (0..100).filter(holds).count();
    assert!((70..=92).contains(&held), "{held} of 100");
}

#[test]
fn the_napkin_needs_a_ratio() {
    let table = simulate(["w", "z", "x", "y"], 5000, 2, |[u, v, a, b, c, d]| {
        let w = u + v + 0.3 * a;
        let z = 0.4 * w + b;
        let x = 0.6 * z + u + 0.5 * c;
        [w, z, x, x - 3.0 * v + 0.5 * d]
    });
    let graph = "w -> z; z -> x; x -> y; w <-> x; w <-> y";
    assert_holds(
        &run(&table, graph, surely(json!({"at": [{"x": 2}]}))),
        2.0,
        0.9,
    );
}

#[test]
fn treatments_in_sequence_pass_through_a_label() {
    // With x at 1, m is 1 or 2 with probability one half, and 2 with probability 0.1587.
    let mut table = simulate(["x", "m", "t", "y"], 6000, 3, |[u, a, b, c, ..]| {
        let x = f64::from(a > 0.0);
        let m = f64::from(x + u > 1.0) + f64::from(x + u > 2.0);
        let t = m + b;
        [x, m, t, x + t + 2.0 * m + u + c]
    });
    label(&mut table, 1);
    let graph = "x -> m; m -> t; t -> y; x -> y; m -> y; m <-> y";
    let job = json!({"treatments": ["x", "t"], "at": [{"x": 1, "t": 0.5}]});
    assert_holds(&run(&table, graph, surely(job)), 1.5 + 2.0 * 0.6587, 0.5);
}

#[test]
fn an_unaffected_node_stays_tied_to_an_affected_one() {
    // m and w are correlated through u, so the mean of m·w is 1 whatever x is.
    let table = simulate(["x", "m", "a", "w", "y"], 5000, 4, |[u, v, a, b, c, d]| {
        let x = v + d;
        let (m, w) = (x + u + b, u + 0.3 * a);
        [x, m, a, w, m * w + v + 0.3 * c]
    });
    let graph = "x -> m; m -> y; a -> w; w -> y; m <-> w; x <-> y";
    assert_holds(&run(&table, graph, surely(json!({}))), 1.0, 0.7);
}

#[test]
fn subgroups_weights_and_clusters_of_columns_are_used() {
    let table = simulate(
        ["g", "w1", "w2", "x", "y", "n"],
        4000,
        5,
        |[s, w1, w2, a, b, _]| {
            let (g, x) = (f64::from(s > 0.0), 0.5 * (w1 + w2) + a);
            [
                g,
                w1,
                w2,
                x,
                x + 4.0 * g * x + w1 - 2.0 * w2 + b,
                1.0 + 2.0 * g,
            ]
        },
    );
    let job = |mut job: Value| {
        let graph = "W -> x; W -> y; g -> y; x -> y";
        job["design"] = json!({"type": "graph", "graph": graph, "clusters": {"W": ["w1", "w2"]}});
        run(&table, "", surely(job))
    };
    assert_holds(&job(json!({})), 3.0, 0.7);
    assert_holds(&job(json!({"given": {"g": 1}})), 5.0, 0.7);
    assert_holds(&job(json!({"weight": "n"})), 4.0, 0.7);
}

#[test]
fn counts_narrow_the_interval_and_clusters_widen_it() {
    let mut copies = (0, [0.0; 6]);
    let table = simulate(["w", "x", "y", "id", "n"], 4500, 6, |fresh| {
        copies = (
            copies.0 + 1,
            if copies.0 % 9 == 0 { fresh } else { copies.1 },
        );
        let [w, a, b, ..] = copies.1;
        [
            w,
            w + a,
            2.0 * w + a + b,
            f64::from((copies.0 - 1) / 9),
            9.0,
        ]
    });
    let width = |job| {
        let (lower, upper) = range(&run(&table, BACK_DOOR, job));
        upper - lower
    };
    let plain = width(json!({}));
    let (clustered, counted) = (
        width(json!({"cluster": "id"})),
        width(json!({"count": "n"})),
    );
    assert!(
        clustered > 1.8 * plain && counted < plain / 1.8,
        "{clustered} {plain} {counted}"
    );
}

#[test]
fn a_probability_of_a_label_is_estimated() {
    // With x at 0, y is b whenever w + noise is above 0.
    let mut table = simulate(["w", "x", "y"], 5000, 7, |[w, a, b, ..]| {
        [w, w + a, f64::from(2.0 * w + a + b > 0.0)]
    });
    label(&mut table, 2);
    let job = json!({"at": [{"x": 0}], "estimand": {"type": "probability", "value": "b"}});
    assert_holds(&run(&table, BACK_DOOR, surely(job)), 0.5, 0.12);
    assert_eq!(refused_field(&table, BACK_DOOR, json!({})), "outcome");
}

#[test]
fn a_treatment_that_a_covariate_fixes_has_no_estimate() {
    let table = simulate(["w", "x", "y"], 500, 8, |[w, b, ..]| [w, 2.0 * w, w + b]);
    assert_eq!(
        run(&table, BACK_DOOR, json!({})).effects[0].status,
        Status::Unbounded
    );
}

#[test]
fn noise_that_changes_shape_is_followed() {
    // The noise is normal where x is 0, and where it is 1 a little more or less than ±1.
    let table = simulate(["x", "m", "y"], 20_000, 9, |[u, a, b, c, d, ..]| {
        let is_treated = u + a > 0.0;
        let m = if is_treated { b.signum() + 0.2 * d } else { b };
        [f64::from(is_treated), m, m * m * m * m / 4.0 + u + c]
    });
    let fourth_moment = 1.0 + 6.0 * 0.04 + 3.0 * 0.0016;
    let report = run(&table, FRONT_DOOR, surely(json!({})));
    assert_holds(&report, fourth_moment / 4.0, 0.15);
    assert_holds(
        &run(&table, FRONT_DOOR, surely(json!({"at": [{"x": 0}]}))),
        0.75,
        0.4,
    );

    let is_said = |report: Report| report.warnings.concat().contains("changes shape");
    assert!(is_said(report));
    assert!(!is_said(run(&front_door(4000, 9), FRONT_DOOR, json!({}))));
}

#[test]
fn what_cannot_be_honoured_is_refused() {
    let assumed = json!({"assume": {"max_confounding": 1}});
    assert_eq!(
        refused_field(&front_door(200, 0), FRONT_DOOR, assumed),
        "assume.max_confounding"
    );
    assert_eq!(
        refused_field(&front_door(20, 0), FRONT_DOOR, json!({})),
        "dataset"
    );
}
