//! The table, and a request joined to its rows.

#[doc(hidden)]
pub mod jackknife;
#[doc(hidden)]
pub mod sampling;
#[doc(hidden)]
pub mod study;
pub mod table;
#[doc(hidden)]
pub mod variables;
