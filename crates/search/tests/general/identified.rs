//! Identified effects against closed forms.

use causal_bounds_core::data::table::{Table, Values};
use causal_bounds_core::spec::Report;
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
    assert_eq!(report.method, "adjustment");
    assert!(report.route.as_ref().unwrap().contains("adjusting for w"));
    assert_holds(&report, 2.0_f64.sin() + 1.0, 0.6);
    let contrast = run(&table, BACK_DOOR, surely(json!({"versus": {"x": 0}})));
    assert_holds(&contrast, 2.0_f64.sin(), 0.5);
}

#[test]
fn a_slope_that_bends_with_the_treatment_is_followed() {
    let table = simulate(["w", "x", "y"], 20_000, 10, |[w, a, b, ..]| {
        let x = w + a;
        [w, x, w * (2.0 * x).tanh() + 0.3 * b]
    });
    assert_holds(&run(&table, BACK_DOOR, surely(json!({}))), 0.0, 0.1);
}

/// 95% intervals on so many tables cover nine times in ten, and are not wide.
#[track_caller]
fn assert_covers(tables: u64, truth: f64, widest: f64, report: impl Fn(u64) -> Report) {
    let ranges: Vec<_> = (0..tables).map(|seed| range(&report(seed))).collect();
    let held = ranges
        .iter()
        .filter(|(lower, upper)| (lower..upper).contains(&&truth))
        .count();
    let mut widths: Vec<f64> = ranges.iter().map(|(lower, upper)| upper - lower).collect();
    widths.sort_by(f64::total_cmp);
    let width = widths[widths.len() / 2];
    assert!(widths.iter().all(|width| width.is_finite()));
    let figures = format!("{held} of {tables}, median width {width:.3}");
    println!("{figures}");
    assert!(
        10 * held as u64 >= 9 * tables && width < widest,
        "{figures}"
    );
}

#[test]
fn front_door_intervals_cover_at_their_level() {
    assert_covers(200, 3.0, 4.0, |seed| {
        run(&front_door(600, seed), FRONT_DOOR, json!({}))
    });
}

/// The mediator follows the treatment so closely that the data never show the part of the response that bends.
#[test]
fn individuals_whom_a_dose_takes_beyond_the_data_are_bounded() {
    let table = simulate(["x", "m", "y"], 5000, 14, |[u, a, b, ..]| {
        let m = u + 0.2 * a;
        [u, m, m + 0.5 * ((m - u).abs() - 1.0).max(0.0) + 0.5 * b]
    });
    // Under x = 0, m − u is normal with variance 1.04, and its size exceeds 1 by 0.1764 on average.
    let ask = |assume| {
        run(
            &table,
            FRONT_DOOR,
            json!({"at": [{"x": 0}], "assume": assume}),
        )
    };
    let (free, stated) = (ask(json!({})), ask(json!({"outcome_range": [-1, 1]})));
    assert_holds(&free, 0.0882, 5.0);
    assert_holds(&stated, 0.0882, 1.5);
    assert_eq!(free.warning_details[0].code, "poor_overlap");
    // Those with |u| over about 0.9 are unknown, and each may be anywhere in a range of 2.
    let (lower, upper) = stated.effects[0].bounds.unwrap().ends();
    assert!((0.6..0.9).contains(&(upper - lower)), "{lower} to {upper}");
}

#[test]
fn the_influence_function_is_the_jackknife_of_the_plain_formula() {
    // With x and m yes or no, the series is saturated, and the front-door formula is a sum over cells.
    let mut rows = Vec::new();
    let table = simulate(["x", "m", "y"], 800, 11, |[u, a, b, c, ..]| {
        let x = f64::from(u + a > 0.0);
        let m = f64::from(x + b > 0.5);
        rows.push([x, m, m * (2.0 + u) + 2.0 * u + c]);
        rows[rows.len() - 1]
    });
    let formula = |left_out: usize| {
        let mut cells = [[(0.0, 0.0); 2]; 2];
        for (_, &[x, m, y]) in rows.iter().enumerate().filter(|(row, _)| *row != left_out) {
            let cell = &mut cells[x as usize][m as usize];
            *cell = (cell.0 + 1.0, cell.1 + y);
        }
        let arms = cells.map(|arm| arm[0].0 + arm[1].0);
        let term =
            |x: usize, m: usize| cells[1][m].0 / arms[1] * arms[x] * cells[x][m].1 / cells[x][m].0;
        (term(0, 0) + term(0, 1) + term(1, 0) + term(1, 1)) / (arms[0] + arms[1])
    };
    let point = formula(usize::MAX);
    let error = (0..800)
        .map(|row| (formula(row) - point).powi(2))
        .sum::<f64>()
        .sqrt();
    let (lower, upper) = range(&run(&table, FRONT_DOOR, json!({})));
    // The donors of the second treatment add a little noise of their own.
    assert!(
        (lower.midpoint(upper) - point).abs() < 0.1 * error,
        "{point} {lower} {upper}"
    );
    assert!(
        ((upper - lower) / (2.0 * 1.96 * error) - 1.0).abs() < 0.03,
        "{error} {lower} {upper}"
    );
}

