//! The joint sampling covariance of everything that a program is built from.

use std::ops::Range;

use super::estimate::Estimate;
use super::first_stage_error::{FirstStageError, NoiseSlopes};
use super::selection::Model;
use super::targets::{Mediation, type_means};
use crate::Result;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_products, add_scaled, multiply};
use crate::algebra::passes::Rows;
use crate::control::Control;
use crate::regression::first_stage::FirstStage;
use crate::regression::frame::DesignKind;
use crate::regression::partialled::Residuals;

const NOISE_STEP: f64 = 1e-4;
/// In standard deviations of the outcome. An exact fit leaves errors that are all rounding, and a
/// program measured in those cannot be solved.
const LEAST_NOISE: f64 = 1e-3;

/// One covariance matrix, and where each kind of estimate stands in it.
pub struct Errors {
    pub covariance: Matrix,
    /// The fit's orthonormal coordinates, from `first_coordinate` on.
    pub fit: Range<usize>,
    pub first_coordinate: usize,
    pub tests: Range<usize>,
    /// The average over types of each response function's coefficient, the constant's first.
    pub averages: Range<usize>,
    /// In the mediator design, what each intervention adds to the constant's average.
    pub mediation: Range<usize>,
    /// The relative error of the first stage, in each direction of the treatments.
    pub strength: Range<usize>,
}

struct Influence<'a> {
    model: &'a Model<'a>,
    /// The whitener, the tests, then the residual.
    combinations: Residuals,
    /// Those of the combinations whose moments with the residual are estimates.
    moments: Range<usize>,
    moment_combinations: Residuals,
    identified: usize,
    /// The fitted coefficient of each response function on each feature of the type.
    table: Matrix,
    average_means: Vec<f64>,
}

impl Errors {
    /// The baseline's own coordinates matter only to assumptions on levels, and may be left out.
    pub fn of(
        model: &Model,
        estimate: &Estimate,
        stage: &FirstStage,
        mediation: Option<&Mediation>,
        with_baseline: bool,
        control: &Control,
    ) -> Result<Self> {
        let frame = model.frame;
        let first_coordinate = if with_baseline {
            0
        } else {
            estimate.baseline_rank
        };
        let influence = Influence::new(model, estimate, first_coordinate);
        let directions = strength_directions(model, stage);
        let fit = 0..estimate.whitener.rows() - first_coordinate;
        let tests = fit.end..influence.moments.len();
        let averages = tests.end
            ..tests.end
                + if mediation.is_some() {
                    1
                } else {
                    influence.table.rows()
                };
        let mediated = averages.end..averages.end + mediation.map_or(0, Mediation::len);
        let strength = mediated.end..mediated.end + directions.rows();

        let first_stage = (frame.design == DesignKind::Instrument)
            .then(|| {
                FirstStageError::of(frame, stage, averages.end, control, |rows| {
                    influence.noise_slopes(rows)
                })
            })
            .transpose()?;
        let signals = directions.times(&stage.location.signal);
        let first_stage_terms = stage.location.covariate_rank + signals.columns();
        let small_sample = frame.sampling.correction(first_stage_terms).sqrt();
        let covariance = frame.sampling.covariance(strength.end, control, |rows| {
            let mut values = Matrix::zeros(strength.end, rows.len());
            let (moments, by_type, averaged) = influence.own(rows.clone());
            values.add_at((0, 0), &moments);
            values.add_at(
                (averages.start, 0),
                &averaged.select_rows(0..averages.len()),
            );
            first_stage
                .iter()
                .for_each(|error| error.add_to(&mut values, rows.clone()));
            if let Some(mediation) = mediation {
                values.add_at(
                    (mediated.start, 0),
                    &mediation.influence(model, stage, &by_type, rows.clone()),
                );
            }
            if !strength.is_empty() {
                let fitted = signals.times(&stage.location.regressors(frame, rows.clone()));
                let residuals = directions.times(&stage.location.residuals.slice(rows));
                for (direction, row) in strength.clone().enumerate() {
                    add_scaled(values.row_mut(row), small_sample, fitted.row(direction));
                    multiply(values.row_mut(row), residuals.row(direction));
                }
            }
            values
        })?;
        // Leverage has already made up for the fitted terms, but not for the number of clusters.
        let mut covariance = covariance.map(|entry| entry * frame.sampling.correction(1));
        for at in fit.clone() {
            covariance[(at, at)] =
                covariance[(at, at)].max(LEAST_NOISE.powi(2) / frame.sampling.effective);
        }
        Ok(Self {
            covariance,
            fit,
            first_coordinate,
            tests,
            averages,
            mediation: mediated,
            strength,
        })
    }
}

