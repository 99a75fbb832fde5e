//! Families of functions of several standardised variables. None includes the constant.

mod curves;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use curves::Curves;
pub use curves::{BOUNDARY, Marginal};

use crate::algebra::matrix::{Matrix, multiply};
use crate::threads;

/// The richest level of [`Basis::ladder`].
pub const TOP_LEVEL: usize = 5;
/// The level of a quadratic plus a spline with five inner knots.
pub const SPLINE_LEVEL: usize = 4;

/// How many terms so many independent rows afford. At 25 rows each, fitting them adds 4% to a variance.
pub fn affordable(rows: f64) -> usize {
    rows as usize / 25
}

/// The knots, as normal scores, that each level of the ladder adds.
const LADDER_KNOTS: [(f64, usize); 11] = [
    (-0.8, 3),
    (0.8, 3),
    (0.0, 4),
    (-1.6, 4),
    (1.6, 4),
    (-0.4, 5),
    (0.4, 5),
    (-1.2, 5),
    (1.2, 5),
    (-2.0, 5),
    (2.0, 5),
];

/// A product of functions of different variables.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Term {
    /// 1 for the variables themselves; higher for what bends more.
    pub level: usize,
    /// (variable, function of it).
    factors: Vec<(usize, usize)>,
}

impl Term {
    /// Whether it joins several variables.
    pub fn is_product(&self) -> bool {
        self.factors.len() > 1
    }
}

/// Its terms are sorted by level, and start with the variables themselves.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Basis {
    curves: Vec<Curves>,
    terms: Vec<Term>,
}

impl Basis {
    pub fn linear(variables: usize) -> Self {
        let curves = vec![Curves::line(); variables];
        Self::new(additive(&curves, 1), curves)
    }

    /// Every product of powers up to a total `degree`, and in each variable a natural cubic spline with
    /// these inner `knots`, given as normal scores.
    pub fn of_curves(points: &Matrix, weights: &[f64], degree: usize, knots: &[f64]) -> Self {
        if degree == 1 && knots.is_empty() {
            return Self::linear(points.rows());
        }
        let knots: Vec<_> = knots.iter().map(|&score| (score, degree + 1)).collect();
        let curves = curves_of(points, weights, degree, &knots);
        let powers = (1..=degree).flat_map(|degree| monomials(&curves, degree));
        Self::new(
            powers.chain(additive(&curves, degree + 1)).collect(),
            curves,
        )
    }

    /// Nested families up to level `top`: lines, quadratics, then splines with 2, 5 and 11 inner knots.
    /// Groups of terms join in order of usefulness while the whole stays within `budget` terms.
    pub fn ladder(points: &Matrix, weights: &[f64], top: usize, budget: usize) -> Self {
        if top == 1 || budget <= points.rows() {
            return Self::linear(points.rows());
        }
        let curves = curves_of(points, weights, 2, &LADDER_KNOTS);
        let mut terms = additive(&curves, 1);
        let mut fitting = [top, top];
        for (is_product, level) in [
            (false, 2),
            (false, 3),
            (true, 2),
            (false, 4),
            (true, 3),
            (false, 5),
        ] {
            let variables = curves.len();
            if level > fitting[usize::from(is_product)]
                || is_product && variables.pow(level as u32) > 6 * budget
            {
                continue;
            }
            let group = match is_product {
                true => monomials(&curves, level)
                    .into_iter()
                    .filter(|term| term.factors.len() > 1)
                    .collect(),
                false => additive(&curves, level),
            };
            if terms.len() + group.len() <= budget {
                terms.extend(group);
            } else {
                fitting[usize::from(is_product)..].fill(level - 1);
            }
        }
        Self::new(terms, curves)
    }

    fn new(mut terms: Vec<Term>, mut curves: Vec<Curves>) -> Self {
        terms.sort_by_key(|term| term.level);
        let mut used = vec![1; curves.len()];
        for &(variable, function) in terms.iter().flat_map(|term| &term.factors) {
            used[variable] = used[variable].max(function + 1);
        }
        curves
            .iter_mut()
            .zip(used)
            .for_each(|(curves, used)| curves.truncate(used));
        Self { curves, terms }
    }

    /// The terms of this level and below.
    pub fn up_to(&self, level: usize) -> Self {
        Self::new(
            self.terms[..self.count_up_to(level)].to_vec(),
            self.curves.clone(),
        )
    }

    pub fn count_up_to(&self, level: usize) -> usize {
        self.terms.partition_point(|term| term.level <= level)
    }

