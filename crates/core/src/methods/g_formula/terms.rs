//! The functions that a regression may combine: products of the ladder's functions of single variables.
//!
//! The inputs get the richest curves, since an effect is read off at one dose. Covariates have been seen by
//! the learners already, so they only add lines and change the inputs' slopes.

use std::ops::Range;

use itertools::{Itertools, iproduct};

use crate::algebra::matrix::{Matrix, multiply};
use crate::regression::basis::{Basis, TOP_LEVEL};

/// The top level of the inputs' curves, of the features' curves, and of products.
pub type SieveOrder = [usize; 3];
const INPUTS: usize = 0;
const FEATURES: usize = 1;
const PRODUCTS: usize = 2;
/// In an input's curve at each level, with the constant.
const CURVE_TERMS: [f64; TOP_LEVEL] = [2.0, 3.0, 6.0, 9.0, 15.0];

/// The rows of the points that play each part.
pub struct Parts {
    pub inputs: Range<usize>,
    /// Predictions of the inputs, and of the response.
    pub features: Range<usize>,
    pub response: Range<usize>,
    pub covariates: Range<usize>,
}

/// A variable, and one of its functions. The first is the variable itself.
type Factor = (usize, usize);

struct Term {
    /// It belongs to the orders that reach `level` in this place.
    kind: usize,
    level: usize,
    factors: Vec<Factor>,
}

pub struct Terms {
    curves: Vec<Basis>,
    /// The constant comes before these.
    terms: Vec<Term>,
}

impl Terms {
    /// Groups of terms join in order of usefulness, each if the whole stays within `budget`.
    pub fn new(points: &Matrix, parts: &Parts, weights: &[f64], budget: usize) -> Self {
        let Parts {
            inputs,
            features,
            response,
            covariates,
        } = parts;
        let curved = 0..features.end;
        let of_variable = |variable| {
            let top = if curved.contains(&variable) {
                TOP_LEVEL
            } else {
                1
            };
            Basis::ladder(
                &points.select_rows([variable]),
                weights,
                top,
                usize::MAX / 8,
            )
        };
        let curves = (0..points.rows()).map(of_variable).collect_vec();
        let functions = |variables: &Range<usize>, level| -> Vec<Factor> {
            let of = |v: usize| {
                (curves[v].count_up_to(level - 1)..curves[v].count_up_to(level))
                    .map(move |f| (v, f))
            };
            variables.clone().flat_map(of).collect()
        };
        let alone = |variables, level| {
            functions(variables, level)
                .into_iter()
                .map(|f| vec![f])
                .collect_vec()
        };
        let times = |variables, level, others: &Range<usize>| {
            let pairs = iproduct!(functions(variables, level), others.clone());
            pairs
                .filter(|(f, other)| f.0 != *other)
                .map(|(f, other)| vec![f, (other, 0)])
                .collect_vec()
        };
        let crossed = |level| {
            [
                times(inputs, level, &curved),
                times(features, level, inputs),
            ]
            .concat()
        };
        let lines = |count| {
            let sets = curved.clone().combinations(count).take(budget + 1);
            sets.map(|set| set.into_iter().map(|v| (v, 0)).collect_vec())
                .collect_vec()
        };
        // Splines are straight in the tails, so with a cube each tail can bend in its own way.
        let rich = functions(inputs, TOP_LEVEL)
            .into_iter()
            .map(|f| f.0)
            .dedup();
        let cubes = rich.map(|v| vec![(v, 0), (v, 1)]).collect_vec();
        let groups = [
            (INPUTS, 1, alone(&(0..response.end), 1)),
            (INPUTS, 2, alone(inputs, 2)),
            (FEATURES, 2, alone(features, 2)),
            (PRODUCTS, 2, [lines(2), times(response, 1, inputs)].concat()),
            (INPUTS, 3, [alone(inputs, 3), cubes].concat()),
            (INPUTS, 1, alone(covariates, 1)),
            (INPUTS, 4, alone(inputs, 4)),
            (FEATURES, 3, alone(features, 3)),
            (PRODUCTS, 2, times(covariates, 1, inputs)),
            (INPUTS, 5, alone(inputs, 5)),
            (PRODUCTS, 3, [crossed(2), lines(3)].concat()),
            (PRODUCTS, 3, crossed(3)),
            (FEATURES, 4, alone(features, 4)),
            (PRODUCTS, 4, crossed(4)),
            (FEATURES, 5, alone(features, 5)),
            (PRODUCTS, 5, crossed(5)),
        ];
        let mut terms = Vec::new();
        for (kind, level, group) in groups {
            if terms.is_empty() || terms.len() + group.len() <= budget {
                terms.extend(group.into_iter().map(|factors| Term {
                    kind,
                    level,
                    factors,
                }));
            }
        }
        Self { curves, terms }
    }

    /// Noise can hide a bend that matters at one dose. So the inputs' curves get at least n^¼ terms, more
    /// than the n^⅕ that would predict best, and their bias falls faster than their error.
    pub fn undersmoothed(mut order: SieveOrder, observations: f64) -> SieveOrder {
        let too_few = CURVE_TERMS
            .iter()
            .filter(|&&terms| terms < observations.powf(0.25));
        order[INPUTS] = order[INPUTS].max(1 + too_few.count());
        order
    }

    pub fn count(&self) -> usize {
        1 + self.terms.len()
    }

    /// The places of the terms of this order.
    pub fn family(&self, order: SieveOrder) -> Vec<usize> {
        let places = self
            .terms
            .iter()
            .positions(|term| term.level <= order[term.kind]);
        [0].into_iter()
            .chain(places.map(|place| place + 1))
            .collect()
    }

    pub fn keep(&mut self, order: SieveOrder) {
        self.terms.retain(|term| term.level <= order[term.kind]);
        let mut levels = vec![1; self.curves.len()];
        for &(variable, function) in self.terms.iter().flat_map(|term| &term.factors) {
            levels[variable] = levels[variable].max(self.curves[variable].terms()[function].level);
        }
        (self.curves.iter_mut().zip(levels))
            .for_each(|(curves, level)| *curves = curves.up_to(level));
    }

    /// One row for each term and one column for each point.
    pub fn evaluate(&self, points: &Matrix) -> Matrix {
        let each = self.curves.iter().enumerate();
        let functions = each
            .map(|(v, curves)| curves.evaluate(&points.select_rows([v])))
            .collect_vec();
        let factor = |&(variable, function): &Factor| functions[variable].row(function);
        let mut values =
            Matrix::from_fn(1, points.columns(), |_, _| 1.0).reserved(self.terms.len());
        for (index, term) in self.terms.iter().enumerate() {
            values.push(factor(&term.factors[0]));
            (term.factors[1..].iter())
                .for_each(|other| multiply(values.row_mut(index + 1), factor(other)));
        }
        values
    }
}
