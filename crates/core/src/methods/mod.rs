//! The estimators, one folder each.

pub mod adjustment;
pub mod compliers;
mod control_function;
pub mod convex;
pub mod discrete;
mod estimator;
pub mod g_formula;
pub mod linear;
pub mod nodes;
mod threshold;

pub use estimator::*;
