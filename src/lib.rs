//! Bounds on causal effects under hidden confounding.

// Each module uses only those listed after it.
pub mod cli;

pub mod server;

pub mod api;
pub mod worker;

pub mod store;

pub mod report;

pub mod analysis;

pub mod continuous;
pub mod discrete;
pub mod simulate;

pub mod engine;
pub mod graph;
pub mod study;

pub mod table;

pub mod control;
pub mod error;
pub mod random;
pub mod spec;

pub use error::{Error, Result};
