use causal_bounds::table::Table;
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
