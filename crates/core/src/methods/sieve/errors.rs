//! The joint sampling covariance of the fit and of the averages that a target needs: a sandwich with leave-one-out
//! residuals (HC3).

use itertools::izip;

use super::mediation::Mediation;
use super::model::{Fit, Model};
use crate::Result;
use crate::algebra::matrix::{Matrix, add_products, add_scaled, multiply};
use crate::algebra::passes::{self, Rows};
use crate::control::Control;
use crate::methods::convex::types::least_variance;
use crate::regression::first_stage::FirstStage;

pub struct Errors {
    /// Of the fit's orthonormal coordinates; of the average over types of the first `averages` response functions'
    /// coefficients; then of what each intervention on the mediators adds to the first of those.
    pub covariance: Matrix,
    pub averages: usize,
    pub degrees_of_freedom: f64,
}

impl Errors {
    /// `table` holds the fitted coefficient of each response function on each feature of the type.
    pub fn of(
        model: &Model,
        fit: &Fit,
        table: &Matrix,
        stage: &FirstStage,
        mediation: Option<&Mediation>,
        control: &Control,
    ) -> Result<Self> {
        let (frame, sampling, identified) =
            (model.frame, &model.frame.sampling, fit.whitener.rows());
        let mut residual: Vec<f64> = fit
            .coefficients
            .iter()
            .map(|coefficient| -coefficient)
            .collect();
        residual[model.outcome()] = 1.0;
        let mut means = table.apply(&model.type_means());
        let parts = izip!(&model.products, &residual, &model.moments.means);
        means[0] = parts
            .map(|(product, part, mean)| f64::from(product.response > 0) * part * mean)
            .sum();
        let mut combinations = fit.whitener.clone();
        combinations.push(&residual);
        let combinations = model.moments.residuals(combinations);
        let combined = |responses: &Matrix, types: &Matrix, rows: Rows| {
            combinations.of(
                &model.features(responses, types, rows.clone()),
                &model.covariates.block(rows),
            )
        };

        let averages = if mediation.is_some() { 1 } else { table.rows() };
        let size = identified + averages + mediation.map_or(0, Mediation::len);
        let covariance = sampling.covariance(size, control, |rows| {
            let (responses, types) = (
                model.responses_of(rows.clone()),
                model.features_of(rows.clone()),
            );
            let combined = combined(&responses, &types, rows.clone());
            let mut lengths = model
                .covariates
                .block(rows.clone())
                .lengths(&model.moments.covariate_inverse);
            (combined.each_row().take(identified))
                .for_each(|row| add_products(&mut lengths, row, row));
            let mut residuals = sampling.left_out_factors(rows.clone(), &lengths);
            multiply(&mut residuals, combined.row(identified));

            // The constant's coefficient is the outcome less the rest, so the baseline's form plays no part in it.
            let by_type = table.times(&types);
            let mut averaged = Matrix::from_fn(averages, rows.len(), |at, row| {
                (if at == 0 {
                    frame.outcome[(0, rows.start + row)]
                } else {
                    by_type[(at, row)]
                }) - means[at]
            });
            add_scaled(
                averaged.row_mut(0),
                -1.0,
                &responses.column_dots(&by_type, 1),
            );
            let mediated = mediation.map_or(Matrix::empty(rows.len()), |mediation| {
                mediation.influence(model, stage, &by_type, rows)
            });
            Matrix::stack(&[
                &combined.select_rows(0..identified).weighted(&residuals),
                &averaged,
                &mediated,
            ])
        })?;

        // The first slope's own error shows how far few or uneven clusters and dominant weights hide the rest.
        let first = passes::per_row(frame.rows(), 2, control, |rows| {
            combined(
                &model.responses_of(rows.clone()),
                &model.features_of(rows.clone()),
                rows,
            )
            .select_rows([0, identified])
        })?;
        let mut influence = first.row(0).to_vec();
        multiply(&mut influence, first.row(1));
        let (inflation, freedom) =
            sampling.inflation(first.row(0), &influence, frame.absorbed_terms(), control)?;
        let mut covariance = covariance.map(|entry| entry * inflation);
        let furthest = first
            .row(1)
            .iter()
            .fold(0.0, |most, residual| residual.abs().max(most));
        (0..identified)
            .for_each(|at| covariance[(at, at)] += least_variance(furthest, sampling.effective));
        let degrees_of_freedom = sampling
            .degrees_of_freedom(identified + model.moments.covariate_rank)
            .min(freedom);
        Ok(Self {
            covariance,
            averages,
            degrees_of_freedom,
        })
    }
}
