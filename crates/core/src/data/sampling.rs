//! How the rows were sampled, and so how far a mean over them may err.

use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

use crate::Result;
use crate::algebra::matrix::Matrix;
use crate::algebra::passes::{self, Rows};
use crate::control::Control;
use crate::data::study::Study;

/// A row that alone decides its own fit has no residual to scale up.
const MOST_LEVERAGE: f64 = 0.9;

#[derive(Debug, Clone)]
pub struct Sampling {
    /// Each row's share of the population; they add up to 1.
    pub weights: Vec<f64>,
    pub observations: f64,
    /// How many equally weighted observations would give as precise a mean.
    pub effective: f64,
    counts: Option<Vec<f64>>,
    /// Increasing, since a study keeps the rows of a cluster together.
    clusters: Option<Vec<u32>>,
}

impl Sampling {
    pub fn of(study: &Study) -> Self {
        let mut sampling = Self {
            weights: study.weights(),
            observations: study.observations(),
            effective: 0.0,
            counts: study.counts.clone(),
            clusters: study
                .clusters
                .as_ref()
                .map(|clusters| clusters.codes.clone()),
        };
        let squares: f64 = (0..study.rows())
            .map(|row| sampling.weights[row] * sampling.share_of_one(row))
            .sum();
        // Rounded, so that rounding errors never decide how rich a model the rows can afford.
        sampling.effective = squares.recip().round();
        sampling
    }

    pub fn rows(&self) -> usize {
        self.weights.len()
    }

    /// The share of each of the observations that a row stands for.
    fn share_of_one(&self, row: usize) -> f64 {
        self.weights[row] / self.counts.as_ref().map_or(1.0, |counts| counts[row])
    }

    /// What turns each row's residual into the one it would have had if left out of the fit (HC3),
    /// given its squared length in the fit's orthonormal coordinates. Far-out rows otherwise hide their error.
    pub fn left_out_factors(&self, rows: Rows, lengths: &[f64]) -> Vec<f64> {
        rows.zip(lengths)
            .map(|(row, length)| {
                (1.0 - (self.share_of_one(row) * length).min(MOST_LEVERAGE)).recip()
            })
            .collect()
    }

    pub fn clusters(&self) -> Option<usize> {
        Some(*self.clusters.as_ref()?.last()? as usize + 1)
    }

    /// The degrees of freedom left for a variance after fitting `parameters`.
    pub fn degrees_of_freedom(&self, parameters: usize) -> f64 {
        let left = self
            .clusters()
            .map_or(self.observations - parameters as f64, |clusters| {
                clusters as f64 - 1.0
            });
        left.max(1.0)
    }

    /// The usual small-sample factor of a sandwich covariance (HC1, or CR1 with clusters).
    pub fn correction(&self, parameters: usize) -> f64 {
        let left = (self.observations - parameters as f64).max(1.0);
        match self.clusters() {
            Some(clusters) => {
                (self.observations - 1.0) / left * clusters as f64 / (clusters as f64 - 1.0)
            }
            None => self.observations / left,
        }
    }

    /// The covariance of `size` estimates, from each row's influence on them.
    pub fn covariance(
        &self,
        size: usize,
        control: &Control,
        influence: impl Fn(Rows) -> Matrix + Sync,
    ) -> Result<Matrix> {
        let Some(clusters) = &self.clusters else {
            return passes::sum(self.rows(), (size, size), control, |sum, rows| {
                let factors: Vec<f64> = rows
                    .clone()
                    .map(|row| (self.weights[row] * self.share_of_one(row)).sqrt())
                    .collect();
                let scaled = influence(rows).weighted(&factors);
                sum.add_upper_cross(&scaled, &scaled);
            })
            .map(Matrix::mirrored);
        };
        let cluster_start = |row: usize| {
            clusters
                .get(row)
                .map_or(row, |own| clusters.partition_point(|other| other < own))
        };
        let whole_clusters = passes::chunks(self.rows())
            .into_iter()
            .map(|share| cluster_start(share.start)..cluster_start(share.end));
        let parts = passes::each_chunk(whole_clusters.collect(), |share| {
            let mut covariance = Matrix::zeros(size, size);
            let mut running = vec![0.0; size];
            for rows in passes::blocks(share) {
                control.check()?;
                let scaled = influence(rows.clone())
                    .weighted(&self.weights[rows.clone()])
                    .transposed();
                let mut finished = Matrix::empty(size);
                for (row, values) in rows.zip(scaled.each_row()) {
                    crate::algebra::matrix::add_scaled(&mut running, 1.0, values);
                    if clusters.get(row + 1) != Some(&clusters[row]) {
                        finished.push(&running);
                        running.fill(0.0);
                    }
                }
                covariance.add_times((0, 0), &finished.transposed(), &finished);
            }
            Ok(covariance)
        })?;
        Ok(passes::total(parts))
    }
}

/// The chance that a χ² variable exceeds `statistic`.
pub fn chi_squared_tail(statistic: f64, degrees_of_freedom: usize) -> f64 {
    match ChiSquared::new(degrees_of_freedom as f64) {
        Ok(law) if statistic.is_finite() => law.sf(statistic.max(0.0)),
        Ok(_) => 0.0,
        Err(_) => 1.0,
    }
}

/// The chance that a Wald statistic exceeds `statistic` when its covariance has `degrees_of_freedom` degrees of freedom.
pub fn wald_tail(statistic: f64, restrictions: usize, degrees_of_freedom: f64) -> f64 {
    let count = restrictions as f64;
    match FisherSnedecor::new(count, degrees_of_freedom) {
        Ok(law) if degrees_of_freedom < 1e5 && statistic.is_finite() => {
            law.sf(statistic.max(0.0) / count)
        }
        _ => chi_squared_tail(statistic, restrictions),
    }
}
