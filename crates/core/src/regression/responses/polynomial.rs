//! Every product of powers up to a total degree.

use super::ResponseFamily;
use crate::algebra::matrix::Matrix;
use crate::regression::basis::Basis;
use crate::{Result, refuse};

pub struct Polynomial {
    pub degree: usize,
}

impl ResponseFamily for Polynomial {
    fn terms(&self, causes: usize) -> Result<usize> {
        if !(1..=6).contains(&self.degree) {
            refuse!("assume.response.degree", "must be from 1 to 6");
        }
        let with_constant = (1..=self.degree).fold(1_usize, |count, step| {
            count.saturating_mul(causes + step) / step
        });
        Ok(with_constant - 1)
    }

    fn basis(&self, causes: &Matrix, weights: &[f64]) -> Basis {
        Basis::of_curves(causes, weights, self.degree, &[])
    }

    fn phrase(&self) -> String {
        match self.degree {
            1 => "a straight line".into(),
            degree => format!("a polynomial of degree {degree}"),
        }
    }
}
