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
pub mod query;

pub mod graph;
pub mod study;

pub mod table;

pub mod control;
pub mod critical;
pub mod error;
pub mod random;
pub mod spec;
pub mod threads;

pub use error::{Error, Result};