impl<'a> Influence<'a> {
    fn new(model: &'a Model, estimate: &Estimate, first_coordinate: usize) -> Self {
        let mut residual: Vec<f64> = estimate
            .coefficients
            .iter()
            .map(|coefficient| -coefficient)
            .collect();
        residual[model.outcome()] = 1.0;
        let mut combinations =
            model.as_instruments(Matrix::stack(&[&estimate.whitener, &estimate.tests]));
        let moments = first_coordinate..combinations.rows();
        combinations.push(&residual);

        let table = estimate.table(model);
        let mut average_means = table.apply(&type_means(model));
        let responding = model
            .products
            .iter()
            .enumerate()
            .filter(|(_, product)| product.response > 0);
        average_means[0] = responding
            .map(|(at, _)| residual[at] * model.adjusted.means[at])
            .sum();
        Self {
            model,
            moment_combinations: model
                .adjusted
                .residuals(combinations.select_rows(moments.clone())),
            combinations: model.adjusted.residuals(combinations),
            moments,
            identified: estimate.whitener.rows(),
            table,
            average_means,
        }
    }

    /// With the first stage taken as known: the rows' influence on the moments, their types'
    /// coefficients, and their influence on the averages of those.
    fn own(&self, rows: Rows) -> (Matrix, Matrix, Matrix) {
        let (model, sampling) = (self.model, &self.model.frame.sampling);
        let (responses, types) = (
            model.terms.responses_of(rows.clone()),
            model.terms.features_of(rows.clone()),
        );
        let features = model.features(&responses, &types, rows.clone());
        let block = model.covariates.block(rows.clone());
        let combined = self.combinations.of(&features, &block);

        let mut lengths = block.lengths(&model.adjusted.covariate_inverse);
        for coordinate in combined.each_row().take(self.identified) {
            add_products(&mut lengths, coordinate, coordinate);
        }
        let mut residuals = sampling.left_out_factors(rows.clone(), &lengths);
        multiply(&mut residuals, combined.row(self.moments.end));

        // The constant's coefficient is taken as the outcome less the rest, so the baseline's form plays no part in it.
        let by_type = self.table.times(&types);
        let mut averaged = by_type.clone();
        averaged
            .row_mut(0)
            .copy_from_slice(&model.frame.outcome.row(0)[rows]);
        add_scaled(
            averaged.row_mut(0),
            -1.0,
            &responses.column_dots(&by_type, 1),
        );
        (0..averaged.rows()).for_each(|row| {
            averaged
                .row_mut(row)
                .iter_mut()
                .for_each(|value| *value -= self.average_means[row])
        });
        (
            combined
                .select_rows(self.moments.clone())
                .weighted(&residuals),
            by_type,
            averaged,
        )
    }

    /// The slopes in each cause's noise of what [`Influence::own`] gives.
    fn noise_slopes(&self, rows: Rows) -> NoiseSlopes {
        let terms = &self.model.terms;
        let (hidden, index) = (
            terms.hidden.slice(rows.clone()),
            terms.index.slice(rows.clone()),
        );
        let (responses, types) = (
            terms.responses_of(rows.clone()),
            terms.features(&hidden, &index),
        );
        let features = self.model.features(&responses, &types, rows.clone());
        let regressors = self
            .moment_combinations
            .of(&features, &self.model.covariates.block(rows));
        let slopes_in = |cause: usize| {
            let mut moved = hidden.clone();
            moved
                .row_mut(cause)
                .iter_mut()
                .for_each(|noise| *noise += NOISE_STEP);
            let mut by_type = self
                .table
                .times(&terms.features(&moved, &index).plus(-1.0, &types))
                .map(|change| change / NOISE_STEP);
            let of_residual: Vec<f64> = responses
                .column_dots(&by_type, 0)
                .iter()
                .map(|slope| -slope)
                .collect();
            add_scaled(by_type.row_mut(0), 1.0, &of_residual);
            (of_residual, by_type)
        };
        NoiseSlopes {
            regressors,
            by_cause: (0..hidden.rows()).map(slopes_in).collect(),
        }
    }
}

/// Combinations of the treatments, from the best instrumented to the worst, each with a signal of length 1.
fn strength_directions(model: &Model, stage: &FirstStage) -> Matrix {
    let (signal, residuals) = (&stage.location.signal, &stage.location.residuals);
    if model.identifiable == 0 {
        return Matrix::empty(signal.rows());
    }
    let whitener = Cholesky::of(&signal.cross(signal)).whitener();
    let noise = residuals
        .to_weighted(model.frame.weights())
        .cross(residuals);
    whitener
        .times(&noise)
        .cross(&whitener)
        .eigen()
        .1
        .times(&whitener)
}
