//! How errors in the first stage's coefficients reach estimates that are built on its noise.

use crate::Result;
use crate::algebra::matrix::{Matrix, dot, multiply};
use crate::algebra::passes::{self, Rows};
use crate::control::Control;
use crate::regression::first_stage::FirstStage;
use crate::regression::frame::Frame;

/// One regression in the first stage of one cause.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Location,
    /// With the means of the noise's size and sign.
    Scale {
        size: f64,
        sign: f64,
    },
    /// A flow's freedom to change skew and tails is counted as that of two more regressions.
    Skew,
    Tails,
}

/// For some rows, how their contributions to the estimates change with each cause's noise.
pub struct NoiseSlopes {
    /// The first contributions are these times the residual.
    pub regressors: Matrix,
    /// The slope of the residual, and those of the other contributions.
    pub by_cause: Vec<(Vec<f64>, Matrix)>,
}

pub struct FirstStageError<'a> {
    frame: &'a Frame,
    stage: &'a FirstStage,
    parts: Vec<(usize, Part)>,
    /// For each part: the change in each estimate per unit of each regressor's coefficient, then of each covariate's.
    sensitivities: Vec<(Matrix, Matrix)>,
}

impl<'a> FirstStageError<'a> {
    /// There are `size` estimates.
    pub fn of(
        frame: &'a Frame,
        stage: &'a FirstStage,
        size: usize,
        control: &Control,
        slopes: impl Fn(Rows) -> NoiseSlopes + Sync,
    ) -> Result<Self> {
        let mut error = Self {
            frame,
            stage,
            parts: parts(frame, stage),
            sensitivities: Vec::new(),
        };
        let [locations, scales] = error.regressors(0..1).map(|regressors| regressors.rows());
        let width = locations.max(scales);
        let sums = passes::sum(
            frame.rows(),
            (error.parts.len() * size, width + frame.covariates.len()),
            control,
            |sums, rows| {
                let (slopes, regressors, block) = (
                    slopes(rows.clone()),
                    error.regressors(rows.clone()),
                    frame.covariates.block(rows.clone()),
                );
                let scales = stage
                    .scale
                    .at(&frame.instruments.values.slice(rows.clone()));
                for (index, &(cause, part)) in error.parts.iter().enumerate() {
                    let mut factors: Vec<f64> = stage.noise.row(cause)[rows.clone()]
                        .iter()
                        .zip(scales.row(cause))
                        .map(|(&n, &scale)| part.noise_slope(n, scale))
                        .collect();
                    multiply(&mut factors, &frame.weights()[rows.clone()]);
                    let (of_residual, others) = &slopes.by_cause[cause];
                    let mut add = |first: usize, values: &Matrix, factors: &[f64]| {
                        sums.add_cross(
                            (first, 0),
                            values,
                            &regressors[part.regressors()].to_weighted(factors),
                        );
                        if part == Part::Location {
                            block.add_cross(sums, (first, width), values, factors);
                        }
                    };
                    add(index * size + slopes.regressors.rows(), others, &factors);
                    multiply(&mut factors, of_residual);
                    add(index * size, &slopes.regressors, &factors);
                }
            },
        )?;
        for (index, (_, part)) in error.parts.iter().enumerate() {
            let own = index * size..(index + 1) * size;
            let mut on_covariates = sums.part(own.clone(), width..sums.columns());
            if *part == Part::Location {
                on_covariates = on_covariates.times(&stage.location.covariate_inverse);
            }
            error.sensitivities.push((
                sums.part(own, 0..[locations, scales][part.regressors()]),
                on_covariates,
            ));
        }
        Ok(error)
    }

    fn regressors(&self, rows: Rows) -> [Matrix; 2] {
        [
            self.stage.location.regressors(self.frame, rows.clone()),
            self.stage
                .scale
                .regressors(&self.frame.instruments.values.slice(rows)),
        ]
    }

    /// Adds what these rows do to the estimates by way of the first stage, to the leading rows of `influence`.
    pub fn add_to(&self, influence: &mut Matrix, rows: Rows) {
        let regressors = self.regressors(rows.clone());
        let block = self.frame.covariates.block(rows.clone());
        for (&(cause, part), (on_regressors, on_covariates)) in
            self.parts.iter().zip(&self.sensitivities)
        {
            let pairs = self.stage.noise.row(cause)[rows.clone()]
                .iter()
                .zip(&self.stage.location.residuals.row(cause)[rows.clone()]);
            let scores: Vec<f64> = pairs
                .map(|(&n, &residual)| part.score(n, residual))
                .collect();
            influence.add_times(
                (0, 0),
                on_regressors,
                &regressors[part.regressors()].to_weighted(&scores),
            );
            if part == Part::Location {
                block.add_combined(influence, on_covariates, Some(&scores));
            }
        }
    }
}

fn parts(frame: &Frame, stage: &FirstStage) -> Vec<(usize, Part)> {
    let mut parts = Vec::new();
    for (cause, noise) in stage
        .noise
        .each_row()
        .enumerate()
        .filter(|(_, noise)| noise.iter().any(|n| *n != 0.0))
    {
        let mean = |function: fn(f64) -> f64| {
            dot(
                &noise.iter().copied().map(function).collect::<Vec<_>>(),
                frame.weights(),
            )
        };
        parts.push((cause, Part::Location));
        if stage.scale.varies() {
            parts.push((
                cause,
                Part::Scale {
                    size: mean(f64::abs),
                    sign: mean(f64::signum),
                },
            ));
        }
        if stage.flow.is_some() {
            parts.extend([(cause, Part::Skew), (cause, Part::Tails)]);
        }
    }
    parts
}

impl Part {
    fn regressors(self) -> usize {
        usize::from(matches!(self, Self::Scale { .. }))
    }

    /// How the recovered noise moves when this part's fitted value rises by one.
    fn noise_slope(self, n: f64, scale: f64) -> f64 {
        match self {
            Self::Location => -1.0 / scale,
            Self::Scale { .. } => -n,
            Self::Skew => 1.0 - n * n,
            Self::Tails => n * (3.0 - n * n),
        }
    }

    /// A row's pull on this part's fitted value.
    fn score(self, n: f64, residual: f64) -> f64 {
        match self {
            Self::Location => residual,
            Self::Scale { size, sign } => (n.abs() - sign * n) / size - 1.0,
            Self::Skew => n * (n * n - 3.0) / 6.0,
            Self::Tails => (n * n * (n * n - 6.0) + 3.0) / 24.0,
        }
    }
}
