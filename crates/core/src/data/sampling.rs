//! How the rows were sampled, and so how far a mean over them may err.

use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

use crate::Result;
use crate::algebra::matrix::{Matrix, add_scaled};
use crate::algebra::passes::{self, Rows};
use crate::control::Control;
use crate::data::jackknife::{Jackknife, StandardError};
use crate::data::study::{Coded, Study};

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
    /// None, or the clusters, or two ways of clustering and then their intersections. The codes of the first
    /// and last increase, since a study keeps such rows together.
    groupings: Vec<Groups>,
}

/// A partition of the rows into groups numbered from zero, none empty.
#[derive(Debug, Clone)]
pub struct Groups {
    pub codes: Vec<u32>,
    pub count: usize,
}

impl Groups {
    /// The total of `values`, one for each row, in each group.
    pub fn totals(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut totals = vec![0.0; self.count];
        (self.codes.iter().zip(values)).for_each(|(&group, value)| totals[group as usize] += value);
        totals
    }

    /// The runs of rows that agree in both.
    fn within(&self, other: &Self) -> Self {
        let (mut count, mut last) = (0, None);
        let code = |pair| {
            count += usize::from(last.replace(pair) != Some(pair));
            count as u32 - 1
        };
        let codes = self.codes.iter().zip(&other.codes).map(code).collect();
        Self { codes, count }
    }
}

impl Sampling {
    pub fn of(study: &Study) -> Self {
        let groups = |coded: &Coded| Groups {
            codes: coded.codes.clone(),
            count: coded.levels.len(),
        };
        let ways = study.clusters.iter().chain(&study.crossed_clusters);
        let mut groupings: Vec<Groups> = ways.map(groups).collect();
        if let [first, second] = &groupings[..] {
            groupings.push(first.within(second));
        }
        let mut sampling = Self {
            weights: study.weights(),
            observations: study.observations(),
            effective: 0.0,
            counts: study.counts.clone(),
            groupings,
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
    pub fn share_of_one(&self, row: usize) -> f64 {
        let share = self.weights[row];
        self.counts
            .as_ref()
            .map_or(share, |counts| share / counts[row])
    }

    /// How many observations a row stands for.
    pub fn count(&self, row: usize) -> f64 {
        self.counts.as_ref().map_or(1.0, |counts| counts[row])
    }

    /// None, or the clusters, or two ways of clustering and then their intersections.
    pub fn groupings(&self) -> &[Groups] {
        &self.groupings
    }

    /// Whether each of so many labels lies within one cluster, of either way.
    pub fn nests(&self, codes: &[u32], labels: usize) -> bool {
        self.groupings.iter().take(2).any(|groups| {
            let mut homes = vec![None; labels];
            (codes.iter().zip(&groups.codes))
                .all(|(&code, &group)| *homes[code as usize].get_or_insert(group) == group)
        })
    }

    /// The error of an estimate Σ weight · k · residual, honest when few clusters or rows dominate it.
    /// See [`Jackknife`] for the arguments, and for several estimates with one k.
    pub fn error(&self, k: &[f64], influence: &[f64], parameters: usize) -> StandardError {
        Jackknife::new(self, k, parameters).error(influence)
    }

    /// By what factor [`Sampling::error`]'s variance exceeds the plain sandwich's, and its degrees of freedom.
    pub fn inflation(
        &self,
        k: &[f64],
        influence: &[f64],
        parameters: usize,
        control: &Control,
    ) -> Result<(f64, f64)> {
        // A design that shows none of its error gets one too large to matter.
        const UNKNOWN: f64 = 1e12;
        let error = self.error(k, influence, parameters);
        let plain = self.covariance(1, control, |rows| {
            Matrix::from_rows(rows.len(), [&influence[rows]])
        })?;
        let factor = error.value.powi(2) / plain[(0, 0)].max(f64::MIN_POSITIVE);
        Ok((factor.clamp(1.0, UNKNOWN), error.degrees_of_freedom))
    }

    /// For each row: the weighted sum of `values` over its cluster, or else over one of its observations.
    pub fn unit_totals(&self, values: &[f64]) -> Vec<f64> {
        let Some(clusters) = self.groupings.first() else {
            return (values.iter().enumerate())
                .map(|(row, value)| value * self.share_of_one(row))
                .collect();
        };
        let totals = clusters.totals(
            values
                .iter()
                .zip(&self.weights)
                .map(|(value, weight)| value * weight),
        );
        clusters
            .codes
            .iter()
            .map(|&code| totals[code as usize])
            .collect()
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

    /// How many there are; of two ways, the fewer.
    pub fn clusters(&self) -> Option<usize> {
        self.groupings.iter().map(|groups| groups.count).min()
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

    /// The covariance of `size` estimates, from each row's influence on them. With crossed clusters it is the
    /// sum of each way's, less that of their intersections, with negative eigenvalues set to zero (Cameron,
    /// Gelbach and Miller 2011).
    pub fn covariance(
        &self,
        size: usize,
        control: &Control,
        influence: impl Fn(Rows) -> Matrix + Sync,
    ) -> Result<Matrix> {
        let covariance = self.signed_covariance(size, control, influence)?;
        if self.groupings.len() < 2 || !covariance.entries().iter().all(|v| v.is_finite()) {
            return Ok(covariance);
        }
        let (values, vectors) = covariance.eigen();
        let values: Vec<f64> = values.iter().map(|value| value.max(0.0)).collect();
        Ok(vectors.transposed().weighted(&values).times(&vectors))
    }

    /// [`Sampling::covariance`], with any negative eigenvalues left as they are. A variance that is not itself
    /// positive gives way to the larger of the two ways' own.
    pub fn signed_covariance(
        &self,
        size: usize,
        control: &Control,
        influence: impl Fn(Rows) -> Matrix + Sync,
    ) -> Result<Matrix> {
        let Some((first, crossed)) = self.groupings.split_first() else {
            let squares = (0..self.rows()).map(|row| self.weights[row] * self.share_of_one(row));
            return passes::gram(&squares.collect::<Vec<_>>(), size, control, influence);
        };
        let of_first = self.over_runs(&first.codes, size, control, &influence)?;
        let [second, both] = crossed else {
            return Ok(of_first);
        };
        let mut totals = Matrix::zeros(size, second.count);
        for rows in passes::blocks(0..self.rows()) {
            control.check()?;
            let scaled = influence(rows.clone()).weighted(&self.weights[rows.clone()]);
            for (estimate, values) in scaled.each_row().enumerate() {
                let totals = totals.row_mut(estimate);
                (second.codes[rows.clone()].iter().zip(values))
                    .for_each(|(&group, value)| totals[group as usize] += value);
            }
        }
        let of_both = self.over_runs(&both.codes, size, control, &influence)?;
        let of_second = totals.cross(&totals);
        let mut covariance = of_first.clone().plus(1.0, &of_second).plus(-1.0, &of_both);
        for at in (0..size).map(|estimate| (estimate, estimate)) {
            if covariance[at] <= 0.0 {
                covariance[at] = of_first[at].max(of_second[at]);
            }
        }
        Ok(covariance)
    }

    /// The covariance with clusters whose codes increase.
    fn over_runs(
        &self,
        clusters: &[u32],
        size: usize,
        control: &Control,
        influence: &(impl Fn(Rows) -> Matrix + Sync),
    ) -> Result<Matrix> {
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
                    add_scaled(&mut running, 1.0, values);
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
