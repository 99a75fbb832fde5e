//! A two-valued instrument: its average effect on a variable, by augmented inverse weighting. The ratio of two such
//! effects is the local average treatment effect (Imbens and Angrist 1994; Tan 2006; Frölich 2007).

use itertools::izip;

use super::Instrument;
use super::score::Score;
use crate::algebra::matrix::dot;
use crate::control::Control;
use crate::regression::crossfit::{Crossfit, Predictions};
use crate::{Result, refuse};

/// Rows with less chance than this of either arm count in proportion to that chance, so that no weight
/// exceeds its inverse. It is where DoubleML trims.
const LEAST_CHANCE: f64 = 0.01;

pub struct Arms<'a> {
    crossfit: &'a Crossfit,
    weights: &'a [f64],
    /// Which rows are in the lower arm, and which in the higher.
    arms: [Vec<bool>; 2],
    chances: Predictions,
    /// How far each row counts, from 0 to 1.
    tilts: Vec<f64>,
    /// The share of the population that counts.
    pub kept: f64,
    k: Vec<f64>,
}

impl<'a> Arms<'a> {
    pub fn new(
        is_high: Vec<bool>,
        crossfit: &'a Crossfit,
        weights: &'a [f64],
        control: &Control,
    ) -> Result<Self> {
        let indicator: Vec<f64> = is_high.iter().map(|&is| f64::from(is)).collect();
        let chances = crossfit.predict(&indicator, None, control)?;
        let tilt = |chance: &f64| (chance.min(1.0 - chance) / LEAST_CHANCE).clamp(0.0, 1.0);
        let tilts: Vec<f64> = chances.full.iter().map(tilt).collect();
        let kept = dot(&tilts, weights);
        if kept < 1e-9 {
            refuse!(
                "covariates",
                "the covariates determine the instrument, so it moves nothing; remove those that do"
            );
        }
        let mut arms = Self {
            arms: [is_high.iter().map(|is| !is).collect(), is_high],
            k: Vec::new(),
            crossfit,
            weights,
            chances,
            tilts,
            kept,
        };
        arms.k = (0..weights.len()).map(|row| arms.weight(row, 0)).collect();
        Ok(arms)
    }

    /// The row's tilt over its chance of its own arm, negative in the lower one.
    fn weight(&self, row: usize, version: usize) -> f64 {
        let (chance, tilt) = (self.chances.version(version)[row], self.tilts[row]);
        let (sign, own) = if self.arms[1][row] {
            (1.0, chance)
        } else {
            (-1.0, 1.0 - chance)
        };
        sign * tilt / own.max(LEAST_CHANCE * tilt).max(f64::MIN_POSITIVE) / self.kept
    }
}

impl Instrument for Arms<'_> {
    fn k(&self) -> &[f64] {
        &self.k
    }

    fn parameters(&self) -> usize {
        let cells = self.crossfit.cells().and_then(|cells| cells.iter().max());
        cells.map_or(1, |&last| 2 * (last as usize + 1))
    }

    fn score(&self, values: &[f64], control: &Control) -> Result<Score> {
        let predict = |arm: usize| {
            self.crossfit
                .predict(values, Some(&self.arms[arm]), control)
        };
        let means = [predict(0)?, predict(1)?];
        let scores = |version: usize| -> Vec<f64> {
            let means = [0, 1].map(|arm| means[arm].version(version));
            let score = |(row, value): (usize, &f64)| {
                let residual = value - means[usize::from(self.arms[1][row])][row];
                (means[1][row] - means[0][row]) * self.tilts[row] / self.kept
                    + self.weight(row, version) * residual
            };
            values.iter().enumerate().map(score).collect()
        };
        let of_version = |version| {
            let mut influence = scores(version);
            let value = dot(&influence, self.weights);
            izip!(&mut influence, &self.tilts)
                .for_each(|(score, tilt)| *score -= value * tilt / self.kept);
            (value, influence)
        };
        Ok(Score::of_versions(
            (0..self.crossfit.versions()).map(of_version),
        ))
    }
}
