//! How much wider than Wald's an interval must be when the instruments are weak.
//!
//! An instrumental estimate is a ratio, and its error grows with the true effect's distance from it.
//! Inverting a test that allows for this is Fieller's method, which for one instrument and a straight
//! line is the Anderson-Rubin set.

use super::{Functional, Program};
use crate::algebra::critical::beyond_range;
use crate::algebra::matrix::{dot, norm};

/// The customary first-stage F below which instruments are called weak.
pub const WEAK: f64 = 10.0;

impl Program {
    fn relative_errors(&self) -> impl Iterator<Item = Vec<f64>> {
        let column = |&coordinate: &usize| {
            self.noise
                .clone()
                .map(|variable| self.directions[(variable, coordinate)])
                .collect()
        };
        self.strength.iter().map(column)
    }

    /// The robust F statistic of the first stage in its weakest direction; infinite when there is none.
    pub fn weakest_f(&self) -> f64 {
        let errors = self.relative_errors().map(|error| dot(&error, &error));
        errors.fold(0.0, f64::max).recip()
    }

    /// The greatest factor by which weak instruments may stretch a distance of `critical` standard errors.
    pub(super) fn worst_stretch(&self, critical: f64) -> f64 {
        (1.0 - critical / self.weakest_f().sqrt()).max(0.0).recip()
    }

    /// How many of its standard errors the target may lie above a bound that is `shift` above its estimate.
    pub(super) fn reach(&self, target: &Functional, shift: f64, critical: f64) -> f64 {
        let slopes = &target.slopes[self.noise.clone()];
        let error = norm(slopes);
        if error == 0.0 {
            return critical;
        }

        let reach = |relative: Vec<f64>| {
            let (variance, covariance) =
                (dot(&relative, &relative), dot(&relative, slopes) / error);
            upper_root(variance, covariance, shift / error, critical)
        };
        self.relative_errors().map(reach).fold(critical, f64::max)
    }

    /// The bias cannot be at its worst on both sides at once, which spares the interval so many standard errors.
    pub(super) fn one_sided_saving(&self, target: &Functional, confidence: f64) -> f64 {
        match [self.bias(), self.noise.clone()].map(|part| norm(&target.slopes[part])) {
            [0.0, _] | [_, 0.0] => 0.0,
            [bias, error] => {
                beyond_range(0.0, confidence) - beyond_range(2.0 * bias / error, confidence)
            }
        }
    }
}

/// The greatest t with t² ≤ critical² · Var(error − (shift + t) · relative error), the error having
/// variance 1. It is never less than Wald's answer at the shift.
fn upper_root(variance: f64, covariance: f64, shift: f64, critical: f64) -> f64 {
    let square = critical * critical;
    let leading = 1.0 - square * variance;
    if leading <= 0.0 {
        return f64::INFINITY;
    }
    let wald_square = square * (1.0 - 2.0 * shift * covariance + shift * shift * variance).max(0.0);
    let half_linear = square * (shift * variance - covariance);
    f64::max(
        (half_linear + (half_linear * half_linear + leading * wald_square).sqrt()) / leading,
        wald_square.sqrt(),
    )
}
