//! Noise whose shape changes with its context. A regression gives the chance of each band of the pooled
//! residuals, and each individual keeps its rank within the law that those chances describe.

use std::ops::Range;

use itertools::{Itertools, izip};

use super::regression::Regression;
use crate::Result;
use crate::algebra::matrix::{Matrix, dot};
use crate::control::Control;

const BANDS: usize = 24;

/// The pool of residuals, cut at some quantiles.
pub struct Bands {
    sorted: Vec<f64>,
    /// The share of the pool below each individual's residual.
    ranks: Vec<f64>,
    /// Each band's places in `sorted`.
    places: Vec<Range<usize>>,
    means: Vec<f64>,
}

impl Bands {
    pub fn of(pool: &[f64]) -> Self {
        let order = (0..pool.len()).sorted_by(|&a, &b| pool[a].total_cmp(&pool[b]));
        let (mut sorted, mut ranks) = (Vec::new(), vec![0.0; pool.len()]);
        for individual in order {
            ranks[individual] = (sorted.len() as f64 + 0.5) / pool.len() as f64;
            sorted.push(pool[individual]);
        }
        // Narrower in the tails, where a curved response gives residuals most effect.
        let end = |band: usize| {
            let share = (std::f64::consts::FRAC_PI_2 * band as f64 / BANDS as f64)
                .sin()
                .powi(2);
            let last = sorted[(share * (pool.len() - 1) as f64).round() as usize];
            sorted.partition_point(|&residual| residual <= last)
        };
        let ends = [0].into_iter().chain((1..=BANDS).map(end)).dedup();
        let places = ends
            .tuple_windows()
            .map(|(start, end)| start..end)
            .collect_vec();
        let mean =
            |band: &Range<usize>| sorted[band.clone()].iter().sum::<f64>() / band.len() as f64;
        Self {
            means: places.iter().map(mean).collect(),
            sorted,
            ranks,
            places,
        }
    }

    /// A row for each band, marking the residuals in it.
    pub fn indicators(&self, residuals: &[f64]) -> Matrix {
        let mut indicators = Matrix::zeros(self.places.len(), residuals.len());
        for (individual, &residual) in residuals.iter().enumerate() {
            let later = &self.places[1..];
            let band = later.partition_point(|band| self.sorted[band.start - 1] < residual);
            indicators[(band, individual)] = 1.0;
        }
        indicators
    }

    /// The residual of this rank, in a law with a mean of 0 and a mean size of 1. Its location and
    /// spread are left to their own regressions.
    fn standard_quantile(&self, chances: &[f64], rank: f64) -> f64 {
        let total: f64 = chances.iter().sum();
        let centre = dot(chances, &self.means) / total;
        let sizes =
            izip!(chances, &self.means).map(|(chance, mean)| chance * (mean - centre).abs());
        let size = sizes.sum::<f64>() / total;
        let mut left = rank * total;
        for (&chance, band) in chances.iter().zip(&self.places) {
            if left < chance && size > 0.0 {
                let place = band.start + (left / chance * band.len() as f64) as usize;
                return (self.sorted[place.min(band.end - 1)] - centre) / size;
            }
            left -= chance;
        }
        0.0
    }
}

/// The chance of each band, given the context.
pub struct Chances {
    pub bands: Bands,
    pub regression: Regression,
}

impl Chances {
    /// Each individual's residual in the context of its point.
    pub fn residuals(
        &self,
        replicate: usize,
        points: &Matrix,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let chances = self.regression.predict(replicate, points, control)?;
        let by_individual = chances.map(|chance| chance.max(0.0)).transposed();
        let pairs = by_individual.each_row().zip(&self.bands.ranks);
        Ok(pairs
            .map(|(chances, &rank)| self.bands.standard_quantile(chances, rank))
            .collect())
    }
}
