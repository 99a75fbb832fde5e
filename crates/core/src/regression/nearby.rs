//! A local fit at the dose that is asked about, for what a spline smooths over.
//!
//! A spline rounds off a kink and rings around a small jump, and neither shows in its standard error. Adding the mean
//! residual of the nearest rows (Tukey's twicing) gives an estimate that is noisier and less biased. That is a
//! [`super::correction`].
//!
//! The data show how much a response bends, but not how sharply. So the window is the one of least squared error if
//! all the fitted bend were one kink at this dose. With a triangular kernel of half-width h, a change of slope Δ and a
//! density f, the bias is Δh/6 and the variance 2σ²/(3nfh), so h³ = 12σ²/(nfΔ²). A straight response costs nothing.

use std::ops::RangeInclusive;

use itertools::{Itertools, izip};

use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, dot};
use crate::data::study::quantiles;

/// Doses in standard units that differ by less are one dose.
const SAME: f64 = 1e-9;
/// The quantiles at which the bend is measured.
const POINTS: usize = 64;
/// The usual least leaf of a tree.
pub const LEAST_OBSERVATIONS: f64 = 20.0;

/// Silverman's bandwidth, in standard deviations: as far as a row speaks for its neighbours.
pub fn reach(observations: f64) -> f64 {
    1.06 * observations.powf(-0.2)
}

/// The residuals of a dose that the data speak of: those observed, and a [`reach`] beyond.
pub fn residuals_seen(residuals: &[f64], observations: f64) -> RangeInclusive<f64> {
    let (least, greatest) = (residuals.iter().minmax().into_option()).unwrap_or((&0.0, &0.0));
    least - reach(observations)..=greatest + reach(observations)
}

/// One dose of a regression, row by row.
pub struct Dosed<'a> {
    /// In standard units.
    pub doses: &'a [f64],
    pub residuals: &'a [f64],
    /// They add up to 1 or less, and are worth so many `observations`.
    pub shares: &'a [f64],
    pub observations: f64,
}

impl Dosed<'_> {
    /// Weights on the rows, whose total under `shares` is 1. `curve` gives the fitted response at any doses.
    pub fn kernel(&self, asked: f64, curve: impl FnOnce(&[f64]) -> Vec<f64>) -> Vec<f64> {
        let mut weights = self
            .doses
            .iter()
            .map(|dose| (dose - asked).abs())
            .collect_vec();
        // The density is that of the nearest n^⅔ rows.
        let [least, pilot] = [
            LEAST_OBSERVATIONS / self.observations,
            self.observations.cbrt().recip(),
        ];
        let pilot = pilot.max(least);
        let reaches = quantiles(&weights, self.shares, &[least, pilot]);
        let noise: f64 = izip!(self.residuals, self.shares)
            .map(|(r, share)| r * r * share)
            .sum();
        let cube = 24.0 * noise * reaches[1]
            / (self.observations * pilot * self.squared_kink(asked, curve));
        let reach = cube.cbrt().max(reaches[0]).max(SAME);
        for (weight, &share) in izip!(&mut weights, self.shares) {
            *weight = f64::from(share > 0.0) * (1.0 + SAME - *weight / reach).max(0.0);
        }
        let total = dot(&weights, self.shares).max(f64::MIN_POSITIVE);
        weights.iter_mut().for_each(|weight| *weight /= total);
        weights
    }

    /// Δ², for the kink at `asked` that departs as far from a straight line as `curve` does.
    fn squared_kink(&self, asked: f64, curve: impl FnOnce(&[f64]) -> Vec<f64>) -> f64 {
        let total: f64 = self.shares.iter().sum();
        let places = (0..POINTS).map(|point| total * (point as f64 + 0.5) / POINTS as f64);
        let points = quantiles(self.doses, self.shares, &places.collect_vec());
        // At the very edge a kink would be no departure at all.
        let corner = asked.clamp(points[1], points[POINTS - 2]);
        let kink = points.iter().map(|dose| (dose - corner).max(0.0)).collect();
        let all = Matrix::from_rows(
            POINTS,
            [vec![1.0; POINTS], points.clone(), kink, curve(&points)],
        );
        let gram = all.cross(&all);
        let line = Cholesky::empty(&gram, gram.diagonal()).with(0..2);
        line.unexplained(3) / line.unexplained(2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of 8,000 doses spread evenly from −2 to 2, with unit noise.
    fn half_width(curve: fn(f64) -> f64) -> f64 {
        let doses = (0..8_000)
            .map(|row| (f64::from(row) - 3_999.5) / 2_000.0)
            .collect_vec();
        let dosed = Dosed {
            doses: &doses,
            residuals: &[1.0; 8_000],
            shares: &[1.0 / 8e3; 8_000],
            observations: 8e3,
        };
        let weights = dosed.kernel(0.0, |points| points.iter().copied().map(curve).collect());
        weights.iter().filter(|weight| **weight > 0.0).count() as f64 / 4_000.0
    }

    #[test]
    fn the_window_suits_the_kink_and_a_line_has_none() {
        let best = f64::cbrt(12.0 / (8e3 * 0.25 * 4.0));
        assert!((half_width(f64::abs) - best).abs() < 2e-3);
        assert_eq!(half_width(|dose| 3.0 * dose), 2.0);
    }
}
