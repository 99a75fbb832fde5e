//! The service as its users meet it: real processes, over HTTP.
//!
//! The suite runs on SQLite, or on the Postgres server that `CAUSAL_BOUNDS_TEST_POSTGRES` names.

mod graphs;
mod harness;

mod access;
mod contract;
mod crashes;
mod datasets;
mod jobs;
mod limits;
mod operations;
mod queue;
mod storage;
mod upgrade;
mod uploads;
