//! Noise whose shape changes with its context. Residuals are drawn from one pool all the same, and each
//! is weighted by how much likelier its band is in the context that it lands in.

use super::regression::Regression;
use crate::Result;
use crate::continuous::matrix::Matrix;
use crate::control::Control;
use crate::study::quantiles;

/// Narrower in the tails, where a curved response gives residuals most effect.
const CUTS: [f64; 13] = [
    0.01, 0.03, 0.08, 0.16, 0.27, 0.38, 0.5, 0.62, 0.73, 0.84, 0.92, 0.97, 0.99,
];

/// The pool of residuals, cut at some quantiles.
pub struct Bands {
    cuts: Vec<f64>,
}

impl Bands {
    pub fn of(pool: &[f64]) -> Self {
        let shares = vec![1.0 / pool.len() as f64; pool.len()];
        let mut cuts = quantiles(pool, &shares, &CUTS);
        cuts.dedup();
        Self { cuts }
    }

    fn band(&self, residual: f64) -> usize {
        self.cuts.partition_point(|&cut| cut < residual)
    }

    /// A row for each band, marking the residuals in it.
    pub fn indicators(&self, residuals: &[f64]) -> Matrix {
        let mut indicators = Matrix::zeros(self.cuts.len() + 1, residuals.len());
        for (individual, &residual) in residuals.iter().enumerate() {
            indicators[(self.band(residual), individual)] = 1.0;
        }
        indicators
    }
}

/// The chance of each band, given the context.
pub struct Chances {
    pub bands: Bands,
    pub regression: Regression,
}

impl Chances {
    /// Each individual's weight, when the `residuals` have these `shares` of the pool.
    pub fn weights(
        &self,
        replicate: usize,
        points: &Matrix,
        (residuals, shares): (&[f64], &[f64]),
        control: &Control,
    ) -> Result<Vec<f64>> {
        let chances =
            (self.regression.predict(replicate, points, control)?).map(|chance| chance.max(0.0));
        let totals = chances.combine(&vec![1.0; chances.rows()]);
        let bands: Vec<usize> = residuals
            .iter()
            .map(|&residual| self.bands.band(residual))
            .collect();
        let mut pooled = vec![0.0; chances.rows()];
        (bands.iter().zip(shares)).for_each(|(&band, share)| pooled[band] += share);
        let weight = |(individual, &band): (usize, &usize)| {
            chances[(band, individual)] / (totals[individual] * pooled[band])
        };
        Ok(bands.iter().enumerate().map(weight).collect())
    }
}
