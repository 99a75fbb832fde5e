//! In the mediator design: the mean outcome under each intervention, as weights on the model's table of coefficients.

use super::model::Model;
use crate::Result;
use crate::algebra::matrix::{Matrix, add_scaled, dot};
use crate::algebra::passes::{self, Rows};
use crate::control::Control;
use crate::methods::convex::types::STEP;
use crate::regression::first_stage::FirstStage;

/// Interventions on the treatments, under which each row's mediators keep their own noise.
pub struct Mediation(Vec<Intervention>);

struct Intervention {
    point: Vec<f64>,
    weights: Matrix,
    /// The mean of the fitted response, less its constant.
    mean: f64,
    /// Its mean slope in each mediator.
    slopes: Vec<f64>,
    /// How far the intervention moves the first stage's regressors.
    shift: Vec<f64>,
}

impl Mediation {
    /// `table` holds the fitted coefficients.
    pub fn of(
        model: &Model,
        stage: &FirstStage,
        table: &Matrix,
        control: &Control,
    ) -> Result<Self> {
        let frame = model.frame;
        let points: Vec<&Vec<f64>> = frame.interventions().collect();
        let (mediators, regressors) = (frame.causes.len(), stage.location.signal.columns());
        // Each intervention has a band: its weights, then a row of slopes and a row for its shift.
        let band = table.rows() + 2;
        let shape = (
            points.len() * band,
            table.columns().max(mediators).max(regressors),
        );
        let sums = passes::sum(frame.rows(), shape, control, |sums, rows| {
            let weights = &frame.weights()[rows.clone()];
            let types = model.features_of(rows.clone()).weighted(weights);
            let by_type = table.times(&types);
            for (index, point) in points.iter().enumerate() {
                let causes = stage.intervene(frame, point, rows.clone());
                let responses = model.responses.evaluate_with_constant(&causes);
                sums.add_cross((index * band, 0), &responses, &types);
                for mediator in 0..mediators {
                    let mut moved = causes.clone();
                    moved
                        .row_mut(mediator)
                        .iter_mut()
                        .for_each(|value| *value += STEP);
                    let change = model
                        .responses
                        .evaluate_with_constant(&moved)
                        .plus(-1.0, &responses);
                    sums[((index + 1) * band - 2, mediator)] +=
                        change.column_dots(&by_type, 1).iter().sum::<f64>() / STEP;
                }
                let shift = stage
                    .location
                    .regressor_shift(frame, point, rows.clone())
                    .apply(weights);
                add_scaled(sums.row_mut((index + 1) * band - 1), 1.0, &shift);
            }
        })?;
        let intervention = |(index, point): (usize, &Vec<f64>)| {
            let weights = sums.part(index * band..(index + 1) * band - 2, 0..table.columns());
            Intervention {
                point: point.clone(),
                mean: (1..table.rows())
                    .map(|response| dot(weights.row(response), table.row(response)))
                    .sum(),
                slopes: sums.row((index + 1) * band - 2)[..mediators].to_vec(),
                shift: sums.row((index + 1) * band - 1)[..regressors].to_vec(),
                weights,
            }
        };
        Ok(Self(
            points.into_iter().enumerate().map(intervention).collect(),
        ))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn weights(&self, intervention: usize) -> &Matrix {
        &self.0[intervention].weights
    }

    /// The rows' influence on each intervention's mean: as part of it, and through the first stage.
    pub fn influence(
        &self,
        model: &Model,
        stage: &FirstStage,
        by_type: &Matrix,
        rows: Rows,
    ) -> Matrix {
        let regressors = stage.location.regressors(model.frame, rows.clone());
        let residuals = stage.location.residuals.slice(rows.clone());
        let on_one = |intervention: &Intervention| -> Vec<f64> {
            let causes = stage.intervene(model.frame, &intervention.point, rows.clone());
            let own = model
                .responses
                .evaluate_with_constant(&causes)
                .column_dots(by_type, 1);
            let (leverage, pull) = (
                regressors.combine(&intervention.shift),
                residuals.combine(&intervention.slopes),
            );
            (0..rows.len())
                .map(|row| own[row] - intervention.mean + leverage[row] * pull[row])
                .collect()
        };
        Matrix::from_rows(rows.len(), self.0.iter().map(on_one))
    }
}
