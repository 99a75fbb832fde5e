//! The service as its users meet it: real processes, over HTTP.
//!
//! The suite runs on SQLite, or on the Postgres server that `CAUSAL_BOUNDS_TEST_POSTGRES` names.

mod graphs;
mod harness;

mod access;
mod contract;
mod crashes;
mod datasets;
mod deletion;
mod full_disk;
mod jobs;
mod limits;
mod memory;
mod operations;
mod proxies;
mod queue;
mod storage;
mod upgrade;
mod uploads;
