//! The functions that a regression may combine: a ladder of curves and products, and splines of one
//! variable times another, which let a slope bend as no low-degree product can.

use itertools::{Itertools, iproduct};

use crate::algebra::matrix::Matrix;
use crate::regression::basis::{Basis, TOP_LEVEL};

/// The ladder's levels that hold the splines to be multiplied.
const CROSSED_LEVELS: [usize; 2] = [3, 4];
pub const TOP_PRODUCT_LEVEL: usize = 4;

/// How rich the functions of one variable are, and how rich the products.
#[derive(Debug, Clone, Copy)]
pub struct SieveOrder {
    pub curves: usize,
    pub products: usize,
}

/// One of `variable`'s own terms, times `other`.
#[derive(Clone, Copy)]
struct Crossed {
    level: usize,
    variable: usize,
    term: usize,
    other: usize,
}

/// The constant, the ladder's terms, then the crossed ones by level.
pub struct Terms {
    ladder: Basis,
    /// One for each variable, when any term is crossed.
    own: Vec<Basis>,
    crossed: Vec<Crossed>,
}

impl Terms {
    /// As rich as `budget` terms allow.
    pub fn new(points: &Matrix, weights: &[f64], budget: usize) -> Self {
        let ladder = Basis::ladder(points, weights, TOP_LEVEL, budget);
        let variables = 0..points.rows();
        let own = |v| Basis::ladder(&points.select_rows([v]), weights, TOP_PRODUCT_LEVEL, budget);
        let own = variables.clone().map(own).collect_vec();
        let mut crossed = Vec::new();
        for level in CROSSED_LEVELS {
            let pairs = iproduct!(variables.clone(), variables.clone()).filter(|(a, b)| a != b);
            let group = pairs.flat_map(|(variable, other)| {
                let terms = own[variable].terms().iter().positions(|t| t.level == level);
                terms.map(move |term| Crossed {
                    level,
                    variable,
                    term,
                    other,
                })
            });
            let group = group.collect_vec();
            if ladder.len() + crossed.len() + group.len() > budget {
                break;
            }
            crossed.extend(group);
        }
        Self::of(ladder, &own, crossed)
    }

    fn of(ladder: Basis, own: &[Basis], crossed: Vec<Crossed>) -> Self {
        let own = crossed
            .last()
            .map(|top| own.iter().map(|own| own.up_to(top.level)).collect());
        Self {
            own: own.unwrap_or_default(),
            ladder,
            crossed,
        }
    }

    pub fn count(&self) -> usize {
        1 + self.ladder.len() + self.crossed.len()
    }

    /// The places of the terms of this order.
    pub fn family(&self, order: SieveOrder) -> Vec<usize> {
        let SieveOrder { curves, products } = order;
        let ladder = (self.ladder.terms().iter())
            .map(|term| term.level <= if term.is_product() { products } else { curves });
        let crossed = self.crossed.iter().map(|term| term.level <= products);
        let all = std::iter::once(true).chain(ladder).chain(crossed);
        all.positions(|is_in| is_in).collect()
    }

    /// Fewer terms that still hold this family, and their places among these.
    pub fn holding(&self, order: SieveOrder) -> (Self, Vec<usize>) {
        let ladder = self.ladder.up_to(order.curves.max(order.products));
        let count = self
            .crossed
            .partition_point(|term| term.level <= order.products);
        let places = (0..=ladder.len())
            .chain((1 + self.ladder.len()..).take(count))
            .collect();
        (
            Self::of(ladder, &self.own, self.crossed[..count].to_vec()),
            places,
        )
    }

    /// One row for each term and one column for each point.
    pub fn evaluate(&self, points: &Matrix) -> Matrix {
        let mut values = self.ladder.evaluate_with_constant(points);
        let own =
            (self.own.iter().enumerate()).map(|(v, own)| own.evaluate(&points.select_rows([v])));
        let own = own.collect_vec();
        for term in &self.crossed {
            values.push_product(own[term.variable].row(term.term), points.row(term.other));
        }
        values
    }
}
