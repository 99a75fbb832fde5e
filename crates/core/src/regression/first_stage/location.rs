//! The mean of each cause: a regression on curves of the instruments, and on the covariates.

use std::sync::Arc;

use super::select_by_bic;
use crate::algebra::matrix::Matrix;
use crate::algebra::passes::{self, Rows};
use crate::control::Control;
use crate::regression::basis::{Basis, TOP_LEVEL};
use crate::regression::frame::{DesignKind, Frame};
use crate::regression::partialled::Partialled;
use crate::{Result, refuse};

/// Terms that the criterion did not ask for are added only while the F statistic stays above this.
const STRONG: f64 = 50.0;
/// With strong instruments a rich first stage costs next to nothing.
const USUAL_LEVEL: usize = 4;

#[derive(Debug)]
pub struct Location {
    /// Every function of the instruments that was considered.
    pub ladder: Basis,
    terms: Terms,
    /// Each cause's coefficients on the instruments' terms.
    slopes: Matrix,
    /// Combinations of the instruments' terms that are orthonormal once the covariates are taken out.
    whitener: Matrix,
    /// Those combinations' coefficients on the covariates' terms.
    on_covariates: Matrix,
    /// The mean of each combination.
    whitened_means: Vec<f64>,
    /// Each cause's coefficients on those combinations.
    pub signal: Matrix,
    pub covariate_inverse: Arc<Matrix>,
    pub covariate_rank: usize,
    /// What the covariates add to each cause's location, by row.
    pub covariate_part: Matrix,
    pub residuals: Matrix,
}

/// Functions of the instruments, then products of each instrument with each of `modifiers`.
#[derive(Debug)]
struct Terms {
    basis: Basis,
    /// Picks terms of the covariates.
    modifiers: Matrix,
}

impl Terms {
    fn evaluate(&self, frame: &Frame, instruments: &Matrix, rows: Rows) -> Matrix {
        let mut values = self.basis.evaluate(instruments);
        if self.modifiers.rows() > 0 {
            let modifiers = frame.covariates.block(rows).combined(&self.modifiers);
            for (instrument, modifier) in
                itertools::iproduct!(instruments.each_row(), modifiers.each_row())
            {
                values.push_product(instrument, modifier);
            }
        }
        values
    }
}

