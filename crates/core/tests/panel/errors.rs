use causal_bounds_core::data::jackknife::StandardError;
use causal_bounds_core::data::sampling::Sampling;
use causal_bounds_core::data::study::Study;
use causal_bounds_core::data::table::Table;
use causal_bounds_core::spec::Request;

use crate::support::*;

/// The weighted mean of y, and its error. `describe` names the weights, counts or clusters.
fn mean_of(data: &Table, describe: impl Fn(&mut Request)) -> (f64, StandardError) {
    let mut request = Request::instrumented("g", "g", "y");
    describe(&mut request);
    let study = Study::new(&request, data.clone()).unwrap();
    let (sampling, y) = (Sampling::of(&study), study.numbers("y").unwrap());
    let mean: f64 = y.iter().zip(&sampling.weights).map(|(y, w)| y * w).sum();
    let residuals: Vec<f64> = y.iter().map(|y| y - mean).collect();
    (mean, sampling.error(&vec![1.0; y.len()], &residuals, 1))
}

fn grouped(rows: usize, seed: u64, group: impl Fn(usize) -> usize) -> Table {
    let (mut row, mut shifts) = (0, Vec::new());
    table(["g", "y"], rows, seed, |draws| {
        let g = group(row);
        row += 1;
        shifts.resize_with(shifts.len().max(g + 1), || draws.normal());
        [g as f64, shifts[g] + draws.normal()]
    })
}

#[test]
fn equal_clusters_give_students_interval_for_their_means() {
    let data = grouped(60, 1, |row| row / 10);
    let means: Vec<f64> = numbers(&data, "y").chunks(10).map(mean).collect();
    let (_, error) = mean_of(&data, |request| request.cluster = Some("g".into()));
    assert_near(
        (error.value, error.degrees_of_freedom),
        ((covariance(&means, &means) / 5.0).sqrt(), 5.0),
        1e-9,
    );
}

#[test]
fn a_count_is_that_many_rows() {
    let short = table(["g", "y"], 12, 2, |draws| {
        [1.0 + 3.0 * draws.coin(), draws.normal()]
    });
    let rows = (0..12).flat_map(|row| vec![row; numbers(&short, "g")[row] as usize]);
    let (_, long) = mean_of(&short.select_rows(&rows.collect::<Vec<_>>()), |_| {});
    let (_, counted) = mean_of(&short, |request| request.count = Some("g".into()));
    assert_near(
        (counted.value, counted.degrees_of_freedom),
        (long.value, long.degrees_of_freedom),
        1e-9,
    );
}

#[test]
fn a_dominant_cluster_or_weight_is_covered() {
    let covered = |sample: &dyn Fn(u64) -> Table, describe: fn(&mut Request)| {
        let estimates = (0..400).map(|seed| mean_of(&sample(seed), describe));
        estimates
            .filter(|(mean, error)| mean.abs() <= error.half_width(0.95))
            .count()
    };
    let clustered = |seed| grouped(300, seed, |row| row.saturating_sub(269));
    assert!(covered(&clustered, |request| request.cluster = Some("g".into())) >= 372);
    let weighted = |seed| {
        table(["g", "y"], 100, seed, |draws| {
            [(3.0 * draws.normal()).exp(), draws.normal()]
        })
    };
    assert!(covered(&weighted, |request| request.weight = Some("g".into())) >= 372);
}
