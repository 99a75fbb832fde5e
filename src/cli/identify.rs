//! The `identify` command.

use std::io::{Read, Write};
use std::path::PathBuf;

use anyhow::Context;

use crate::graph::{Instrument, MOST_BYTES, Question};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The graph: arrows such as "Z -> X; X -> Y; X <-> Y", DAGitty or DOT
    #[arg(required_unless_present = "file", conflicts_with = "file")]
    graph: Option<String>,
    /// Read the graph from this file; - is standard input
    #[arg(long, short, env = "CAUSAL_BOUNDS_FILE")]
    file: Option<PathBuf>,
    /// The nodes that are set [default: those that the graph marks as exposures]
    #[arg(
        long,
        short = 'x',
        value_delimiter = ',',
        env = "CAUSAL_BOUNDS_TREATMENTS"
    )]
    treatments: Option<Vec<String>>,
    /// The nodes whose response is wanted [default: those that the graph marks as outcomes]
    #[arg(
        long,
        short = 'y',
        value_delimiter = ',',
        env = "CAUSAL_BOUNDS_OUTCOMES"
    )]
    outcomes: Option<Vec<String>>,
    /// Print the object that POST /v1/identify returns, which includes LaTeX
    #[arg(long, env = "CAUSAL_BOUNDS_JSON")]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let graph = match &args.file {
        Some(path) => read(path).with_context(|| format!("cannot read {}", path.display()))?,
        None => args.graph.unwrap_or_default(),
    };
    let question = Question {
        graph,
        treatments: args.treatments,
        outcomes: args.outcomes,
    };
    let verdict = question.answer()?;
    let mut out = std::io::stdout().lock();
    if args.json {
        return Ok(writeln!(
            out,
            "{}",
            serde_json::to_string_pretty(&verdict)?
        )?);
    }
    match (&verdict.formula, &verdict.hedge) {
        (Some(formula), _) => writeln!(out, "{} = {formula}", verdict.query)?,
        (None, Some(hedge)) => writeln!(
            out,
            "{} is not identifiable. Hedge: {{{}}} around {{{}}}",
            verdict.query,
            hedge.outer.join(", "),
            hedge.inner.join(", ")
        )?,
        (None, None) => writeln!(out, "{} is identifiable.", verdict.query)?,
    }
    writeln!(out, "{}", verdict.explanation)?;
    for set in verdict.adjustment_sets.iter().flatten() {
        writeln!(out, "Adjustment set: {{{}}}", set.join(", "))?;
    }
    for Instrument { name, given } in verdict.instruments.iter().flatten() {
        match given.is_empty() {
            true => writeln!(out, "Instrument: {name}")?,
            false => writeln!(out, "Instrument: {name}, given {}", given.join(", "))?,
        }
    }
    Ok(())
}

/// Reads one byte past the limit at most, which is enough for the parser to refuse it.
fn read(path: &std::path::Path) -> std::io::Result<String> {
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(std::fs::File::open(path)?),
    };
    std::io::read_to_string(source.take(MOST_BYTES as u64 + 1))
}
