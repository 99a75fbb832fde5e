//! Features with the covariates regressed out of them.

use std::sync::Arc;

use crate::Result;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::Matrix;
use crate::algebra::passes::{self, Rows};
use crate::control::Control;
use crate::regression::covariates::{CovariateBlock, Covariates};

/// The second moments of some features once the covariates are regressed out of them.
#[derive(Debug, Clone, Default)]
pub struct Partialled {
    pub gram: Matrix,
    pub means: Vec<f64>,
    /// Each feature's coefficients on the covariates' terms.
    pub coefficients: Matrix,
    /// The inverse of the terms' own Gram matrix, with zeros for redundant terms.
    pub covariate_inverse: Arc<Matrix>,
    pub covariate_rank: usize,
    unadjusted: Vec<f64>,
}

impl Partialled {
    /// One pass over the rows, of which `features` gives `count` values each.
    pub fn of(
        covariates: &Covariates,
        count: usize,
        control: &Control,
        features: impl Fn(Rows) -> Matrix + Sync,
    ) -> Result<Self> {
        let (factor, weights) = (covariates.factor(control)?, covariates.weights());
        let width = count + covariates.len();
        let moments = passes::sum(weights.len(), (count, width), control, |sum, rows| {
            let (values, block) = (features(rows.clone()), covariates.block(rows.clone()));
            let weights = &weights[rows];
            sum.add_upper_cross(&values.to_weighted(weights), &values);
            block.add_cross(sum, (0, count), &values, weights);
        })?;
        let raw = moments.slice(0..count).mirrored();
        let (coefficients, explained) = factor.regress(&moments.slice(count..width));
        Ok(Self {
            unadjusted: raw.diagonal(),
            gram: raw.plus(-1.0, &explained).mirrored(),
            means: moments.column(count),
            coefficients,
            covariate_inverse: factor.inverse.clone(),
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

    pub fn residuals(&self, combinations: Matrix) -> Residuals {
        Residuals {
            on_covariates: combinations.times(&self.coefficients).map(|slope| -slope),
            on_features: combinations,
        }
    }
}

/// Combinations of the features, less what the covariates explain of them.
pub struct Residuals {
    on_features: Matrix,
    on_covariates: Matrix,
}

impl Residuals {
    /// For some rows.
    pub fn of(&self, features: &Matrix, block: &CovariateBlock) -> Matrix {
        let mut residuals = self.on_features.times(features);
        block.add_combined(&mut residuals, &self.on_covariates, None);
        residuals
    }
}