impl Location {
    pub fn fit(frame: &Frame, control: &Control) -> Result<Self> {
        let (instruments, observations) = (&frame.instruments.values, frame.independent_rows);
        let budget = (observations as usize / 25).min(3 * instruments.rows() + 60);
        let ladder = Basis::ladder(instruments, frame.weights(), TOP_LEVEL, budget);
        let mut terms = Terms {
            basis: ladder.clone(),
            modifiers: frame.covariates.modifiers(instruments.rows(), observations),
        };
        let products = ladder.len()..ladder.len() + instruments.rows() * terms.modifiers.rows();
        let causes = products.end..products.end + frame.causes.len();
        let adjusted = Partialled::of(&frame.covariates, causes.end, control, |rows| {
            Matrix::stack(&[
                &terms.evaluate(frame, &instruments.slice(rows.clone()), rows.clone()),
                &frame.causes.values.slice(rows),
            ])
        })?;

        // Such a treatment would seem to move no mediator, and so to have no effect.
        let is_fixed = |line| adjusted.factor([line]).rank() == 0;
        if frame.design == DesignKind::Mediator && (0..ladder.count_up_to(1)).any(is_fixed) {
            refuse!(
                "covariates",
                "the covariates and fixed effects determine a treatment, so its effect cannot be told from theirs; remove the one that does"
            );
        }

        let levels: Vec<Rows> = (1..=TOP_LEVEL)
            .map(|level| ladder.count_up_to(level - 1)..ladder.count_up_to(level))
            .collect();
        let mut level = select_by_bic(&adjusted, &levels, 1, causes.clone(), observations);
        // A bend too slight to be chosen would still bias a curved response, unless its error is counted.
        let is_strong = |level: &usize| {
            let richer = adjusted.factor(0..ladder.count_up_to(*level));
            causes.clone().all(|cause| {
                let left = richer.unexplained(cause);
                (adjusted.gram[(cause, cause)] - left) * observations
                    > STRONG * left * richer.rank() as f64
            })
        };
        if frame.design == DesignKind::Mediator {
            level += 1;
        } else if ladder.count_up_to(level) >= causes.len() {
            level = (level + 1..=USUAL_LEVEL.max(level + 1))
                .rev()
                .find(is_strong)
                .unwrap_or(level);
        }
        terms.basis = ladder.up_to(level);
        let mut chosen: Vec<usize> = (0..terms.basis.len()).collect();
        match select_by_bic(
            &adjusted,
            &[0..chosen.len(), products.clone()],
            1,
            causes.clone(),
            observations,
        ) {
            2 => chosen.extend(products),
            _ => terms.modifiers = Matrix::empty(frame.covariates.len()),
        }

        let factor = adjusted.factor(chosen.iter().copied());
        let whitener = factor.whitener();
        let signal = Matrix::from_rows(
            factor.rank(),
            causes.clone().map(|cause| factor.coordinates(cause)),
        );
        let on_covariates = whitener.times(&adjusted.coefficients);
        let covariate_slopes = adjusted
            .coefficients
            .select_rows(causes)
            .plus(-1.0, &signal.times(&on_covariates));
        let count = frame.causes.len();
        let mut location = Self {
            ladder,
            terms,
            slopes: signal.times(&whitener).select_columns(&chosen),
            whitened_means: whitener.apply(&adjusted.means),
            whitener: whitener.select_columns(&chosen),
            on_covariates,
            signal,
            covariate_part: passes::per_row(frame.rows(), count, control, |rows| {
                frame.covariates.block(rows).combined(&covariate_slopes)
            })?,
            covariate_rank: adjusted.covariate_rank,
            covariate_inverse: adjusted.covariate_inverse,
            residuals: Matrix::default(),
        };
        location.residuals = passes::per_row(frame.rows(), count, control, |rows| {
            frame.causes.values.slice(rows.clone()).plus(
                -1.0,
                &location.at(frame, &instruments.slice(rows.clone()), rows),
            )
        })?;
        Ok(location)
    }

    /// The location of the causes for these rows' covariates and the given instruments.
    pub fn at(&self, frame: &Frame, instruments: &Matrix, rows: Rows) -> Matrix {
        self.slopes
            .times(&self.terms.evaluate(frame, instruments, rows.clone()))
            .plus(1.0, &self.covariate_part.slice(rows))
    }

    /// The instruments' part of the location, leaving out any products with covariates.
    pub fn of_instruments_alone(&self, instruments: &Matrix) -> Matrix {
        self.slopes
            .slice(0..self.terms.basis.len())
            .times(&self.terms.basis.evaluate(instruments))
    }

    /// The instruments' terms for these rows, orthonormal and free of the covariates.
    pub fn regressors(&self, frame: &Frame, rows: Rows) -> Matrix {
        let terms = self.terms.evaluate(
            frame,
            &frame.instruments.values.slice(rows.clone()),
            rows.clone(),
        );
        self.whitener.times(&terms).plus(
            -1.0,
            &frame.covariates.block(rows).combined(&self.on_covariates),
        )
    }

    /// How far setting the instruments moves [`Location::regressors`], for each of these rows.
    pub fn regressor_shift(&self, frame: &Frame, instruments: &[f64], rows: Rows) -> Matrix {
        let set = Matrix::from_fn(instruments.len(), rows.len(), |instrument, _| {
            instruments[instrument]
        });
        let whitened = self.whitener.times(&self.terms.evaluate(frame, &set, rows));
        Matrix::from_fn(whitened.rows(), whitened.columns(), |term, row| {
            whitened[(term, row)] - self.whitened_means[term]
        })
    }

    pub fn level(&self) -> usize {
        self.terms.basis.top_level()
    }

    /// Whether the instruments' effect was found to vary with the covariates.
    pub fn is_modified(&self) -> bool {
        self.terms.modifiers.rows() > 0
    }
}
