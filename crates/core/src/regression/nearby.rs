//! A local fit at the dose that is asked about, for what a spline smooths over.
//!
//! A spline rounds off a kink and rings around a jump, and neither shows in its standard error. Adding the mean residual
//! of the nearest rows (Tukey's twicing) gives an estimate that is noisier and all but free of both. An interval holds
//! that estimate's interval too. The window has n^⅔ of the n observations to a side: the order at which a local mean's
//! noise matches its bias, when all that is known of the response is that its slope is bounded (Stone 1980).

use itertools::{Itertools, izip};

use crate::algebra::matrix::dot;
use crate::data::study::quantiles;

/// Doses in standard units that differ by less are one dose.
const SAME: f64 = 1e-9;

/// Triangular weights on the rows, whose total under `shares` is 1. Those add up to 1 or less, and are worth so
/// many `observations`. Where one value fills the window, its rows alone count.
pub fn kernel(doses: &[f64], asked: f64, shares: &[f64], observations: f64) -> Vec<f64> {
    let mut weights = doses.iter().map(|dose| (dose - asked).abs()).collect_vec();
    let reach = quantiles(&weights, shares, &[2.0 / observations.cbrt()])[0].max(SAME);
    for (weight, &share) in izip!(&mut weights, shares) {
        *weight = f64::from(share > 0.0) * (1.0 + SAME - *weight / reach).max(0.0);
    }
    let total = dot(&weights, shares).max(f64::MIN_POSITIVE);
    weights.iter_mut().for_each(|weight| *weight /= total);
    weights
}

/// What the local fit adds to an estimate, and each row's influence on the sum. `parts` are the residuals times what
/// the regression leaves of the [`kernel`].
pub fn corrected(influence: &[f64], parts: &[f64], shares: &[f64]) -> (f64, Vec<f64>) {
    (
        dot(parts, shares),
        izip!(influence, parts)
            .map(|(own, part)| own + part)
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A triangular kernel of half-width h takes the mean of |x| to h/3.
    #[test]
    fn the_window_holds_its_share_of_the_rows() {
        let doses = (0..8_000)
            .map(|row| (f64::from(row) - 3_999.5) / 8_000.0)
            .collect_vec();
        let weights = kernel(&doses, 0.0, &[1.0 / 8_000.0; 8_000], 8_000.0);
        let mean = izip!(&weights, &doses)
            .map(|(weight, dose)| weight * dose.abs() / 8_000.0)
            .sum::<f64>();
        assert!((mean - 0.05 / 3.0).abs() < 1e-4, "{mean}");
    }

    #[test]
    fn a_common_value_stands_alone() {
        assert_eq!(
            kernel(&[0.0, 1.0, 1.0, 2.0], 1.0, &[0.25; 4], 1e6),
            [0.0, 2.0, 2.0, 0.0]
        );
    }
}
