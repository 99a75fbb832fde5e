//! The families of curves that a caller may state as the response. Each has a file, and an arm in [`stated`].

mod polynomial;
mod spline;

use crate::Result;
use crate::algebra::matrix::Matrix;
use crate::regression::basis::Basis;
use crate::spec::Response;

pub trait ResponseFamily {
    /// Checks the settings, and says how many terms so many causes come to at most.
    fn terms(&self, causes: usize) -> Result<usize>;

    fn basis(&self, causes: &Matrix, weights: &[f64]) -> Basis;

    /// Follows "the response is".
    fn phrase(&self) -> String;
}

/// `None` for a response that is chosen or learnt from the data.
pub fn stated(response: Response) -> Option<Box<dyn ResponseFamily>> {
    match response {
        Response::Polynomial { degree } => Some(Box::new(polynomial::Polynomial { degree })),
        Response::Spline { knots } => Some(Box::new(spline::Spline { knots })),
        _ => None,
    }
}

/// See [`ResponseFamily::terms`]. A response that is not [`stated`] has none yet.
pub fn terms(response: Response, causes: usize) -> Result<usize> {
    stated(response).map_or(Ok(0), |family| family.terms(causes))
}
