//! The statistics of causal-bounds: from a request and a table to bounds, with no libtorch, HTTP or SQL.

#![warn(missing_docs)]

pub mod report;

pub mod plan;

#[doc(hidden)]
pub mod methods;
pub mod simulate;

#[doc(hidden)]
pub mod program;

#[doc(hidden)]
pub mod regression;

pub mod graph;

#[doc(hidden)]
pub mod notes;

pub mod data;

#[doc(hidden)]
pub mod algebra;
pub mod control;
pub mod error;
#[doc(hidden)]
pub mod random;
pub mod spec;
#[doc(hidden)]
pub mod threads;

pub use error::{Error, Result};
pub use plan::bounds;
