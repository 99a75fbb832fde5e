//! The joint sampling covariance of the moments and of the averages that a target needs.
//!
//! It is a sandwich with leave-one-out residuals (HC3), corrected for the estimated ranks as in Newey (1984), and
//! for spare instruments as in Chao et al. (2012).

use std::ops::Range;

use itertools::{Itertools, izip};

use super::equations::Equations;
use super::ranks::Fit;
use super::terms::Terms;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_products, add_scaled, dot, multiply};
use crate::algebra::passes::{self, Rows};
use crate::control::Control;
use crate::methods::convex::types::{STEP, least_variance, table};
use crate::{Result, threads};

pub struct Errors {
    /// Of the moments, then of `averages`, `slope` and `strength`.
    pub covariance: Matrix,
    /// The mean over the rows of each response function's coefficient, the constant's first.
    pub averages: Range<usize>,
    /// For that estimand, the mean over the rows of the fitted slope.
    pub slope: Range<usize>,
    /// The relative error of the first stage, in each direction of the treatments.
    pub strength: Range<usize>,
    pub degrees_of_freedom: f64,
}

/// The pilot model, at which errors are measured.
struct Pilot<'a> {
    terms: &'a Terms<'a>,
    equations: &'a Equations,
    /// The coefficient of each ψ on each φ, and the same without the terms in the rank.
    table: Matrix,
    structural: Matrix,
}

