//! What the first stage needs of a normalising flow. libtorch supplies one.

use crate::Result;
use crate::algebra::matrix::Matrix;
use crate::control::Control;

/// An invertible map from values to independent standard normal noise, given a context.
pub trait Flow: Send + Sync + std::fmt::Debug {
    /// True when the values already passed for standard normal noise, and so are left alone.
    fn is_identity(&self) -> bool;

    /// The noise behind each observation.
    fn noise(&self, values: &Matrix, context: &Matrix) -> Matrix;

    /// The exact inverse of [`Flow::noise`].
    fn values(&self, noise: &Matrix, context: &Matrix) -> Matrix;
}

/// Takes the gain in standard errors that a flow must show, then values, context, weights and seed.
pub type FitFlow = fn(f64, &Matrix, &Matrix, &[f64], u64, &Control) -> Result<Box<dyn Flow>>;
