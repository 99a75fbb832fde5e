//! Functions of one variable: powers, then natural cubic splines, made roughly orthonormal.

use multiversion::multiversion;
use serde::{Deserialize, Serialize};
use statrs::distribution::{Continuous, ContinuousCDF, Normal};

use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_scaled, multiply};
use crate::data::study::quantiles;

/// Places in a distribution are given as normal scores: 0 is the median and 1.96 the 97.5% point.
/// Splines are straight beyond this score.
pub const BOUNDARY: f64 = 2.4;
const GRID_END: f64 = 3.2;
const GRID_STEP: f64 = 0.1;
const GRID_POINTS: usize = 65;
/// Quantiles only place knots, so a regular sample of a large table serves.
const MOST_ROWS: usize = 50_000;

/// A variable's quantiles at evenly spaced normal scores.
#[derive(Debug, Clone)]
pub struct Marginal(Vec<f64>);

fn grid_scores() -> impl Iterator<Item = f64> {
    (0..GRID_POINTS).map(|index| index as f64 * GRID_STEP - GRID_END)
}

impl Marginal {
    pub fn of(values: &[f64], weights: &[f64]) -> Self {
        let stride = values.len().div_ceil(MOST_ROWS);
        let sample = |all: &[f64]| -> Vec<f64> { all.iter().step_by(stride).copied().collect() };
        let mut weights = sample(weights);
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|share| *share /= total);
        let probabilities: Vec<f64> = grid_scores()
            .map(|score| Normal::standard().cdf(score))
            .collect();
        let mut grid = quantiles(&sample(values), &weights, &probabilities);
        // Half way to the median from above, so that turning a variable round mirrors its knots.
        grid[GRID_POINTS / 2] = (grid[GRID_POINTS / 2 - 1] + grid[GRID_POINTS / 2 + 1]) / 2.0;
        Self(grid)
    }

    pub fn at(&self, score: f64) -> f64 {
        let place = (score.clamp(-GRID_END, GRID_END) + GRID_END) / GRID_STEP;
        let below = (place as usize).min(GRID_POINTS - 2);
        self.0[below] + (self.0[below + 1] - self.0[below]) * (place - below as f64)
    }
}

/// The first function is the variable itself. Any leading run of them spans a smaller family.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Curves {
    degree: usize,
    knots: Vec<f64>,
    boundary: (f64, f64),
    /// Turns the raw functions, a constant first, into the ones offered.
    mix: Matrix,
    /// The power, or the level given with the knot, of each function.
    pub levels: Vec<usize>,
}

impl Curves {
    pub fn line() -> Self {
        Self {
            degree: 1,
            knots: Vec::new(),
            boundary: (0.0, 0.0),
            mix: Matrix::from_rows(2, [[0.0, 1.0]]),
            levels: vec![1],
        }
    }

    /// `knots` are (normal score, level). Functions that a few-valued variable cannot tell apart are left out.
    pub fn new(marginal: &Marginal, degree: usize, knots: &[(f64, usize)]) -> Self {
        let boundary = (marginal.at(-BOUNDARY), marginal.at(BOUNDARY));
        let placed = knots
            .iter()
            .map(|&(score, level)| (marginal.at(score), level));
        let margin = 1e-6 * (boundary.1 - boundary.0);
        let (knots, knot_levels): (Vec<f64>, Vec<usize>) = placed
            .filter(|(knot, _)| boundary.0 + margin < *knot && *knot < boundary.1 - margin)
            .unzip();
        let raw_levels: Vec<usize> = (0..=degree).chain(knot_levels).collect();
        let mut curves = Self {
            degree,
            knots,
            boundary,
            ..Self::line()
        };

        // The median is left out: it need not be a value that the variable takes.
        let weight = |score: f64| {
            if score.abs() < GRID_STEP / 2.0 {
                0.0
            } else {
                (GRID_STEP * Normal::standard().pdf(score)).sqrt()
            }
        };
        let on_grid = curves
            .raw(&marginal.0)
            .weighted(&grid_scores().map(weight).collect::<Vec<_>>());
        let gram = on_grid.cross(&on_grid);
        let mut factor = Cholesky::empty(&gram, gram.diagonal());
        for function in 0..gram.rows() {
            factor.push(function, 1e-11);
        }
        if factor.rank() <= 2 {
            return Self::line();
        }
        curves.mix = factor.whitener().select_rows(1..factor.rank());
        curves.mix.row_mut(0).fill(0.0);
        curves.mix[(0, 1)] = 1.0;
        curves.levels = factor.kept()[1..]
            .iter()
            .map(|&function| raw_levels[function])
            .collect();
        curves
    }

    /// Which function is the polynomial of this degree, if one is.
    pub fn power(&self, degree: usize) -> Option<usize> {
        (degree <= self.degree && self.levels.get(degree - 1) == Some(&degree))
            .then_some(degree - 1)
    }

    /// Keeps the first `count` functions.
    pub fn truncate(&mut self, count: usize) {
        self.levels.truncate(count);
        self.mix = self.mix.select_rows(0..count);
        let used = (0..self.mix.columns())
            .rposition(|raw| self.mix.column(raw).iter().any(|entry| *entry != 0.0))
            .unwrap_or(1);
        self.degree = self.degree.min(used);
        self.knots.truncate(used - self.degree);
        self.mix = self.mix.slice(0..used + 1);
    }

    pub fn evaluate(&self, values: &[f64]) -> Matrix {
        match self.levels.len() {
            1 => Matrix::from_rows(values.len(), [values]),
            _ => self.mix.times(&self.raw(values)),
        }
    }

    fn raw(&self, values: &[f64]) -> Matrix {
        let mut raw = Matrix::zeros(1 + self.degree + self.knots.len(), values.len());
        let mut power = vec![1.0; values.len()];
        for degree in 0..=self.degree {
            raw.row_mut(degree).copy_from_slice(&power);
            multiply(&mut power, values);
        }
        let (first, last) = self.boundary;
        if self.knots.is_empty() {
            return raw;
        }
        let mut from_first = vec![0.0; values.len()];
        add_cubes(&mut from_first, values, first, last);
        for (index, &knot) in self.knots.iter().enumerate() {
            let row = raw.row_mut(1 + self.degree + index);
            add_cubes(row, values, knot, last);
            // This share of the first cube leaves no curvature at the last knot.
            add_scaled(row, -(last - knot) / (last - first), &from_first);
        }
        raw
    }
}

/// Cubes past a knot, continued as straight lines past the last.
#[multiversion(targets = "simd")]
fn add_cubes(sums: &mut [f64], values: &[f64], knot: f64, last: f64) {
    for (sum, &x) in sums.iter_mut().zip(values) {
        let inner = if x < last { x } else { last };
        let past = inner - knot;
        let past = if past > 0.0 { past } else { 0.0 };
        *sum += past * past * (past + 3.0 * (x - inner));
    }
}
