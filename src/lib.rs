//! Bounds on causal effects under hidden confounding.
//!
//! [`bounds`] answers a [`spec::Request`] about a [`table::Table`], made in memory or by [`table::read`] from a file.
//! [`analysis::run`] does the same with progress and a way to stop.
//!
//! ```
//! use causal_bounds::spec::Request;
//! use causal_bounds::table::{Column, Table};
//!
//! let column = |name, value: fn(u32) -> bool| Column::numbers(name, (0..400).map(|row| value(row).into()).collect());
//! let table = Table::new([
//!     column("offered", |row| row % 2 == 0),
//!     column("treated", |row| row % 2 == 0 && row % 5 > 0),
//!     column("cured", |row| row % 2 == 0 || row % 3 == 0),
//! ])?;
//! let request = Request::instrumented("offered", "treated", "cured").contrast(1.0, 0.0);
//! let answer = causal_bounds::bounds(&request, &table)?;
//! println!("{:?}", answer.report.effects[0].interval);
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

mod memory;

#[doc(hidden)]
pub mod store;

pub mod analysis;

pub use analysis::bounds;

pub use causal_bounds_core::methods::discrete;
#[doc(hidden)]
pub use causal_bounds_core::random;
pub use causal_bounds_core::{
    Error, Result, control, error, graph, refuse, report, simulate, spec,
};
pub use causal_bounds_formats as table;
