//! The estimators, one folder each.

pub mod adjustment;
pub mod compliers;
pub mod convex;
pub mod discrete;
mod estimator;
pub mod g_formula;
mod instrument;
pub mod linear;
pub mod nodes;
mod sieve;
mod threshold;

pub use estimator::*;
