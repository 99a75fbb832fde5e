//! Where each quantity stands among the program's coordinates.

use std::ops::Range;

use super::estimate::Estimate;
use super::influence::Errors;
use super::selection::Model;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_scaled, dot};
use crate::program::{Cell, Directions};

/// The coordinates start with the products' coefficients, and then the instruments' direct effects.
pub struct Layout<'a> {
    model: &'a Model<'a>,
    direct: Range<usize>,
    /// The coefficient of the constant, at the covariates' means.
    level: usize,
    /// Always 1, for the limits of inequalities.
    one: usize,
    /// Errors in averaging over the rows: those of [`Errors::averages`], then of [`Errors::mediation`].
    averages: Range<usize>,
    mediation: Range<usize>,
    pub strength: Range<usize>,
}

impl<'a> Layout<'a> {
    pub fn new(model: &'a Model, errors: &Errors) -> Self {
        let direct = model.products.len()..model.products.len() + model.frame.instruments.len();
        let (level, one) = (direct.end, direct.end + 1);
        let placed = |range: &Range<usize>| {
            one + 1 + range.start - errors.averages.start
                ..one + 1 + range.end - errors.averages.start
        };
        Self {
            model,
            direct,
            level,
            one,
            averages: placed(&errors.averages),
            mediation: placed(&errors.mediation),
            strength: placed(&errors.strength),
        }
    }

    /// The last coordinate: how far to go towards a second opinion, with a standard error of 1.
    pub fn rival(&self) -> usize {
        self.strength.end
    }

    pub fn len(&self) -> usize {
        self.rival() + 1
    }

    fn unit(&self, coordinate: usize) -> Vec<f64> {
        (0..self.len())
            .map(|other| f64::from(other == coordinate))
            .collect()
    }

    /// Rows over the products, as rows over all the coordinates.
    pub fn padded(&self, rows: &Matrix) -> Matrix {
        let mut padded = Matrix::zeros(rows.rows(), self.len());
        padded.add_at((0, 0), rows);
        padded
    }

    /// Coefficients of the features, with the level that keeps the mean outcome where it is.
    fn lifted(&self, coefficients: &[f64]) -> Vec<f64> {
        let mut model = coefficients[..self.direct.end].to_vec();
        model.push(-dot(&model, &self.model.adjusted.means));
        model.resize(self.len(), 0.0);
        model
    }

    pub fn centre(&self, estimate: &Estimate) -> Vec<f64> {
        let mut centre = self.lifted(&estimate.coefficients);
        centre[self.one] = 1.0;
        centre
    }

    pub fn directions(&self, estimate: &Estimate, errors: &Errors) -> Directions {
        let lift = |rows: &Matrix| {
            Matrix::from_rows(self.len(), rows.each_row().map(|row| self.lifted(row)))
        };
        let mut slack = lift(&estimate.whitener);
        let fit = slack.select_rows(errors.first_coordinate..slack.rows());
        slack.push(&self.unit(self.level));

        let used: Vec<usize> = errors
            .fit
            .clone()
            .chain(errors.averages.start..errors.strength.end)
            .collect();
        let covariance = errors
            .covariance
            .select_rows(used.iter().copied())
            .select_columns(&used);
        let noise_direction = |error: &[f64]| {
            let mut direction = fit.combine(error);
            add_scaled(
                &mut direction[self.averages.start..],
                1.0,
                &error[fit.rows()..],
            );
            direction
        };
        Directions {
            noise: Matrix::from_rows(
                self.len(),
                Cholesky::of(&covariance)
                    .root()
                    .each_row()
                    .map(noise_direction)
                    .chain([self.unit(self.rival())]),
            ),
            slack,
            null: lift(&estimate.null),
            direct: lift(&estimate.direct),
        }
    }

    /// How the coordinates make up the table of coefficients, whose last response is the limit of an inequality.
    pub fn cells(&self) -> Vec<Cell> {
        let of_constant = |(coordinate, response)| Cell {
            coordinate,
            response,
            feature: 0,
        };
        let products = self.model.products.iter().enumerate();
        let products = products.map(|(coordinate, product)| Cell {
            coordinate,
            response: product.response,
            feature: product.feature,
        });
        let others = [
            (self.level, 0),
            (self.one, self.model.terms.responses.len() + 1),
        ];
        products
            .chain(
                others
                    .into_iter()
                    .chain(self.averages.clone().zip(0..))
                    .map(of_constant),
            )
            .collect()
    }

    /// Weights on the table of coefficients, as weights on the coordinates.
    pub fn target(&self, on_table: &Matrix) -> Vec<f64> {
        let mut weights = vec![0.0; self.len()];
        for cell in self
            .cells()
            .into_iter()
            .filter(|cell| cell.coordinate != self.one)
        {
            weights[cell.coordinate] = on_table[(cell.response, cell.feature)];
        }
        weights
    }

    /// In the mediator design the instruments are what is set, so their direct effects count.
    pub fn mediated_target(
        &self,
        on_table: &Matrix,
        intervention: usize,
        treatments: &[f64],
    ) -> Vec<f64> {
        let mut weights = self.target(on_table);
        weights[self.mediation.start + intervention] = 1.0;
        weights[self.direct.clone()].copy_from_slice(treatments);
        weights
    }
}
