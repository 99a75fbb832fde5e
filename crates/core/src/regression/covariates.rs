//! Observed covariates as additive terms.

use std::sync::{Arc, OnceLock};

use itertools::izip;

use crate::algebra::matrix::Matrix;
use crate::algebra::passes::{self, Rows};
use crate::control::Control;
use crate::data::sampling::Sampling;
use crate::data::study::{Coded, Study};
use crate::data::table::Values;
use crate::data::variables::Unit;
use crate::regression::basis::{Basis, TOP_LEVEL};
use crate::regression::covariate_factor::CovariateFactor;
use crate::regression::frame::MOST_COVARIATE_TERMS;
use crate::{Result, refuse};

const MOST_PRODUCTS: usize = 60;
const ROWS_FOR_TOP_LEVEL: f64 = 20_000.0;

/// A constant, functions of the numeric covariates, then an indicator for every label.
/// Indicators are never written out, so a column of many labels costs little.
#[derive(Debug, Clone)]
pub struct Covariates {
    smooth: Vec<(Arc<Matrix>, Basis)>,
    numeric_names: Vec<String>,
    factors: Vec<(String, Arc<Coded>)>,
    /// Each row's weight in a regression on the terms.
    weights: Arc<[f64]>,
    /// Every such regression needs it, so it is found once.
    factor: Arc<OnceLock<CovariateFactor>>,
}

/// The covariates' terms for some rows.
pub struct CovariateBlock<'a> {
    dense: Matrix,
    /// The first term of each column of labels, and the rows' codes.
    factors: Vec<(usize, &'a [u32])>,
}

impl Covariates {
    /// Numeric covariates enter as straight lines.
    pub fn linear(study: &Study, weights: &[f64]) -> Result<Self> {
        let (mut numeric, mut numeric_names, mut factors) =
            (Matrix::empty(study.rows()), Vec::new(), Vec::new());
        for name in &study.request.covariates {
            match &study.column(name)?.values {
                Values::Labels { .. } => factors.push((name.clone(), Arc::new(study.coded(name)?))),
                Values::Numbers(numbers) => {
                    numeric.push(numbers);
                    Unit::standardise(numeric.row_mut(numeric_names.len()), weights);
                    numeric_names.push(name.clone());
                }
            }
        }
        let labels: usize = factors
            .iter()
            .map(|(_, coded)| coded.levels.len() - 1)
            .sum();
        if labels > MOST_COVARIATE_TERMS {
            refuse!(
                "covariates",
                "these come to {labels} labels, and this method takes {MOST_COVARIATE_TERMS}; a covariate that is also a cluster is read as labels"
            );
        }
        Ok(Self {
            smooth: vec![(Arc::new(numeric), Basis::linear(numeric_names.len()))],
            numeric_names,
            factors,
            weights: weights.into(),
            factor: Arc::default(),
        })
    }

    /// Numeric covariates enter as splines and products, as far as the rows can afford.
    pub fn flexible(&self, sampling: &Sampling) -> Self {
        let numeric = &self.smooth[0].0;
        if numeric.rows() == 0 {
            return self.clone();
        }
        let budget = (sampling.effective as usize / 50).min(2 * numeric.rows() + 48);
        let top = if sampling.effective < ROWS_FOR_TOP_LEVEL {
            TOP_LEVEL - 1
        } else {
            TOP_LEVEL
        };
        Self {
            smooth: vec![(
                numeric.clone(),
                Basis::ladder(numeric, &sampling.weights, top, budget),
            )],
            factor: Arc::default(),
            ..self.clone()
        }
    }

    pub fn constant(weights: &[f64]) -> Self {
        Self {
            smooth: vec![(Arc::new(Matrix::empty(weights.len())), Basis::linear(0))],
            numeric_names: Vec::new(),
            factors: Vec::new(),
            weights: weights.into(),
            factor: Arc::default(),
        }
    }

    /// Just the constant.
    pub fn none(&self) -> Self {
        Self::constant(&self.weights)
    }

    pub fn reweighted(&self, weights: Arc<[f64]>) -> Self {
        Self {
            weights,
            factor: Arc::default(),
            ..self.clone()
        }
    }

    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// With further terms, such as curves of a first-stage index.
    pub fn and(&self, points: Matrix, basis: Basis) -> Self {
        let mut more = self.clone();
        if !basis.is_empty() {
            more.smooth.push((Arc::new(points), basis));
            more.factor = Arc::default();
        }
        more
    }

    /// The terms other than the constant and the labels' indicators, written out.
    pub fn smooth_terms(&self, control: &Control) -> Result<Matrix> {
        let count = self.dense_len() - 1;
        passes::per_row(self.weights.len(), count, control, |rows| {
            self.block(rows).dense.select_rows(1..=count)
        })
    }

