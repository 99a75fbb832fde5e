//! Methods for continuous data, and the only user of libtorch.

pub mod convex;
pub mod generative;
pub mod identified;
pub mod neural;

pub mod comparisons;
pub mod first_stage;
pub mod learning;
pub mod restrictions;
pub mod wording;

pub mod frame;
pub mod nodes;

pub mod responses;
pub mod shapes;

pub mod adjusted;
pub mod basis;
mod covariate_factor;
pub mod covariates;
pub mod sampling;
pub mod variables;

pub mod cholesky;
pub mod matrix;
pub mod passes;
pub mod runtime;
