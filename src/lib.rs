//! Bounds on causal effects under hidden confounding.
//!
//! [`analysis::run`] answers a [`spec::Request`] about a [`table::Table`], which [`table::read`] makes from a file.
//!
//! ```
//! use causal_bounds::{analysis, control::Control, simulate::Scenario, table::Summary};
//!
//! let scenario = Scenario::named("iv-quad-1d-weak").unwrap();
//! let table = scenario.sample(2_000, 0);
//! let report = analysis::run(&scenario.request(), &table, &Summary::of(&table), &Control::default())?;
//! for effect in &report.effects {
//!     println!("{:?}: {:?}", effect.at, effect.interval);
//! }
//! assert_eq!(report.method, "convex");
//! # Ok::<(), causal_bounds::Error>(())
//! ```

#![warn(missing_docs)]

// Each module uses only those listed after it. The hidden ones are public for the binary and the tests.
#[doc(hidden)]
pub mod cli;

mod server;

#[doc(hidden)]
pub mod api;
mod worker;

#[doc(hidden)]
pub mod store;

pub mod report;

pub mod analysis;

#[doc(hidden)]
pub mod continuous;
pub mod discrete;
pub mod simulate;

#[doc(hidden)]
pub mod engine;
mod query;

pub mod graph;
#[doc(hidden)]
pub mod study;

pub mod table;

pub mod control;
mod critical;
pub mod error;
#[doc(hidden)]
pub mod random;
pub mod spec;
mod threads;

pub use error::{Error, Result};
