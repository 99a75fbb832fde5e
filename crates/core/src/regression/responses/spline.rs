//! A sum of natural cubic splines, one in each cause.

use super::ResponseFamily;
use crate::algebra::matrix::Matrix;
use crate::regression::basis::{BOUNDARY, Basis};
use crate::{Result, refuse};

pub struct Spline {
    /// Counting the two outer ones.
    pub knots: usize,
}

impl ResponseFamily for Spline {
    fn terms(&self, causes: usize) -> Result<usize> {
        if !(3..=20).contains(&self.knots) {
            refuse!("assume.response.knots", "must be from 3 to 20");
        }
        Ok(causes * (self.knots - 1))
    }

    fn basis(&self, causes: &Matrix, weights: &[f64]) -> Basis {
        let score = |knot: usize| BOUNDARY * (2.0 * knot as f64 / (self.knots - 1) as f64 - 1.0);
        let inner: Vec<f64> = (1..self.knots - 1).map(score).collect();
        Basis::of_curves(causes, weights, 1, &inner)
    }

    fn phrase(&self) -> String {
        format!("a sum of natural cubic splines with {} knots", self.knots)
    }
}
