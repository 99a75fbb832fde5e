//! Methods for continuous data, and the only user of libtorch.

pub mod convex;
pub mod generative;
pub mod neural;
pub mod runtime;
