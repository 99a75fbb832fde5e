//! The `simulate` command.

use std::io::{BufWriter, stdout};

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};

use super::run::unless_pipe_closed;
use crate::report::write_table;
use crate::simulate::{SCENARIOS, Scenario};
use crate::table::Limits;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// "Weak" and "strong" describe the confounding.
    #[arg(value_parser = scenario_parser())]
    scenario: Scenario,
    /// The number of rows to draw.
    #[arg(long, env = "CAUSAL_BOUNDS_ROWS", default_value_t = 10_000,
          value_parser = RangedU64ValueParser::<usize>::new().range(1..=Limits::default().rows as u64))]
    rows: usize,
    /// The same seed gives the same rows.
    #[arg(long, env = "CAUSAL_BOUNDS_SEED", default_value_t = 0)]
    seed: u64,
}

fn scenario_parser() -> impl TypedValueParser<Value = Scenario> {
    PossibleValuesParser::new(SCENARIOS.map(|scenario| scenario.name))
        .try_map(|name| Scenario::named(&name).ok_or("no such scenario"))
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let table = args.scenario.sample(args.rows, args.seed);
    unless_pipe_closed(write_table(&table, BufWriter::new(stdout().lock())))
}
