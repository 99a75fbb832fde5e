//! Observed covariates as additive terms, and how to take them out of other columns.

use std::sync::Arc;

use super::basis::{Basis, TOP_LEVEL};
use super::cholesky::Cholesky;
use super::matrix::Matrix;
use super::passes::{self, Rows};
use super::sampling::Sampling;
use super::variables::Unit;
use crate::Result;
use crate::control::Control;
use crate::study::{Coded, Study};
use crate::table::Values;

const MOST_PRODUCTS: usize = 60;
const ROWS_FOR_TOP_LEVEL: f64 = 20_000.0;

/// A constant, functions of the numeric covariates, then an indicator for every label.
/// Indicators are never written out, so a column of many labels costs little.
#[derive(Debug, Clone)]
pub struct Covariates {
    smooth: Vec<(Arc<Matrix>, Basis)>,
    numeric_names: Vec<String>,
    factors: Vec<(String, Arc<Coded>)>,
}

/// The covariates' terms for some rows.
pub struct CovariateBlock<'a> {
    dense: Matrix,
    /// The first term of each column of labels, and the rows' codes.
    factors: Vec<(usize, &'a [u32])>,
}

impl Covariates {
    /// Numeric covariates enter as straight lines.
    pub fn linear(study: &Study, shares: &[f64]) -> Result<Self> {
        let (mut numeric, mut numeric_names, mut factors) =
            (Matrix::empty(study.rows()), Vec::new(), Vec::new());
        for name in &study.request.covariates {
            match &study.column(name)?.values {
                Values::Labels { .. } => factors.push((name.clone(), Arc::new(study.coded(name)?))),
                Values::Numbers(numbers) => {
                    numeric.push(numbers);
                    Unit::standardise(numeric.row_mut(numeric_names.len()), shares);
                    numeric_names.push(name.clone());
                }
            }
        }
        Ok(Self {
            smooth: vec![(Arc::new(numeric), Basis::linear(numeric_names.len()))],
            numeric_names,
            factors,
        })
    }

    /// Numeric covariates enter as splines and products, as far as the rows can afford.
    pub fn flexible(&self, sampling: &Sampling) -> Self {
        let numeric = &self.smooth[0].0;
        let budget = (sampling.effective as usize / 50).min(2 * numeric.rows() + 48);
        let top = if sampling.effective < ROWS_FOR_TOP_LEVEL {
            TOP_LEVEL - 1
        } else {
            TOP_LEVEL
        };
        Self {
            smooth: vec![(
                numeric.clone(),
                Basis::ladder(numeric, &sampling.shares, top, budget),
            )],
            ..self.clone()
        }
    }

    /// Just the constant.
    pub fn none(rows: usize) -> Self {
        Self {
            smooth: vec![(Arc::new(Matrix::empty(rows)), Basis::linear(0))],
            numeric_names: Vec::new(),
            factors: Vec::new(),
        }
    }

    /// With further terms, such as curves of a first-stage index.
    pub fn and(&self, points: Matrix, basis: Basis) -> Self {
        let mut more = self.clone();
        more.smooth.push((Arc::new(points), basis));
        more
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 1
    }

    /// The number of terms, some of which may be redundant.
    pub fn len(&self) -> usize {
        self.dense_len()
            + self
                .factors
                .iter()
                .map(|(_, coded)| coded.levels.len())
                .sum::<usize>()
    }

    fn dense_len(&self) -> usize {
        1 + self
            .smooth
            .iter()
            .map(|(_, basis)| basis.len())
            .sum::<usize>()
    }

    /// Each covariate's name, with its straight line or its indicators among the terms.
    pub fn linear_terms(&self) -> Vec<(&str, Rows)> {
        let mut terms: Vec<_> = self
            .numeric_names
            .iter()
            .zip(1..)
            .map(|(name, term)| (name.as_str(), term..term + 1))
            .collect();
        let mut start = self.dense_len();
        for (name, coded) in &self.factors {
            terms.push((name, start..start + coded.levels.len()));
            start += coded.levels.len();
        }
        terms
    }

    /// Picks the straight lines and indicators, if they are few enough to try in products with `partners` variables.
    pub fn modifiers(&self, partners: usize, observations: f64) -> Matrix {
        let mut picked: Vec<usize> = self
            .linear_terms()
            .into_iter()
            .flat_map(|(_, terms)| terms)
            .collect();
        if !(1..=MOST_PRODUCTS.min(observations as usize / 25)).contains(&(picked.len() * partners))
        {
            picked.clear();
        }
        Matrix::from_fn(picked.len(), self.len(), |modifier, term| {
            f64::from(picked[modifier] == term)
        })
    }

    pub fn block(&self, rows: Rows) -> CovariateBlock<'_> {
        let mut parts = vec![Matrix::from_fn(1, rows.len(), |_, _| 1.0)];
        parts.extend(
            self.smooth
                .iter()
                .map(|(points, basis)| basis.evaluate(&points.slice(rows.clone()))),
        );
        let starts = self
            .linear_terms()
            .into_iter()
            .skip(self.numeric_names.len())
            .map(|(_, terms)| terms.start);
        CovariateBlock {
            dense: Matrix::stack(&parts.iter().collect::<Vec<_>>()),
            factors: starts
                .zip(
                    self.factors
                        .iter()
                        .map(|(_, coded)| &coded.codes[rows.clone()]),
                )
                .collect(),
        }
    }
}