    /// The covariates that are labels.
    pub fn label_columns(&self) -> impl Iterator<Item = &String> {
        self.factors.iter().map(|(name, _)| name)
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
        let numeric = self
            .numeric_names
            .iter()
            .zip((1..).map(|term| term..term + 1));
        let labels = self.factors.iter().zip(self.label_terms());
        let labels = labels.map(|((name, _), (terms, _))| (name, terms));
        numeric
            .chain(labels)
            .map(|(name, terms)| (name.as_str(), terms))
            .collect()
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

    pub fn factor(&self, control: &Control) -> Result<&CovariateFactor> {
        if let Some(factor) = self.factor.get() {
            return Ok(factor);
        }
        let longest = self
            .label_terms()
            .map(|(terms, _)| terms)
            .max_by_key(Rows::len);
        let gram = self.gram(control)?;
        // The last label that has any weight stays among the other terms, where the constant makes it redundant.
        let labels = longest.unwrap_or_default();
        let last = labels.clone().rfind(|&term| gram[(term, term)] > 0.0);
        let factor = CovariateFactor::of(&gram, labels.start..last.unwrap_or(labels.start));
        Ok(self.factor.get_or_init(|| factor))
    }

    /// The terms' second moments.
    fn gram(&self, control: &Control) -> Result<Matrix> {
        let (weights, shape) = (self.weights(), (self.dense_len(), self.len()));
        let dense = passes::sum(weights.len(), shape, control, |sum, rows| {
            let (block, weights) = (self.block(rows.clone()), &weights[rows]);
            sum.add_upper_cross(&block.dense.to_weighted(weights), &block.dense);
            block.add_label_sums(sum, (0, 0), &block.dense, weights);
        })?;
        let mut gram = Matrix::zeros(self.len(), self.len());
        gram.add_at((0, 0), &dense);
        for (index, (terms, codes)) in self.label_terms().enumerate() {
            for (others, other_codes) in self.label_terms().skip(index) {
                control.check()?;
                for (&code, &other, share) in izip!(codes, other_codes, weights) {
                    gram[(terms.start + code as usize, others.start + other as usize)] += share;
                }
            }
        }
        Ok(gram.mirrored())
    }

    /// For each column of labels, its indicators among the terms, and the rows' codes.
    fn label_terms(&self) -> impl Iterator<Item = (Rows, &[u32])> {
        self.factors
            .iter()
            .scan(self.dense_len(), |start, (_, coded)| {
                *start += coded.levels.len();
                Some((*start - coded.levels.len()..*start, &coded.codes[..]))
            })
    }

    pub fn block(&self, rows: Rows) -> CovariateBlock<'_> {
        let mut dense = Matrix::from_fn(1, rows.len(), |_, _| 1.0);
        for (points, basis) in &self.smooth {
            dense = basis.append_to(dense, &points.slice(rows.clone()));
        }
        let of_rows = self
            .label_terms()
            .map(|(terms, codes)| (terms.start, &codes[rows.clone()]));
        CovariateBlock {
            dense,
            factors: of_rows.collect(),
        }
    }
}

impl CovariateBlock<'_> {
    /// For each row of `coefficients`, that combination of the terms.
    pub fn combined(&self, coefficients: &Matrix) -> Matrix {
        let mut fitted = Matrix::zeros(coefficients.rows(), self.dense.columns());
        self.add_combined(&mut fitted, coefficients, None);
        fitted
    }

    /// Adds [`CovariateBlock::combined`], each column times any factor, to the first rows of `sum`.
    pub fn add_combined(&self, sum: &mut Matrix, coefficients: &Matrix, factors: Option<&[f64]>) {
        let weighted = factors.map(|factors| self.dense.to_weighted(factors));
        let dense = weighted.as_ref().unwrap_or(&self.dense);
        sum.add_times((0, 0), &coefficients.slice(0..dense.rows()), dense);
        for &(start, codes) in &self.factors {
            for (index, row) in coefficients.each_row().enumerate() {
                // The first term is the constant, so it holds the factors.
                for (sum, &code, factor) in izip!(sum.row_mut(index), codes, dense.row(0)) {
                    *sum += factor * row[start + code as usize];
                }
            }
        }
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

    /// Adds `values · termsᵀ`, with each column weighted, to the part of `sum` whose first entry is `corner`.
    pub fn add_cross(
        &self,
        sum: &mut Matrix,
        corner: (usize, usize),
        values: &Matrix,
        weights: &[f64],
    ) {
        if values.rows() < self.dense.rows() {
            sum.add_cross(corner, &values.to_weighted(weights), &self.dense);
        } else {
            sum.add_cross(corner, values, &self.dense.to_weighted(weights));
        }
        self.add_label_sums(sum, corner, values, weights);
    }

    fn add_label_sums(
        &self,
        sum: &mut Matrix,
        corner: (usize, usize),
        values: &Matrix,
        weights: &[f64],
    ) {
        for &(start, codes) in &self.factors {
            for (index, row) in values.each_row().enumerate() {
                let sums = &mut sum.row_mut(corner.0 + index)[corner.1 + start..];
                for (value, weight, &code) in izip!(row, weights, codes) {
                    sums[code as usize] += value * weight;
                }
            }
        }
    }
}
