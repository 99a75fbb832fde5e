//! Linear algebra on faer, passes over the rows, and the laws of test statistics.

pub mod cholesky;
pub mod critical;
pub mod matrix;
pub mod passes;