impl CovariateBlock<'_> {
    /// For each row of `coefficients`, that combination of the terms.
    pub fn combined(&self, coefficients: &Matrix) -> Matrix {
        let mut fitted = coefficients.slice(0..self.dense.rows()).times(&self.dense);
        for &(start, codes) in &self.factors {
            for (index, row) in coefficients.each_row().enumerate() {
                fitted
                    .row_mut(index)
                    .iter_mut()
                    .zip(codes)
                    .for_each(|(out, &code)| *out += row[start + code as usize]);
            }
        }
        fitted
    }

    /// Each row's `termsᵀ · inverse · terms`: times the row's share, its leverage in a regression on the terms.
    pub fn lengths(&self, inverse: &Matrix) -> Vec<f64> {
        let dense = inverse
            .part(0..self.dense.rows(), 0..self.dense.rows())
            .times(&self.dense);
        let mut lengths = dense.column_dots(&self.dense, 0);
        for &(start, codes) in &self.factors {
            for (row, (length, &code)) in lengths.iter_mut().zip(codes).enumerate() {
                let own = inverse.row(start + code as usize);
                *length += 2.0
                    * self
                        .dense
                        .each_row()
                        .zip(own)
                        .map(|(values, entry)| values[row] * entry)
                        .sum::<f64>();
                *length += self
                    .factors
                    .iter()
                    .map(|(other, codes)| own[other + codes[row] as usize])
                    .sum::<f64>();
            }
        }
        lengths
    }

    /// Adds `values · termsᵀ` to the part of `sum` whose first entry is `corner`.
    pub fn add_cross(&self, sum: &mut Matrix, corner: (usize, usize), values: &Matrix) {
        sum.add_at(corner, &values.cross(&self.dense));
        for &(start, codes) in &self.factors {
            for (index, row) in values.each_row().enumerate() {
                let sums = &mut sum.row_mut(corner.0 + index)[corner.1 + start..];
                row.iter()
                    .zip(codes)
                    .for_each(|(value, &code)| sums[code as usize] += value);
            }
        }
    }

    /// Adds the terms' own weighted cross products, on and above the diagonal, from `corner` on.
    pub fn add_gram(&self, sum: &mut Matrix, corner: (usize, usize), weights: &[f64]) {
        self.add_cross(sum, corner, &self.dense.clone().weighted(weights));
        for (index, &(start, codes)) in self.factors.iter().enumerate() {
            for &(other_start, other_codes) in &self.factors[index..] {
                for ((&code, &other), weight) in codes.iter().zip(other_codes).zip(weights) {
                    sum[(
                        corner.0 + start + code as usize,
                        corner.1 + other_start + other as usize,
                    )] += weight;
                }
            }
        }
    }
}

/// The second moments of some features once the covariates are regressed out of them.
#[derive(Debug, Clone, Default)]
pub struct Adjusted {
    pub gram: Matrix,
    pub means: Vec<f64>,
    /// Each feature's coefficients on the covariates' terms.
    pub coefficients: Matrix,
    /// The inverse of the terms' own Gram matrix, with zeros for redundant terms.
    pub covariate_inverse: Matrix,
    pub covariate_rank: usize,
    unadjusted: Vec<f64>,
}

impl Adjusted {
    /// One pass over the rows, of which `features` gives `count` values each.
    pub fn of(
        covariates: &Covariates,
        shares: &[f64],
        count: usize,
        control: &Control,
        features: impl Fn(Rows) -> Matrix + Sync,
    ) -> Result<Self> {
        let size = count + covariates.len();
        let moments = passes::sum(shares.len(), (size, size), control, |sum, rows| {
            let (values, block, shares) = (
                features(rows.clone()),
                covariates.block(rows.clone()),
                &shares[rows],
            );
            let weighted = values.clone().weighted(shares);
            sum.add_upper_cross(&weighted, &values);
            block.add_cross(sum, (0, count), &weighted);
            block.add_gram(sum, (count, count), shares);
        })?
        .mirrored();
        let own = moments.part(count..size, count..size);
        let factor = Cholesky::of(&own);
        let whitener = factor.whitener();
        let whitened = moments.part(0..count, count..size).cross(&whitener);
        let raw = moments.part(0..count, 0..count);
        Ok(Self {
            unadjusted: raw.diagonal(),
            gram: raw.plus(-1.0, &whitened.cross(&whitened)),
            means: moments.row(count)[..count].to_vec(),
            coefficients: whitened.times(&whitener),
            covariate_inverse: whitener.transposed().times(&whitener),
            covariate_rank: factor.rank(),
        })
    }

    /// The same, for just some of the features.
    pub fn select(&self, features: &[usize]) -> Self {
        let pick = |all: &[f64]| features.iter().map(|&feature| all[feature]).collect();
        Self {
            gram: self
                .gram
                .select_rows(features.iter().copied())
                .select_columns(features),
            means: pick(&self.means),
            coefficients: self.coefficients.select_rows(features.iter().copied()),
            unadjusted: pick(&self.unadjusted),
            covariate_inverse: self.covariate_inverse.clone(),
            covariate_rank: self.covariate_rank,
        }
    }

    /// The factor of some of the features, in the order given.
    pub fn factor(&self, features: impl IntoIterator<Item = usize>) -> Cholesky<'_> {
        Cholesky::empty(&self.gram, self.unadjusted.clone()).with(features)
    }

    /// For some rows: the given combinations of the features, less what the covariates explain.
    pub fn residuals(
        &self,
        combinations: &Matrix,
        features: &Matrix,
        block: &CovariateBlock,
    ) -> Matrix {
        combinations.times(features).plus(
            -1.0,
            &block.combined(&combinations.times(&self.coefficients)),
        )
    }
}
