//! The spread of each cause about its location, as a log-linear function of the instruments.
//!
//! Covariates are left out on purpose. Were the scale to vary with them, the effect would seem to be
//! identified by that variation, with no help from the instrument.

use super::{Location, select_by_bic};
use crate::Result;
use crate::algebra::matrix::{Matrix, dot};
use crate::algebra::passes::{self, Rows};
use crate::control::Control;
use crate::regression::basis::Basis;
use crate::regression::frame::Frame;
use crate::regression::partialled::Partialled;

const TOP_LEVEL: usize = 4;
/// The scale stays within e^±3 of its usual value, whatever a far-out instrument suggests.
const MOST_LOG: f64 = 3.0;
/// A cause with less spread than this is fixed by its instruments and has no noise.
const LEAST_DEVIATION: f64 = 1e-6;

#[derive(Debug)]
pub struct Scale {
    /// Each cause's standard deviation about its location.
    deviations: Vec<f64>,
    /// No terms when the scale is constant.
    basis: Basis,
    /// Makes the constant and the terms orthonormal.
    whitener: Matrix,
    /// Of each cause's log scale on those orthonormal functions.
    coefficients: Matrix,
}

impl Scale {
    pub fn constant(frame: &Frame, location: &Location) -> Self {
        let weights = frame.weights();
        let deviation = |residuals: &[f64]| {
            residuals
                .iter()
                .zip(weights)
                .map(|(v, share)| v * v * share)
                .sum::<f64>()
                .sqrt()
        };
        let deviations = location
            .residuals
            .each_row()
            .map(deviation)
            .map(|d| if d < LEAST_DEVIATION { 0.0 } else { d })
            .collect();
        Self {
            deviations,
            basis: location.ladder.up_to(0),
            whitener: Matrix::identity(1),
            coefficients: Matrix::zeros(frame.causes.len(), 1),
        }
    }

    pub fn fit(frame: &Frame, location: &Location, control: &Control) -> Result<Self> {
        let (weights, instruments, causes) = (
            frame.weights(),
            &frame.instruments.values,
            frame.causes.len(),
        );
        let mut scale = Self::constant(frame, location);

        // Sizes relative to their mean: absolute values stand up to heavy tails better than squares.
        let mut sizes = location.residuals.clone().map(f64::abs);
        for (cause, &deviation) in scale.deviations.iter().enumerate() {
            let mean = dot(sizes.row(cause), weights);
            sizes
                .row_mut(cause)
                .iter_mut()
                .for_each(|size| *size = if deviation == 0.0 { 1.0 } else { *size / mean });
        }
        let ladder = location.ladder.up_to(TOP_LEVEL);
        let adjusted = Partialled::of(&frame.covariates, ladder.len() + causes, control, |rows| {
            Matrix::stack(&[
                &ladder.evaluate(&instruments.slice(rows.clone())),
                &sizes.slice(rows),
            ])
        })?;
        let levels: Vec<Rows> = (1..=TOP_LEVEL)
            .map(|level| ladder.count_up_to(level - 1)..ladder.count_up_to(level))
            .collect();
        let level = select_by_bic(
            &adjusted,
            &levels,
            0,
            ladder.len()..ladder.len() + causes,
            frame.independent_rows,
        );
        if level > 0 {
            scale.basis = ladder.up_to(level);
            scale.fit_logs(frame, &sizes, control)?;
        }
        Ok(scale)
    }

    /// Fisher scoring for E[terms · (size / scale − 1)] = 0.
    fn fit_logs(&mut self, frame: &Frame, sizes: &Matrix, control: &Control) -> Result<()> {
        let (weights, instruments) = (frame.weights(), &frame.instruments.values);
        let terms = |rows: Rows| self.basis.evaluate(&instruments.slice(rows));
        let centred = Partialled::of(&frame.covariates.none(), self.basis.len(), control, terms)?;
        let whitener = centred.factor(0..self.basis.len()).whitener();
        self.whitener = Matrix::zeros(whitener.rows() + 1, whitener.columns() + 1);
        self.whitener.add_at((1, 1), &whitener);
        self.whitener.add_at(
            (1, 0),
            &whitener.times(&centred.coefficients).map(|mean| -mean),
        );
        self.whitener[(0, 0)] = 1.0;
        let shape = (sizes.rows(), self.whitener.rows());
        self.coefficients = Matrix::zeros(shape.0, shape.1);
        for _ in 0..30 {
            let step = passes::sum(frame.rows(), shape, control, |sum, rows| {
                let regressors = self.regressors(&instruments.slice(rows.clone()));
                let factors = self.factors(&regressors);
                let scores = Matrix::from_fn(shape.0, rows.len(), |cause, row| {
                    sizes[(cause, rows.start + row)] / factors[(cause, row)] - 1.0
                });
                sum.add_cross((0, 0), &scores.weighted(&weights[rows]), &regressors);
            })?;
            let length = step.each_row().map(|row| dot(row, row)).sum::<f64>().sqrt();
            self.coefficients =
                std::mem::take(&mut self.coefficients).plus((0.5 / length).min(1.0), &step);
            if length < 1e-3 / frame.sampling.effective.sqrt() {
                break;
            }
        }
        Ok(())
    }

    pub fn varies(&self) -> bool {
        !self.basis.is_empty()
    }

    /// The orthonormal functions of the instruments that the log scale is linear in.
    pub fn regressors(&self, instruments: &Matrix) -> Matrix {
        self.whitener
            .times(&self.basis.evaluate_with_constant(instruments))
    }

    fn factors(&self, regressors: &Matrix) -> Matrix {
        self.coefficients
            .times(regressors)
            .map(|log| log.clamp(-MOST_LOG, MOST_LOG).exp())
    }

    /// Each cause's scale at these values of the instruments.
    pub fn at(&self, instruments: &Matrix) -> Matrix {
        let factors = self
            .varies()
            .then(|| self.factors(&self.regressors(instruments)));
        Matrix::from_fn(
            self.deviations.len(),
            instruments.columns(),
            |cause, point| {
                self.deviations[cause]
                    * factors
                        .as_ref()
                        .map_or(1.0, |factors| factors[(cause, point)])
            },
        )
    }
}