#[test]
fn stepped_and_interacting_covariates_are_learned_despite_a_wild_value() {
    assert_covers(50, 1.0, 1.5, |seed| {
        let mut is_first = true;
        let table = simulate(
            ["v", "w", "x", "m", "y"],
            2000,
            seed,
            |[v, w, u, a, b, c]| {
                let step = 2.0 * f64::from(v > 0.3 && w < 0.0);
                let x = step + 0.6 * u + 0.8 * a;
                let m = x - step + b;
                let v = if std::mem::take(&mut is_first) {
                    999_999_999.0
                } else {
                    v
                };
                [v, w, x, m, m + 2.0 * step + u + 0.5 * c]
            },
        );
        run(
            &table,
            FRONT_DOOR,
            json!({"covariates": ["v", "w"], "versus": {"x": 0}}),
        )
    });
}

#[test]
fn the_order_of_the_rows_decides_nothing() {
    let mut table = front_door(1000, 13);
    let before = range(&run(&table, FRONT_DOOR, json!({})));
    for column in &mut table.columns {
        if let Values::Numbers(numbers) = &mut column.values {
            numbers.reverse();
        }
    }
    let after = range(&run(&table, FRONT_DOOR, json!({})));
    assert!((before.0 - after.0).abs() + (before.1 - after.1).abs() < 1e-6);
}

#[test]
fn one_wild_treatment_or_mediator_does_not_decide_the_effect() {
    for column in 0..2 {
        let mut table = front_door(3000, 12);
        if let Values::Numbers(numbers) = &mut table.columns[column].values {
            numbers[0] = 999_999_999.0;
        }
        assert_holds(
            &run(&table, FRONT_DOOR, surely(json!({"versus": {"x": 0}}))),
            2.0,
            4.2,
        );
    }
}

#[test]
fn intervals_cover_when_the_skew_changes() {
    // The noise has a third moment of 2x - 1 times that of a centred exponential, which is 2.
    assert_covers(100, 0.4, 0.6, |seed| {
        let table = simulate(["x", "m", "y"], 3000, seed, |[u, a, b, c, d, e]| {
            let x = f64::from(u + a > 0.0);
            let skewed = (2.0 * x - 1.0) * ((b * b + c * c) / 2.0 - 1.0);
            let m = 0.8_f64.cbrt() * skewed + 0.7 * e;
            [x, m, m * m * m / 8.0 + u + 0.5 * d]
        });
        run(&table, FRONT_DOOR, json!({"versus": {"x": 0}}))
    });
}

#[test]
fn the_napkin_needs_a_ratio() {
    assert_covers(40, 2.0, 0.7, |seed| {
        let table = simulate(["w", "z", "x", "y"], 5000, seed, |[u, v, a, b, c, d]| {
            let w = u + v + 0.3 * a;
            let z = 0.4 * w + b;
            let x = 0.6 * z + u + 0.5 * c;
            [w, z, x, x - 3.0 * v + 0.5 * d]
        });
        let graph = "w -> z; z -> x; x -> y; w <-> x; w <-> y";
        run(&table, graph, json!({"at": [{"x": 2}]}))
    });
}

#[test]
fn the_napkin_learns_its_covariates() {
    assert_covers(10, 1.0, 1.2, |seed| {
        let table = simulate(
            ["c", "w", "z", "x", "y"],
            3000,
            seed,
            |[u, v, a, b, c, d]| {
                let stripes = f64::from((5.0 * a).sin() > 0.0);
                let w = u + v;
                let z = 0.3 * w + b;
                let x = 0.6 * z + 0.5 * u + 2.0 * stripes + c;
                [a, w, z, x, x - v + 4.0 * stripes + d]
            },
        );
        let graph = "w -> z; z -> x; x -> y; w <-> x; w <-> y";
        run(
            &table,
            graph,
            json!({"covariates": ["c"], "at": [{"x": 1.5}], "versus": {"x": 0.5}}),
        )
    });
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
    assert_holds(&run(&table, graph, surely(json!({}))), 1.0, 2.5);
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
    let table = simulate(["x", "m", "y", "id", "n"], 4500, 6, |fresh| {
        copies = (
            copies.0 + 1,
            if copies.0 % 9 == 0 { fresh } else { copies.1 },
        );
        let [u, a, b, c, ..] = copies.1;
        let (x, id) = (f64::from(u + a > 0.0), f64::from((copies.0 - 1) / 9));
        [x, x + b, x + b + u + c, id, 9.0]
    });
    let width = |job| {
        let (lower, upper) = range(&run(&table, FRONT_DOOR, job));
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
    assert_holds(&run(&table, BACK_DOOR, surely(job)), 0.5, 0.14);
    assert_eq!(refused_field(&table, BACK_DOOR, json!({})), "outcome");
}

#[test]
fn a_treatment_that_a_covariate_fixes_has_no_estimate() {
    let table = simulate(["w", "x", "y"], 500, 8, |[w, b, ..]| [w, 2.0 * w, w + b]);
    let report = run(&table, BACK_DOOR, json!({}));
    let (lower, upper) = report.effects[0].bounds.unwrap().ends();
    assert!(lower < -2.0 && upper > 2.0, "{lower} to {upper}");
    assert!(report.warnings.concat().contains("next to no chance"));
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
