//! Tests that the instruments do not move a combination of treatments and outcome.

use std::f64::consts::FRAC_PI_2;

use itertools::Itertools;

use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, dot};
use crate::data::sampling::wald_tail;
use crate::spec::{AndersonRubin, Range};

const SCAN_POINTS: usize = 120;
/// A scan of the robust statistic factors a matrix of this size at each point.
const MOST_SCANNED_INSTRUMENTS: usize = 60;

/// Each treatment, then the outcome, regressed on orthonormal instruments.
pub struct ReducedForm {
    pub coefficients: Vec<Vec<f64>>,
    /// The coefficients may be fewer, leaving out directions in which all are zero.
    pub instruments: usize,
    /// The covariance across responses of any one instrument's coefficients, with equal variances.
    pub classical: Matrix,
    pub classical_df: f64,
    /// The sandwich covariance of all the coefficients, when they are not too many.
    pub robust: Option<Matrix>,
    pub robust_df: f64,
}

impl ReducedForm {
    fn combined(&self, factors: &[f64]) -> Vec<f64> {
        Matrix::from_rows(self.coefficients[0].len(), &self.coefficients).combine(factors)
    }

    pub fn classical_statistic(&self, factors: &[f64]) -> f64 {
        let moved = self.combined(factors);
        dot(&moved, &moved) / dot(factors, &self.classical.apply(factors))
    }

    /// `None` when the covariance is singular, as it is with fewer clusters than instruments.
    pub fn robust_statistic(&self, factors: &[f64]) -> Option<f64> {
        let (joint, size) = (self.robust.as_ref()?, self.instruments);
        let pairs = || {
            factors
                .iter()
                .enumerate()
                .cartesian_product(factors.iter().enumerate())
        };
        let covariance = Matrix::from_fn(size, size, |r, c| {
            pairs()
                .map(|((a, fa), (b, fb))| fa * fb * joint[(a * size + r, b * size + c)])
                .sum()
        });
        let factor = Cholesky::of(&covariance);
        let whitened = factor.whiten(&self.combined(factors));
        (factor.rank() == size).then(|| dot(&whitened, &whitened))
    }

    /// For one treatment, whose two-stage estimate and error guide the search. `unit` scales the slopes.
    pub fn anderson_rubin(
        &self,
        estimate: f64,
        error: f64,
        confidence: f64,
        unit: f64,
    ) -> Option<AndersonRubin> {
        let size = self.instruments;
        let set = |degrees_of_freedom: f64, statistic: &dyn Fn(&[f64]) -> f64| {
            let accepts = |slope: f64| {
                wald_tail(statistic(&[-slope, 1.0]), size, degrees_of_freedom) >= 1.0 - confidence
            };
            let ranges = accepted(|angle| estimate + 2.0 * error * angle.tan(), accepts);
            ranges
                .into_iter()
                .map(|(lower, upper)| Range::new(lower * unit, upper * unit))
                .collect()
        };
        let has_robust =
            size <= MOST_SCANNED_INSTRUMENTS && self.robust_statistic(&[-estimate, 1.0]).is_some();
        Some(AndersonRubin {
            classical: set(self.classical_df, &|factors| {
                self.classical_statistic(factors)
            }),
            robust: has_robust.then(|| {
                set(self.robust_df, &|factors| {
                    self.robust_statistic(factors).unwrap_or(0.0)
                })
            }),
        })
    }
}

/// The ranges that `accepts`, found by scanning the whole line as an angle and refining each change.
fn accepted(slope: impl Fn(f64) -> f64, accepts: impl Fn(f64) -> bool) -> Vec<(f64, f64)> {
    let angle =
        |point: usize| FRAC_PI_2 * (1.0 - 1e-9) * (2.0 * point as f64 / SCAN_POINTS as f64 - 1.0);
    let mut inside = accepts(slope(angle(0)));
    let mut ends = if inside {
        vec![f64::NEG_INFINITY]
    } else {
        Vec::new()
    };
    for point in 1..=SCAN_POINTS {
        if accepts(slope(angle(point))) != inside {
            let (mut before, mut after) = (angle(point - 1), angle(point));
            for _ in 0..40 {
                let middle = (before + after) / 2.0;
                *if accepts(slope(middle)) == inside {
                    &mut before
                } else {
                    &mut after
                } = middle;
            }
            ends.push(slope(after));
            inside = !inside;
        }
    }
    ends.extend(inside.then_some(f64::INFINITY));
    ends.into_iter().tuples().collect()
}
