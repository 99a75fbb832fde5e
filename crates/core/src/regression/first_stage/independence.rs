//! A test that the first stage's noise does not depend on the instruments.

use super::Scale;
use crate::Result;
use crate::algebra::matrix::{Matrix, dot};
use crate::control::Control;
use crate::data::sampling::chi_squared_tail;
use crate::regression::basis::Basis;
use crate::regression::frame::Frame;
use crate::regression::partialled::Partialled;

type Function = fn(f64) -> f64;

/// Skew, peakedness and spread, each with its slope. The first two are bounded, so outliers cannot drive them.
const SHAPES: [(Function, Function); 3] = [
    (
        |n| n / (1.0 + n * n),
        |n| (1.0 - n * n) / (1.0 + n * n).powi(2),
    ),
    (
        |n| 1.0 / (1.0 + n * n),
        |n| -2.0 * n / (1.0 + n * n).powi(2),
    ),
    (f64::abs, f64::signum),
];

/// The p-value for the noise that looks most dependent, given the covariates, allowing for the choice.
pub fn test(
    frame: &Frame,
    ladder: &Basis,
    scale: &Scale,
    noise: &Matrix,
    control: &Control,
) -> Result<f64> {
    if frame.instruments.is_empty() {
        return Ok(1.0);
    }
    let shapes = &SHAPES[..if scale.varies() { 2 } else { 3 }];
    let mut summaries = Matrix::empty(frame.rows());
    for (noise, &(shape, slope)) in itertools::iproduct!(noise.each_row(), shapes) {
        // Less what errors in the fitted location and scale would do to it, which would pass for dependence.
        let (mut shift, mut stretch, mut size) = (0.0, 0.0, f64::MIN_POSITIVE);
        for (&n, share) in noise.iter().zip(frame.weights()) {
            let slope = share * slope(n);
            (shift, stretch, size) = (shift + slope, stretch + slope * n, size + share * n.abs());
        }
        let stretch = if scale.varies() { stretch / size } else { 0.0 };
        summaries.push(
            &noise
                .iter()
                .map(|&n| shape(n) - shift * n - stretch * n.abs())
                .collect::<Vec<_>>(),
        );
    }
    let basis = ladder.up_to(2);
    let count = basis.len() + summaries.rows();
    let adjusted = Partialled::of(&frame.covariates, count, control, |rows| {
        Matrix::stack(&[
            &basis.evaluate(&frame.instruments.values.slice(rows.clone())),
            &summaries.slice(rows),
        ])
    })?;
    let instruments = adjusted.factor(0..basis.len()).whitener();
    let p_value = |first: usize| {
        let own = adjusted.factor(first..first + shapes.len()).whitener();
        let correlations = own.times(&adjusted.gram).cross(&instruments);
        let statistic: f64 = correlations.each_row().map(|row| dot(row, row)).sum();
        chi_squared_tail(
            frame.independent_rows * statistic,
            own.rows() * instruments.rows(),
        )
    };
    let least = (basis.len()..count)
        .step_by(shapes.len())
        .map(p_value)
        .fold(1.0, f64::min);
    Ok((least * noise.rows() as f64).min(1.0))
}
