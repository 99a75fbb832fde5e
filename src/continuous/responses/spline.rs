//! A sum of natural cubic splines, one in each cause.

use super::Family;
use crate::continuous::basis::{BOUNDARY, Basis};
use crate::continuous::matrix::Matrix;
use crate::{Result, refuse};

pub struct Spline {
    /// Counting the two outer ones.
    pub knots: usize,
}

impl Family for Spline {
    fn terms(&self, causes: usize) -> Result<usize> {
        if !(3..=20).contains(&self.knots) {
            refuse!("assume.response.knots", "must be from 3 to 20");
        }
        Ok(causes * (self.knots - 1))
    }

    fn basis(&self, causes: &Matrix, shares: &[f64]) -> Basis {
        let score = |knot: usize| BOUNDARY * (2.0 * knot as f64 / (self.knots - 1) as f64 - 1.0);
        let inner: Vec<f64> = (1..self.knots - 1).map(score).collect();
        Basis::of_curves(causes, shares, 1, &inner)
    }

    fn phrase(&self) -> String {
        format!("a sum of natural cubic splines with {} knots", self.knots)
    }
}
