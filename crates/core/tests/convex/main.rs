//! The convex method against closed forms, textbook estimators and models with a known truth.

mod assumptions;
mod comparisons;
mod instrument;
mod models;
mod refusals;
mod support;
#[path = "../support/tables.rs"]
mod tables;
mod threshold;
