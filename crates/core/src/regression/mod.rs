//! Bases, series regressions and the first stage.

pub mod basis;
mod boosting;
pub mod correction;
mod covariate_factor;
pub mod covariates;
pub mod crossfit;
pub mod first_stage;
pub mod fixed_effects;
pub mod frame;
pub mod jumps;
pub mod nearby;
pub mod partialled;
pub mod responses;
pub mod score;
