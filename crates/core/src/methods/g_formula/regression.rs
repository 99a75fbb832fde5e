//! Least squares on splines and products chosen from the data, repeated for every replicate.

use itertools::{Itertools, iproduct};

use super::terms::{SieveOrder, TOP_PRODUCT_LEVEL, Terms};
use crate::Result;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::Matrix;
use crate::algebra::passes;
use crate::control::Control;
use crate::regression::basis::TOP_LEVEL;

const ROWS_PER_TERM: f64 = 12.0;
const MOST_TERMS: usize = 400;
/// What a term must add to twice the log likelihood: between Akaike's price and Schwarz's.
const TERM_PRICE: f64 = 4.0;
/// Terms are near unit size, so a relation among them is broken when it is off by this much.
const BROKEN: f64 = 1e-2;

/// Weighted points and their responses, one column for each.
pub struct Sample {
    pub points: Matrix,
    pub responses: Matrix,
    pub weights: Vec<f64>,
}

impl Sample {
    /// The second moments of the terms and the responses, in that order.
    fn moments(&self, basis: &Terms, control: &Control) -> Result<Matrix> {
        let size = basis.count() + self.responses.rows();
        let upper = passes::sum(self.weights.len(), (size, size), control, |sum, rows| {
            let terms = basis.evaluate(&self.points.slice(rows.clone()));
            let all = Matrix::stack(&[&terms, &self.responses.slice(rows.clone())]);
            sum.add_upper_cross(&all.to_weighted(&self.weights[rows]), &all);
        })?;
        Ok(upper.mirrored())
    }
}

/// How a replicate's sample differs from the first.
pub enum Change {
    /// These columns join it, with weights that may be negative.
    Added(Sample),
    Replaced(Sample),
}

pub struct Regression {
    basis: Terms,
    /// For each replicate, a row for each response over the constant and the terms.
    coefficients: Vec<Matrix>,
    /// Combinations of the terms that are zero throughout the sample.
    relations: Matrix,
    /// The terms fitted, counting the constant.
    pub terms: usize,
}

impl Regression {
    /// Picks the best of a ladder of families, then fits the family `margin` steps richer, which
    /// keeps bias below noise. `sample` is worth `effective` rows, and its weights add up to 1.
    pub fn fit(
        sample: &Sample,
        effective: f64,
        margin: usize,
        changes: impl Iterator<Item = Result<Change>>,
        control: &Control,
    ) -> Result<Self> {
        let budget = ((effective / ROWS_PER_TERM) as usize).min(MOST_TERMS);
        let all = Terms::new(&sample.points, &sample.weights, budget);
        let moments = sample.moments(&all, control)?;
        let responses = all.count()..moments.rows();
        let price = |(curves, products)| {
            let order = SieveOrder { curves, products };
            let factor = factor(&moments, &all.family(order));
            let misfits = responses.clone().map(|response| {
                let floor = 1e-10 * moments[(response, response)] + f64::MIN_POSITIVE;
                effective * (factor.unexplained(response) + floor).ln()
                    + TERM_PRICE * factor.rank() as f64
            });
            (misfits.sum::<f64>(), order)
        };
        let (_, best) = iproduct!(0..=TOP_LEVEL, 1..=TOP_PRODUCT_LEVEL)
            .filter(|&(curves, products)| products <= curves.max(1))
            .map(price)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .expect("the ladder has a rung");
        let order = SieveOrder {
            curves: best.curves.max(margin) + margin,
            products: best.products + margin,
        };

        let (basis, mut in_basis) = all.holding(order);
        in_basis.extend(responses);
        let chosen = basis.family(order);
        let moments = (moments.select_rows(in_basis.iter().copied())).select_columns(&in_basis);
        let (width, first) = (basis.count(), factor(&moments, &chosen));
        let solve = |moments: &Matrix, columns: &[usize]| {
            let inverse = factor(moments, first.kept()).inverse();
            (moments.select_rows(columns.iter().copied()).times(&inverse)).slice(0..width)
        };
        let responses = (width..moments.rows()).collect_vec();
        let mut coefficients = vec![solve(&moments, &responses)];
        for change in changes {
            let changed = match change? {
                Change::Added(sample) => sample.moments(&basis, control)?.plus(1.0, &moments),
                Change::Replaced(sample) => sample.moments(&basis, control)?,
            };
            coefficients.push(solve(&changed, &responses));
        }
        let dependent = chosen.iter().filter(|term| !first.kept().contains(term));
        let dependent = dependent.copied().collect_vec();
        let mut relations = solve(&moments, &dependent);
        (dependent.iter().enumerate()).for_each(|(row, &term)| relations[(row, term)] -= 1.0);
        Ok(Self {
            terms: first.rank(),
            basis,
            coefficients,
            relations,
        })
    }

    fn combine(&self, weights: &Matrix, points: &Matrix, control: &Control) -> Result<Matrix> {
        passes::per_row(points.columns(), weights.rows(), control, |rows| {
            let terms = self.basis.evaluate(&points.slice(rows));
            weights.times(&terms)
        })
    }

    /// A row for each response.
    pub fn predict(&self, replicate: usize, points: &Matrix, control: &Control) -> Result<Matrix> {
        self.combine(&self.coefficients[replicate], points, control)
    }

    /// For a single response, a row for each replicate.
    pub fn predict_all(&self, points: &Matrix, control: &Control) -> Result<Matrix> {
        let all = Matrix::stack(&self.coefficients.iter().collect_vec());
        self.combine(&all, points, control)
    }

    /// The share of the points at which the sample does not determine the prediction.
    pub fn undetermined(&self, points: &Matrix, control: &Control) -> Result<f64> {
        if self.relations.rows() == 0 {
            return Ok(0.0);
        }
        let gaps = self.combine(&self.relations, points, control)?;
        let squares = gaps.column_dots(&gaps, 0);
        let broken = squares.iter().filter(|square| square.sqrt() > BROKEN);
        Ok(broken.count() as f64 / squares.len() as f64)
    }
}

fn factor<'a>(moments: &'a Matrix, columns: &[usize]) -> Cholesky<'a> {
    Cholesky::empty(moments, moments.diagonal()).with(columns.iter().copied())
}
