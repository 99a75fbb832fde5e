//! Fitted laws of one node given others, and drawing from them.

use std::ops::Range;

use itertools::izip;

use super::bands::Chances;
use super::population::{Donors, Population, normalised};
use super::regression::Regression;
use crate::Result;
use crate::algebra::matrix::{Matrix, dot};
use crate::control::Control;

pub enum Law {
    /// See [`Source::Mixture`]. `span` holds the variables of the last law's node.
    Mixture {
        laws: Vec<Law>,
        span: Range<usize>,
    },
    Fitted(Box<Fitted>),
}

pub struct Fitted {
    pub span: Range<usize>,
    pub context: Vec<usize>,
    pub mean: Regression,
    pub noise: Noise,
}

pub enum Noise {
    /// The outcome needs only its mean.
    Ignored,
    /// `mean` gives each level's probability, and each individual has a fixed place from 0 to 1.
    Levels { table: Matrix, places: Vec<f64> },
    /// Each individual has a residual from the data, divided by its fitted spread.
    Residuals {
        spread: Box<Regression>,
        least_spread: f64,
        residuals: Vec<f64>,
        donors: Option<Donors>,
        /// `None` when the noise keeps one shape.
        chances: Option<Box<Chances>>,
    },
}

/// Draws each law's node in turn, for every individual.
pub fn draw(laws: &[Law], population: &mut Population, control: &Control) -> Result<()> {
    for law in laws {
        match law {
            Law::Fitted(fitted) => fitted.draw(population, control)?,
            Law::Mixture { laws, span } => {
                let mut before = population.values.clone();
                draw(laws, population, control)?;
                for variable in span.clone() {
                    (before.row_mut(variable)).copy_from_slice(population.values.row(variable));
                }
                population.values = before;
            }
        }
    }
    Ok(())
}

impl Fitted {
    fn draw(&self, population: &mut Population, control: &Control) -> Result<()> {
        let replicate = population.replicate;
        let points = population.values.select_rows(self.context.iter().copied());
        if replicate == 0 {
            let undetermined = self.mean.undetermined(&points, control)?;
            population.undetermined = population.undetermined.max(undetermined);
        }
        let mut drawn = self.mean.predict(replicate, &points, control)?;
        match &self.noise {
            Noise::Ignored => {}
            Noise::Levels { table, places } => drawn = table.select_columns(&pick(drawn, places)),
            Noise::Residuals {
                spread,
                least_spread,
                residuals,
                donors,
                chances,
            } => {
                let weights = (donors.as_ref()).map_or_else(
                    || vec![1.0; residuals.len()],
                    |donors| donors.weights(replicate),
                );
                population.reweigh(&weights);
                // The two regressions already carry the error in location and size.
                let weights = normalised(weights);
                let reshaped = (chances.as_ref())
                    .map(|chances| chances.residuals(replicate, &points, control))
                    .transpose()?;
                let residuals = reshaped.as_ref().unwrap_or(residuals);
                let centre = dot(residuals, &weights);
                let sizes: Vec<f64> = residuals.iter().map(|r| (r - centre).abs()).collect();
                let size = dot(&sizes, &weights);
                let (spreads, scale) = (
                    spread.predict(replicate, &points, control)?,
                    size.max(1e-12).recip(),
                );
                for (value, residual, spread) in izip!(drawn.row_mut(0), residuals, spreads.row(0))
                {
                    *value += spread.max(*least_spread) * (residual - centre) * scale;
                }
            }
        }
        for (variable, values) in self.span.clone().zip(drawn.each_row()) {
            population.values.row_mut(variable).copy_from_slice(values);
        }
        Ok(())
    }
}

/// The level at each individual's place among its probabilities.
fn pick(probabilities: Matrix, places: &[f64]) -> Vec<usize> {
    let by_individual = probabilities.map(|p| p.max(0.0)).transposed();
    let level = |(own, place): (&[f64], &f64)| {
        let mut left = place * own.iter().sum::<f64>();
        let passed = own.iter().take_while(|probability| {
            left -= *probability;
            left > 0.0
        });
        passed.count().min(own.len() - 1)
    };
    by_individual.each_row().zip(places).map(level).collect()
}