impl Errors {
    pub fn of(
        terms: &Terms,
        equations: &Equations,
        coefficients: &[f64],
        has_slope: bool,
        control: &Control,
    ) -> Result<Self> {
        let (frame, stage) = (terms.frame, terms.stage);
        let (sampling, weights) = (&frame.sampling, frame.weights());
        let table = table(
            &terms.regressors,
            coefficients,
            (1 + terms.responses.len(), terms.features()),
        );
        let structural = Matrix::from_fn(table.rows(), table.columns(), |r, c| {
            table[(r, c)] * f64::from(!terms.is_type(c))
        });
        let pilot = Pilot {
            terms,
            equations,
            table,
            structural,
        };
        let directions = stage.directions(weights);
        let varying = terms
            .regressors
            .iter()
            .filter(|term| term.feature > 0)
            .map(|term| term.response)
            .max();
        let averages = equations.len()..equations.len() + 1 + varying.unwrap_or(0);
        let slope = averages.end..averages.end + usize::from(has_slope);
        let strength = slope.end..slope.end + directions.rows();

        // By row: the residual, the structural error, and the value whose mean is `slope`.
        let mut by_row = passes::per_row(frame.rows(), 2 + slope.len(), control, |rows| {
            pilot.values(rows, has_slope)
        })?;
        for row in 0..by_row.rows() {
            let mean = dot(by_row.row(row), weights);
            (by_row.row_mut(row).iter_mut()).for_each(|value| *value -= mean);
        }
        let (residuals, errors) = (by_row.row(0), by_row.row(1));
        let of_averages = pilot.table.select_rows(0..averages.len());
        let mut means = of_averages.apply(&equations.feature_means(terms));
        means[0] += dot(frame.outcome.row(0), weights) - dot(stage.partialled.row(0), weights);
        let count = frame.causes.len();
        let by_direction = |values: &(dyn Fn(Rows) -> Matrix + Sync)| {
            passes::per_row(frame.rows(), directions.rows(), control, |rows| {
                directions.times(&values(rows))
            })
        };
        let lines = by_direction(&|rows| {
            (stage.signals.part(0..count, rows.clone())).plus(-1.0, &stage.own.slice(rows))
        })?;
        let unfitted = by_direction(&|rows| {
            (frame.causes.values.slice(rows.clone()))
                .plus(-1.0, &stage.covariate_part.slice(rows.clone()))
                .plus(-1.0, &stage.signals.part(0..count, rows))
        })?;
        let mean_of =
            |a: &[f64], b: &[f64]| izip!(a, b, weights).map(|(a, b, w)| a * b * w).sum::<f64>();
        let signal = |direction: usize| {
            let fitted = stage.signals.combine(directions.row(direction));
            (mean_of(lines.row(direction), &fitted)
                + mean_of(lines.row(direction), unfitted.row(direction)))
            .max(1e-6)
        };
        let signals: Vec<f64> = (0..directions.rows()).map(signal).collect();

        let fits = terms
            .ranks
            .iter()
            .flat_map(|ranks| ranks.fits.iter().enumerate());
        let fits = fits.filter_map(|(cause, fit)| Some((cause, fit.as_ref()?)));
        let pulls = pilot.pulls(&fits.collect_vec(), averages.end, control)?;
        let covariance = sampling.covariance(strength.end, control, |rows| {
            let features = terms.features_of(rows.clone());
            let instruments =
                (equations.whitener).times(&terms.instruments(&features, rows.clone()));
            let mut lengths = vec![0.0; rows.len()];
            // The leverage of the constant and the lines is in the inflation below.
            for row in (1..equations.groups[1].end).filter(|row| !equations.lines.contains(row)) {
                add_products(&mut lengths, instruments.row(row), instruments.row(row));
            }
            let mut left_out = sampling.left_out_factors(rows.clone(), &lengths);
            multiply(&mut left_out, &residuals[rows.clone()]);
            let mut influence = instruments.weighted(&left_out).reserved(strength.end);
            let own = stage
                .own
                .slice(rows.clone())
                .weighted(&errors[rows.clone()])
                .map(|part| -part);
            influence.add_times((0, 0), &equations.on_own, &own);
            let mut by_type = of_averages.times(&features);
            // The covariates' part of the outcome belongs to its level.
            add_scaled(by_type.row_mut(0), 1.0, &frame.outcome.row(0)[rows.clone()]);
            add_scaled(
                by_type.row_mut(0),
                -1.0,
                &stage.partialled.row(0)[rows.clone()],
            );
            for (values, mean) in izip!(by_type.each_row(), &means) {
                influence.push_each(values.iter().map(|value| value - mean));
            }
            (by_row.each_row().skip(2)).for_each(|values| influence.push(&values[rows.clone()]));
            for (line, unfitted, signal) in izip!(lines.each_row(), unfitted.each_row(), &signals) {
                influence.push_product(&line[rows.clone()], &unfitted[rows.clone()]);
                (influence.row_mut(influence.rows() - 1).iter_mut())
                    .for_each(|value| *value /= signal);
            }
            for (fit, pull) in &pulls {
                influence.add_times((0, 0), pull, &fit.block(rows.clone(), true).gradients());
            }
            influence
        })?;

        // The lines' own errors show how far few or uneven clusters and dominant weights hide the rest.
        let (mut inflation, mut degrees_of_freedom) = (
            1.0,
            sampling.degrees_of_freedom(equations.groups[1].end + stage.partialled_terms),
        );
        let of_line = |line: usize| {
            let mut influence = lines.row(line).to_vec();
            multiply(&mut influence, residuals);
            sampling.inflation(
                lines.row(line),
                &influence,
                stage.partialled_terms + count,
                control,
            )
        };
        for (factor, freedom) in threads::each(lines.rows(), of_line)? {
            (inflation, degrees_of_freedom) =
                (factor.max(inflation), freedom.min(degrees_of_freedom));
        }
        let mut covariance = covariance.map(|entry| entry * inflation);

        let mut spare = Matrix::zeros(1, strength.end);
        let confounding: Vec<f64> = stage
            .residuals
            .each_row()
            .map(|noise| mean_of(noise, errors))
            .collect();
        add_scaled(spare.row_mut(0), 1.0, &equations.on_own.apply(&confounding));
        for (at, unfitted, signal) in izip!(strength.clone(), unfitted.each_row(), &signals) {
            spare[(0, at)] = mean_of(unfitted, unfitted) / signal;
        }
        covariance = covariance.plus(
            stage.spare as f64 / frame.independent_rows.powi(2),
            &spare.transposed().times(&spare),
        );

        let furthest = residuals
            .iter()
            .fold(0.0, |most, residual| residual.abs().max(most));
        (0..equations.len())
            .for_each(|at| covariance[(at, at)] += least_variance(furthest, sampling.effective));
        Ok(Self {
            covariance,
            averages,
            slope,
            strength,
            degrees_of_freedom,
        })
    }
}

