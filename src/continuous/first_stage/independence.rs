//! A test that the first stage's noise does not depend on the parents.

use crate::Result;
use crate::continuous::basis::Basis;
use crate::continuous::covariates::Adjusted;
use crate::continuous::frame::Frame;
use crate::continuous::matrix::{Matrix, dot};
use crate::continuous::sampling::chi_squared_tail;
use crate::control::Control;

/// Location, spread, skew and peakedness. The last two are bounded, so outliers cannot drive them.
const SHAPES: [fn(f64) -> f64; 4] = [
    |n| n,
    f64::abs,
    |n| n / (1.0 + n * n),
    |n| 1.0 / (1.0 + n * n),
];

/// The p-value for the noise that looks most dependent, given the covariates, allowing for the choice.
pub fn test(frame: &Frame, ladder: &Basis, noise: &Matrix, control: &Control) -> Result<f64> {
    if frame.parents.is_empty() {
        return Ok(1.0);
    }
    let basis = ladder.up_to(2);
    let count = basis.len() + noise.rows() * SHAPES.len();
    let adjusted = Adjusted::of(&frame.covariates, frame.shares(), count, control, |rows| {
        let mut values = basis.evaluate(&frame.parents.values.slice(rows.clone()));
        for (noise, shape) in itertools::iproduct!(noise.each_row(), SHAPES) {
            values.push(
                &noise[rows.clone()]
                    .iter()
                    .map(|&n| shape(n))
                    .collect::<Vec<_>>(),
            );
        }
        values
    })?;
    let parents = adjusted.factor(0..basis.len());
    let p_value = |first: usize| {
        let shapes = adjusted.factor(first..first + SHAPES.len()).whitener();
        let correlations = shapes.times(&adjusted.gram).cross(&parents.whitener());
        let statistic: f64 = correlations.each_row().map(|row| dot(row, row)).sum();
        chi_squared_tail(
            frame.sampling.effective * statistic,
            shapes.rows() * parents.rank(),
        )
    };
    let least = (basis.len()..count)
        .step_by(SHAPES.len())
        .map(p_value)
        .fold(1.0, f64::min);
    Ok((least * noise.rows() as f64).min(1.0))
}
