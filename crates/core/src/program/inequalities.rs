//! Linear constraints on every pair of a grid inequality and a hidden type, built only when violated.

use itertools::Itertools;

use crate::algebra::matrix::Matrix;

/// A coordinate that adds to the coefficient of response function `response` times type feature `feature`.
#[derive(Debug, Clone, Copy)]
pub struct Cell {
    pub coordinate: usize,
    pub response: usize,
    pub feature: usize,
}

/// For each inequality and type: `Σ inequality[response] · type[feature] · model[coordinate] ≤ 0`.
/// An inequality's limit is its last entry, negated, and meets coordinates that hold a type's weight.
#[derive(Debug, Clone, Default)]
pub struct Inequalities {
    pub on_responses: Matrix,
    pub types: Matrix,
    pub cells: Vec<Cell>,
    /// Whether to give the solver all the rows at once, which pays when they are few and sparse.
    pub all_at_once: bool,
}

/// Standard units; far below any sampling error.
const ALLOWANCE: f64 = 1e-7;
/// A model is no more exact than this share of its largest coordinate.
const ROUNDING: f64 = 1e-9;
const TINY_LIMIT: f64 = 1e-3;
const MOST_PER_ROUND: usize = 12;

impl Inequalities {
    /// Appends the negated limits to inequalities on the response functions.
    pub fn with_limits(on_responses: &Matrix, limits: impl Iterator<Item = f64>) -> Matrix {
        let rows = on_responses
            .each_row()
            .zip(limits)
            .map(|(row, limit)| [row, &[-limit]].concat());
        Matrix::from_rows(on_responses.columns() + 1, rows)
    }

    pub fn len(&self) -> usize {
        self.on_responses.rows() * self.types.rows()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether an end that is zero to the solver's precision is exactly that. A stated limit may be as small.
    pub fn can_stop_at_zero(&self) -> bool {
        let is_tiny = |row: &[f64]| {
            row.last()
                .is_some_and(|&limit| limit != 0.0 && limit.abs() < TINY_LIMIT)
        };
        !self.is_empty() && !self.on_responses.each_row().any(is_tiny)
    }

    /// One row, as weights on the coordinates.
    pub fn row(&self, index: usize, coordinates: usize) -> Vec<f64> {
        let (inequality, kind) = (
            self.on_responses.row(index / self.types.rows()),
            self.types.row(index % self.types.rows()),
        );
        let mut weights = vec![0.0; coordinates];
        self.cells.iter().for_each(|cell| {
            weights[cell.coordinate] += inequality[cell.response] * kind[cell.feature]
        });
        weights
    }

    /// Rows that a model violates: the worst for each inequality and for each type, thinned out.
    pub fn violated(&self, model: &[f64], allowance: f64, skip: &[usize]) -> Vec<usize> {
        if self.is_empty() {
            return Vec::new();
        }
        let mut coefficients = Matrix::zeros(self.on_responses.columns(), self.types.columns());
        self.cells
            .iter()
            .for_each(|cell| coefficients[(cell.response, cell.feature)] += model[cell.coordinate]);
        let mut excess = self.on_responses.times(&coefficients.cross(&self.types));
        let types = self.types.rows();
        skip.iter()
            .for_each(|index| excess[(index / types, index % types)] = 0.0);

        let size = model
            .iter()
            .fold(0.0, |largest, entry| entry.abs().max(largest));
        let floor = (ALLOWANCE.max(ROUNDING * size) + allowance, usize::MAX);
        let mut worst = vec![floor; excess.rows() + types];
        for (inequality, row) in excess.each_row().enumerate() {
            for (kind, &excess_here) in row
                .iter()
                .enumerate()
                .filter(|(_, excess)| **excess > floor.0)
            {
                for group in [inequality, excess.rows() + kind] {
                    if excess_here > worst[group].0 {
                        worst[group] = (excess_here, inequality * types + kind);
                    }
                }
            }
        }
        let worst_first = worst
            .into_iter()
            .filter(|found| *found != floor)
            .sorted_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let rows: Vec<usize> = worst_first.map(|(_, index)| index).dedup().collect();
        rows.iter()
            .step_by(rows.len().div_ceil(MOST_PER_ROUND).max(1))
            .copied()
            .collect()
    }
}
