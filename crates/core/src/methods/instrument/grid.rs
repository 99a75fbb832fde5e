//! Evenly spread points on which bases are placed and their curvature is measured. Rows' order plays no part.

use std::sync::LazyLock;

use itertools::{Itertools, iproduct};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::algebra::matrix::Matrix;
use crate::regression::basis::{Basis, Marginal};
use crate::regression::frame::Frame;

const POINTS: usize = 256;
pub const WEIGHTS: [f64; POINTS] = [1.0 / POINTS as f64; POINTS];
const STEP: f64 = 1e-3;

static SCORES: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let score = |point| Normal::standard().inverse_cdf((point as f64 + 0.5) / POINTS as f64);
    (0..POINTS).map(score).collect()
});

/// Standard normal scores of so many ranks.
pub fn of_ranks(count: usize) -> Matrix {
    Matrix::from_rows(POINTS, (0..count).map(|variable| spread(variable, &SCORES)))
}

/// Quantiles of each treatment. A heap counts once, since a response bends between doses and not at one.
pub fn of_doses(frame: &Frame) -> Matrix {
    let of_cause = |(cause, values): (usize, &[f64])| {
        let marginal = Marginal::of(values, frame.weights());
        let doses = spread(
            cause,
            &SCORES
                .iter()
                .map(|&score| marginal.at(score))
                .dedup()
                .collect_vec(),
        );
        match values.iter().copied().minmax().into_option() {
            // A yes or a no has nothing between.
            Some((no, yes)) if values.iter().all(|value| [no, yes].contains(value)) => {
                spread(cause, &[no, yes])
                    .into_iter()
                    .map(|dose| if dose < no.midpoint(yes) { no } else { yes })
                    .collect()
            }
            _ => doses,
        }
    };
    Matrix::from_rows(
        POINTS,
        frame.causes.values.each_row().enumerate().map(of_cause),
    )
}

/// Points along increasing `values`. Each variable takes its own order, by a Kronecker sequence.
fn spread(variable: usize, values: &[f64]) -> Vec<f64> {
    let turn = if variable == 0 {
        WEIGHTS[0]
    } else {
        (variable as f64 + 1.0).ln()
    };
    let point = |point: usize| {
        let place = ((point as f64 + 0.5) * turn).fract() * (values.len() - 1) as f64;
        let (below, above) = (values[place as usize], values[place.ceil() as usize]);
        below + (above - below) * place.fract()
    };
    (0..POINTS).map(point).collect()
}

/// The mean and the second moments, over the points, of one second derivative of the constant and a basis.
pub fn second_derivatives(
    basis: &Basis,
    points: &Matrix,
    [first, second]: [usize; 2],
) -> (Vec<f64>, Matrix) {
    let corner = |sum: Matrix, (one, other): (f64, f64)| {
        let shift = |variable| {
            STEP / 2.0
                * (one * f64::from(variable == first) + other * f64::from(variable == second))
        };
        let moved = Matrix::from_fn(points.rows(), POINTS, |variable, point| {
            points[(variable, point)] + shift(variable)
        });
        sum.plus(
            one * other / (STEP * STEP),
            &basis.evaluate_with_constant(&moved),
        )
    };
    let bends =
        iproduct!([-1.0, 1.0], [-1.0, 1.0]).fold(Matrix::zeros(1 + basis.len(), POINTS), corner);
    let bends = bends.map(|bend| if bend.abs() < 1e-6 { 0.0 } else { bend });
    (
        bends.apply(&WEIGHTS),
        bends.to_weighted(&WEIGHTS).cross(&bends),
    )
}
