//! The command line.

mod database;
pub mod identify;
mod keys;
pub mod run;
mod serve;
pub mod simulate;

use std::io::{Write, stdout};
use std::process::ExitCode;

use clap::Parser;

use crate::api::openapi_yaml;

#[derive(Debug, Parser)]
#[command(version, about)]
enum Command {
    /// Serve the API and the web page, and run jobs
    Serve(serve::ServeArgs),
    /// Run jobs from a database that a `serve` process fills
    Worker(serve::WorkerArgs),
    /// Run one job on a file, with no server
    Run(run::Args),
    /// Say whether a graph identifies an effect, and by what formula
    Identify(identify::Args),
    /// Write a synthetic dataset as CSV
    Simulate(simulate::Args),
    /// Make, list and revoke API keys
    Keys(keys::Args),
    /// Create or update the database's tables, as any other command would
    Migrate(database::Database),
    /// Print the API's OpenAPI description
    Openapi,
}

pub fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Serve(args) => serve::serve(args),
        Command::Worker(args) => serve::work(args),
        Command::Run(args) => run::run(args),
        Command::Identify(args) => identify::run(args),
        Command::Simulate(args) => simulate::run(args),
        Command::Keys(args) => keys::run(args),
        Command::Migrate(database) => database.with_store(async |store| {
            store.close().await;
            Ok(())
        }),
        Command::Openapi => run::unless_pipe_closed(stdout().write_all(openapi_yaml().as_bytes())),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