impl Pilot<'_> {
    fn values(&self, rows: Rows, has_slope: bool) -> Matrix {
        let terms = self.terms;
        let (responses, features) = (
            terms.responses_of(rows.clone()),
            terms.features_of(rows.clone()),
        );
        let mut values = Matrix::from_rows(
            rows.len(),
            [&terms.stage.partialled.row(0)[rows.clone()]; 2],
        );
        let by_type = self.table.times(&features);
        for (row, coefficients) in [&by_type, &self.structural.times(&features)]
            .into_iter()
            .enumerate()
        {
            add_scaled(
                values.row_mut(row),
                -1.0,
                &responses.column_dots(coefficients, 0),
            );
        }
        if has_slope {
            values.push(&terms.response_slopes(rows).column_dots(&by_type, 1));
        }
        values
    }

    /// For each treatment's fit: from the gradient of a row's likelihood to its influence on the first `size` estimates.
    fn pulls<'a>(
        &self,
        fits: &[(usize, &'a Fit)],
        size: usize,
        control: &Control,
    ) -> Result<Vec<(&'a Fit<'a>, Matrix)>> {
        let (terms, equations) = (self.terms, self.equations);
        let (Some(ranks), Some(widest)) =
            (terms.ranks, fits.iter().map(|(_, fit)| fit.size()).max())
        else {
            return Ok(Vec::new());
        };
        let on_types = self.table.slice(1..1 + terms.types.len());
        let (instruments, averages) = (equations.whitener.columns(), size - equations.len());
        // Each fit's rows of the sums: its information, then its pull on the instruments and on the averages.
        let height = widest + instruments + averages;
        let sums = passes::sum(
            terms.frame.rows(),
            (fits.len() * height, widest),
            control,
            |sums, rows| {
                let (features, responses) = (
                    terms.features_of(rows.clone()),
                    terms.responses_of(rows.clone()),
                );
                let (own, types) = (
                    terms.instruments(&features, rows.clone()),
                    features.select_rows(1..1 + terms.types.len()),
                );
                let weights = &terms.frame.weights()[rows.clone()];
                for (&(cause, fit), top) in fits.iter().zip((0..).step_by(height)) {
                    let scores = fit.block(rows.clone(), true);
                    sums.add_at((top, 0), &scores.information(weights));
                    let moved = ranks.expected(&terms.types, rows.clone(), Some((cause, STEP)));
                    let by_type = on_types.times(&moved.plus(-1.0, &types));
                    let of_residual = responses
                        .column_dots(&by_type, 0)
                        .into_iter()
                        .map(|slope| -slope)
                        .collect_vec();
                    let gradients = scores.mean_gradients(weights);
                    sums.add_cross(
                        (top + widest + instruments, 0),
                        &by_type.select_rows(0..averages),
                        &gradients,
                    );
                    sums.add_cross((top + widest, 0), &own, &gradients.weighted(&of_residual));
                }
            },
        )?;
        let pull = |(&(_, fit), top): (&(usize, &'a Fit), usize)| {
            let part = |first: usize, count: usize| {
                sums.part(top + first..top + first + count, 0..fit.size())
            };
            let of_moments = equations.whitener.times(&part(widest, instruments));
            let sensitivities =
                Matrix::stack(&[&of_moments, &part(widest + instruments, averages)])
                    .map(|change| change / STEP);
            (
                fit,
                sensitivities.times(&Cholesky::of(&part(0, fit.size()).mirrored()).inverse()),
            )
        };
        Ok(fits.iter().zip((0..).step_by(height)).map(pull).collect())
    }
}