    pub fn top_level(&self) -> usize {
        self.terms.last().map_or(1, |term| term.level)
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    pub fn len(&self) -> usize {
        self.terms.len()
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// One row for each term and one column for each point.
    pub fn evaluate(&self, points: &Matrix) -> Matrix {
        self.append_to(Matrix::empty(points.columns()), points)
    }

    /// [`Basis::evaluate`] with a row of ones first.
    pub fn evaluate_with_constant(&self, points: &Matrix) -> Matrix {
        self.append_to(Matrix::from_fn(1, points.columns(), |_, _| 1.0), points)
    }

    /// `values`, and below them [`Basis::evaluate`].
    pub fn append_to(&self, values: Matrix, points: &Matrix) -> Matrix {
        let functions: Vec<Matrix> = self
            .curves
            .iter()
            .zip(points.each_row())
            .map(|(curves, values)| curves.evaluate(values))
            .collect();
        let factor = |&(variable, function): &(usize, usize)| functions[variable].row(function);
        let mut values = values.reserved(self.len());
        for term in &self.terms {
            values.push(factor(&term.factors[0]));
            for other in &term.factors[1..] {
                multiply(values.row_mut(values.rows() - 1), factor(other));
            }
        }
        values
    }
}

fn curves_of(
    points: &Matrix,
    weights: &[f64],
    degree: usize,
    knots: &[(f64, usize)],
) -> Vec<Curves> {
    let curves =
        |variable| Curves::new(&Marginal::of(points.row(variable), weights), degree, knots);
    threads::map(points.rows(), curves)
}

/// The functions of one variable at a time that have this level.
fn additive(curves: &[Curves], level: usize) -> Vec<Term> {
    let of_variable = |(variable, curves): (usize, &Curves)| -> Vec<Term> {
        let functions = curves.levels.iter().positions(|own| *own == level);
        functions
            .map(|function| Term {
                level,
                factors: vec![(variable, function)],
            })
            .collect()
    };
    curves.iter().enumerate().flat_map(of_variable).collect()
}

/// The products of powers with exactly this total degree.
fn monomials(curves: &[Curves], degree: usize) -> Vec<Term> {
    let term = |variables: Vec<usize>| {
        let powers = variables.into_iter().dedup_with_count();
        let factors = powers.map(|(power, variable)| {
            curves[variable]
                .power(power)
                .map(|function| (variable, function))
        });
        Some(Term {
            level: degree,
            factors: factors.collect::<Option<_>>()?,
        })
    };
    (0..curves.len())
        .combinations_with_replacement(degree)
        .filter_map(term)
        .collect()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::algebra::cholesky::Cholesky;
    use crate::random::stream;

    const WEIGHTS: [f64; 400] = [1.0 / 400.0; 400];

    fn points(variables: usize) -> Matrix {
        let rng = &mut stream(0, "basis", &[]);
        Matrix::from_fn(variables, 400, |_, _| rng.random_range(-2.0..2.0))
    }

    /// Whether the constant and the terms give this function of a point exactly.
    fn spans(basis: &Basis, points: &Matrix, function: impl Fn(&[f64]) -> f64) -> bool {
        let mut all = basis.evaluate_with_constant(points);
        all.push(&(0..400).map(|i| function(&points.column(i))).collect_vec());
        Cholesky::of(&all.cross(&all)).rank() == 1 + basis.len()
    }

    #[test]
    fn polynomials_hold_every_product_up_to_their_degree_and_no_more() {
        let points = points(2);
        let basis = Basis::of_curves(&points, &WEIGHTS, 3, &[]);
        assert_eq!(basis.len(), 9);
        for (a, b) in (0..5).cartesian_product(0..5) {
            assert_eq!(
                spans(&basis, &points, |x| x[0].powi(a) * x[1].powi(b)),
                a + b <= 3
            );
        }
    }

    /// Equations 5.4 and 5.5 of Hastie, Tibshirani and Friedman (2009).
    #[test]
    fn splines_span_the_textbook_natural_basis() {
        let points = points(1);
        let basis = Basis::of_curves(&points, &WEIGHTS, 1, &[-0.5, 0.7]);
        let marginal = Marginal::of(points.row(0), &WEIGHTS);
        let knots = [-BOUNDARY, -0.5, 0.7, BOUNDARY].map(|score| marginal.at(score));
        let cube = |x: f64, k: usize| (x - knots[k]).max(0.0).powi(3);
        let d = |x, k| (cube(x, k) - cube(x, 3)) / (knots[3] - knots[k]);
        assert_eq!(basis.len(), 3);
        assert!((0..2).all(|k| spans(&basis, &points, |x| d(x[0], k) - d(x[0], 2))));
        assert!(!spans(&basis, &points, |x| cube(x[0], 1)));
    }

    #[test]
    fn each_level_of_the_ladder_begins_the_next() {
        let points = points(3);
        let basis = Basis::ladder(&points, &WEIGHTS, TOP_LEVEL, 40);
        assert!((20..=40).contains(&basis.len()));
        for level in 1..=TOP_LEVEL {
            let first = basis
                .evaluate(&points)
                .select_rows(0..basis.count_up_to(level));
            let gaps = first.plus(-1.0, &basis.up_to(level).evaluate(&points));
            assert!(gaps.entries().iter().all(|gap| gap.abs() < 1e-9));
        }
    }
}
