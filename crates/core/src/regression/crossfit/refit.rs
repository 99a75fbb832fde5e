//! Calibration: a target refitted on splines of out-of-fold predictions.
//!
//! A score's bias is the covariance of two learners' errors. Refitting each on both predictions removes
//! the part of it that lies along them, and steadies inverse weights.

use itertools::Itertools;

use super::ridge::{Design, Ridge};
use super::{Crossfit, Learners, Target};
use crate::Result;
use crate::algebra::matrix::{Matrix, dot};
use crate::algebra::passes;
use crate::control::Control;

/// In standard deviations of a prediction.
const KNOTS: [f64; 3] = [-1.0, 0.0, 1.0];
/// In observations. A small sample keeps its out-of-fold predictions nearly as they are.
const PRIOR: f64 = 20.0;
/// The learners work in single precision, so a prediction that varies less than this is a constant.
const ROUNDING: f64 = 1e-6;

impl Crossfit {
    /// Corrects `own`, a prediction of `values`, by linear splines in itself and in `others`. Only a
    /// probability keeps to the range of `values`.
    pub fn refit(
        &self,
        values: &[f64],
        mask: Option<&[bool]>,
        own: &[f64],
        others: &[&[f64]],
        control: &Control,
    ) -> Result<Vec<f64>> {
        let scale = self.scale(values, mask);
        let (Learners::Stacked { folds, .. }, false) = (&self.learners, scale.range.is_empty())
        else {
            return Ok(own.to_vec());
        };
        let target = Target::of(folds, &scale, values, mask);
        let offsets = own
            .iter()
            .map(|&value| scale.loss.score(scale.to_standard(value)))
            .collect_vec();
        let predictors = others
            .iter()
            .copied()
            .chain([&offsets[..]])
            .filter_map(|values| {
                let mean = dot(values, &self.weights);
                let squares = values
                    .iter()
                    .zip(&self.weights)
                    .map(|(value, weight)| weight * (value - mean).powi(2));
                let spread = squares.sum::<f64>().sqrt();
                (spread > ROUNDING * mean.abs()).then_some((values, mean, spread))
            });
        let predictors = predictors.collect_vec();
        let size = 1 + predictors.len() * (1 + KNOTS.len());
        let terms = |rows: &[usize]| {
            let mut terms = Matrix::zeros(size, rows.len());
            terms.row_mut(0).fill(1.0);
            for (&(values, mean, spread), first) in
                predictors.iter().zip((1..).step_by(1 + KNOTS.len()))
            {
                let standard = rows
                    .iter()
                    .map(|&row| (values[row] - mean) / spread)
                    .collect_vec();
                terms.row_mut(first).copy_from_slice(&standard);
                for (term, knot) in (first + 1..).zip(KNOTS) {
                    (terms.row_mut(term).iter_mut().zip(&standard))
                        .for_each(|(bend, value)| *bend = (value - knot).abs());
                }
            }
            terms
        };
        let row_of = |piece: usize| folds.rows[piece] as usize;
        let of_pieces = |pieces: &[u32]| {
            terms(
                &pieces
                    .iter()
                    .map(|&piece| row_of(piece as usize))
                    .collect_vec(),
            )
        };
        let examples = target.examples(folds);
        let designs = (target.usable.iter()).map(|fold| Design::of(fold, examples, of_pieces));
        let ridge = Ridge {
            examples,
            prior: &|_| PRIOR,
            offset: &|piece| offsets[row_of(piece)] as f32,
        };
        let mut coefficients = vec![0.0; size];
        ridge.fit(
            &mut coefficients,
            &designs.collect_vec().iter().collect_vec(),
            control,
        )?;
        let mut refitted = Vec::with_capacity(own.len());
        for rows in passes::blocks(0..own.len()) {
            let changes = terms(&rows.clone().collect_vec()).combine(&coefficients);
            let scores = offsets[rows]
                .iter()
                .zip(changes)
                .map(|(offset, change)| (offset + change) as f32);
            refitted.extend(
                scores.map(|score| scale.zero + scale.unit * f64::from(scale.loss.mean(score))),
            );
        }
        Ok(refitted)
    }
}
