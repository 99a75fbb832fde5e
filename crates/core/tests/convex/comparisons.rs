use causal_bounds_core::data::table::Table;
use serde_json::json;

use crate::support::*;

/// The slope of y − direct·z on x with one instrument, and its HC1 error, from the textbook formulas.
fn by_hand(data: &Table, instrument: &str, direct: f64) -> (f64, f64) {
    let (z, x) = (numbers(data, instrument), numbers(data, "x"));
    let y: Vec<f64> = numbers(data, "y")
        .iter()
        .zip(z)
        .map(|(y, z)| y - direct * z)
        .collect();
    let (rows, slope) = (x.len() as f64, covariance(z, &y) / covariance(z, x));
    let (z_mean, intercept) = (mean(z), mean(&y) - slope * mean(x));
    let squares: f64 = (0..x.len())
        .map(|row| ((z[row] - z_mean) * (y[row] - intercept - slope * x[row])).powi(2))
        .sum();
    (
        slope,
        (squares / rows / (rows - 2.0)).sqrt() / covariance(z, x).abs(),
    )
}

#[test]
fn linear_estimates_match_the_textbook() {
    let data = instrumented(800, 1, |x, c| x * (1.0 + c) + c);
    let found = job(&data, json!({})).comparisons;
    for (estimates, instrument) in [(found.ols, "x"), (found.two_stage, "z")] {
        let own = estimates.unwrap()["x"];
        assert_near(
            (own.estimate, own.std_error),
            by_hand(&data, instrument, 0.0),
            1e-9,
        );
    }
}

#[test]
fn the_anderson_rubin_set_ends_where_its_test_rejects() {
    let data = instrumented(300, 2, |x, c| x + 2.0 * c);
    let (z, x, y) = (
        numbers(&data, "z"),
        numbers(&data, "x"),
        numbers(&data, "y"),
    );
    let f_statistic = |response: &[f64]| {
        let explained =
            covariance(z, response).powi(2) / covariance(z, z) / covariance(response, response);
        298.0 * explained / (1.0 - explained)
    };
    let found = job(&data, json!({})).comparisons;
    assert!(
        (found.first_stage_f.unwrap()["x"].classical.unwrap() / f_statistic(x) - 1.0).abs() < 1e-9
    );
    let (lower, upper) = found.anderson_rubin.unwrap().classical[0].ends();
    let at = |slope: f64| {
        f_statistic(
            &y.iter()
                .zip(x)
                .map(|(y, x)| y - slope * x)
                .collect::<Vec<_>>(),
        )
    };
    // The 95% point of F(1, 298).
    assert_near((at(lower), at(upper)), (3.8728, 3.8728), 1e-3);
}

#[test]
fn a_direct_effect_gives_conleys_union_of_intervals() {
    let data = instrumented(20_000, 3, |x, c| x + 2.0 * c);
    let found = effect(
        &data,
        json!({"assume": linear(json!({"direct_effect": {"z": [-0.5, 1.5]}}))}),
    );
    let ((least, least_error), (most, most_error)) =
        (by_hand(&data, "z", 1.5), by_hand(&data, "z", -0.5));
    assert_near(bounds(&found), (least, most), 0.003);
    assert_near(
        interval(&found),
        (least - 1.96 * least_error, most + 1.96 * most_error),
        0.008,
    );
}

#[test]
fn labels_give_what_their_indicators_give() {
    let names = ["g", "is_b", "is_c", "size", "w", "z", "x", "y"];
    let mut data = table(names, 500, 2, |draws| {
        let (g, w, c) = (draws.coin() + draws.coin(), draws.normal(), draws.normal());
        let z = g + draws.normal();
        let x = z + w + c;
        [
            g,
            f64::from(g == 1.0),
            f64::from(g == 2.0),
            g * g,
            w + g,
            z,
            x,
            x + g * g + c + draws.normal(),
        ]
    });
    data.columns[0].values = causal_bounds_core::data::table::Values::Labels {
        codes: numbers(&data, "g").iter().map(|&g| g as u32).collect(),
        labels: ["a", "b", "c"].map(String::from).into(),
    };
    let slope = |covariates| {
        let report = job(&data, json!({"covariates": covariates}));
        let fit = &report.comparisons.two_stage.unwrap()["x"];
        (fit.estimate, fit.std_error)
    };
    let meant = slope(json!(["is_b", "is_c", "w"]));
    assert_near(slope(json!(["g", "w"])), meant, 1e-9);
    // `size` is the same within each label, so it adds nothing.
    assert_near(slope(json!(["size", "g", "w"])), meant, 1e-9);
}
