use causal_bounds_core::data::table::Table;
use causal_bounds_core::spec::Status;
use serde_json::json;

use crate::support::*;

fn trial(seed: u64) -> Table {
    table(["z", "x", "y"], 3_000, seed, |draws| {
        let (z, c) = (draws.coin(), draws.normal());
        let x = f64::from(1.5 * z + c > 0.8);
        [z, x, f64::from(0.8 * x + c + draws.normal() > 0.5)]
    })
}

/// The mean of a function of (x, y) among the rows that have this z.
fn mean_at(data: &Table, z: f64, function: impl Fn(f64, f64) -> f64) -> f64 {
    let rows = itertools::izip!(numbers(data, "z"), numbers(data, "x"), numbers(data, "y"));
    mean(
        &rows
            .filter(|row| *row.0 == z)
            .map(|(_, &x, &y)| function(x, y))
            .collect::<Vec<_>>(),
    )
}

#[test]
fn a_binary_trial_gives_the_closed_form_without_defiers() {
    for seed in 0..4 {
        let data = trial(seed);
        let known = mean_at(&data, 1.0, |x, y| x * y) - mean_at(&data, 0.0, |x, y| (1.0 - x) * y);
        let (never, always) = (
            mean_at(&data, 1.0, |x, _| 1.0 - x),
            mean_at(&data, 0.0, |x, _| x),
        );
        assert_near(
            bounds(&effect(&data, json!({}))),
            (known - always, known + never),
            1e-5,
        );

        let intention = mean_at(&data, 1.0, |_, y| y) - mean_at(&data, 0.0, |_, y| y);
        assert!(
            (bounds(&effect(
                &data,
                json!({"assume": {"monotone": {"x": "increasing"}}})
            ))
            .0 - intention)
                .abs()
                < 1e-5
        );
    }
}

#[test]
fn without_an_instrument_the_bounds_are_manskis() {
    let data = trial(5);
    let (x, y) = (numbers(&data, "x"), numbers(&data, "y"));
    let agree = mean(
        &x.iter()
            .zip(y)
            .map(|(x, y)| f64::from(x == y))
            .collect::<Vec<_>>(),
    );
    let design = json!({"type": "confounded"});
    assert_near(
        bounds(&effect(&data, json!({"design": design}))),
        (agree - 1.0, agree),
        1e-5,
    );
    let naive = covariance(x, y) / covariance(x, x);
    assert_near(
        bounds(&effect(
            &data,
            json!({"design": design, "assume": {"max_confounding": 0}}),
        )),
        (naive, naive),
        1e-4,
    );
}

#[test]
fn a_false_direction_is_rejected() {
    assert_eq!(
        effect(
            &trial(6),
            json!({"assume": {"monotone": {"x": "decreasing"}}})
        )
        .status,
        Status::Rejected
    );
}

#[test]
fn an_event_that_an_arm_never_shows_is_not_ruled_out() {
    let mut row = 0;
    let data = table(["z", "x", "y"], 400, 1, |_| {
        row += 1;
        [
            f64::from(row % 2 + 1),
            f64::from(row % 2),
            f64::from(row == 1),
        ]
    });
    let (lower, upper) = interval(&effect(&data, json!({"at": [{"x": 0}], "versus": null})));
    assert!(
        lower == 0.0 && (0.005..0.03).contains(&upper),
        "{lower} {upper}"
    );
}

#[test]
fn covariates_are_not_mistaken_for_confounding() {
    let sample = |seed| {
        table(["w", "z", "x", "y"], 1_000, seed, |draws| {
            let w = draws.normal();
            let z = f64::from(w / 2.0 + draws.normal() > 0.0);
            let x = f64::from(z + w / 2.0 + draws.normal() > 0.5);
            [w, z, x, x * (1.0 + w) + 2.0 * w + draws.normal()]
        })
    };
    let request = json!({"covariates": ["w"], "assume": {"max_confounding": 0}});
    assert!(coverage(20, (1.0, 1.0), &request, sample) >= 0.85);
}

#[test]
fn several_levels_hold_the_truth_and_a_stated_line_narrows_them() {
    let data = table(["z", "x", "y"], 4_000, 7, |draws| {
        let (z, c) = (draws.normal(), draws.normal());
        let x = (1.5 + 2.0 * z + c).round().clamp(0.0, 3.0);
        [z, x, x + c.tanh() + draws.coin()]
    });
    let (free, line) = (
        bounds(&effect(&data, json!({"assume": {"no_defiers": true}}))),
        bounds(&effect(
            &data,
            json!({"assume": linear(json!({"no_defiers": true}))}),
        )),
    );
    assert!(
        free.0 < line.0 && line.0 < 1.0 && 1.0 < line.1 && line.1 < free.1,
        "{free:?} {line:?}"
    );
}

#[test]
fn merging_repeated_rows_changes_nothing() {
    let mut data = table(["w", "z", "x", "y"], 24_000, 8, |draws| {
        let (w, z, c) = (draws.coin() + draws.coin(), draws.coin(), draws.normal());
        let x = f64::from(z + w / 2.0 + c > 1.0);
        [w, z, x, (x + c).round().clamp(-2.0, 3.0)]
    });
    // Weights of 1 keep the rows apart.
    data.columns
        .push(causal_bounds_core::data::table::Column::numbers(
            "one",
            vec![1.0; 24_000],
        ));
    let [merged, apart] = [None, Some("one")]
        .map(|weight| job(&data, json!({"covariates": ["w"], "weight": weight})));
    assert_eq!(merged.rows_used, apart.rows_used);
    assert_near(
        interval(&merged.effects[0]),
        interval(&apart.effects[0]),
        1e-6,
    );
}

#[test]
fn a_subgroup_may_take_outcomes_that_only_others_show() {
    let data = table(["w", "x", "y"], 400, 9, |draws| {
        let w = draws.coin();
        [w, draws.coin(), draws.coin() + w * draws.coin()]
    });
    let request = json!({"design": {"type": "confounded"}, "covariates": ["w"], "given": {"w": 0}, "method": {"type": "auto"}});
    // Manski's bounds are as wide as the outcome's range, which is 0 to 2 in the whole table.
    let (lower, upper) = bounds(&effect(&data, request));
    assert!((upper - lower - 2.0).abs() < 1e-6, "{lower} {upper}");
}
